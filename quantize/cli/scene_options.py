"""What the verbs on scenes share."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import click

from quantize.cli import options
from quantize.support.limits import WINDOW_SIDES


@dataclass
class _Mask:
    path: str
    values: list[list[float]] = field(default_factory=list)
    inverted: bool = False


class MaskedCommand(click.Command):
    """Gives each --mask the --mask-values and --invert-mask that follow it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Only the parser knows the order in which different options were typed.
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing:
            masks = _masks([str(option.name) for option in order], ctx)
            ctx.params["mask"] = [mask.path for mask in masks]
            ctx.params["mask_values"] = [list(chain(*mask.values)) or None for mask in masks]
            ctx.params["invert_mask"] = [mask.inverted for mask in masks]
        return rest


def _masks(order: list[str], ctx: click.Context) -> list[_Mask]:
    masks = [_Mask(path) for path in ctx.params["mask"]]
    values, seen = iter(ctx.params["mask_values"]), 0
    for name in order:
        seen += name == "mask"
        if name not in ("mask_values", "invert_mask"):
            continue
        option = "--" + name.replace("_", "-")
        if not masks:
            ctx.fail(f"{option} needs a --mask")
        mask = masks[max(0, seen - 1)]
        is_repeated = mask.values if name == "mask_values" else mask.inverted
        if len(masks) > 1 and (not seen or is_repeated):
            ctx.fail(f"with several masks, put each {option} straight after its own --mask")
        if name == "mask_values":
            mask.values.append(next(values))
        else:
            mask.inverted = True
    return masks


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.replace("，", ",").split(",")]


opening = options.together(
    click.option("--bands", metavar="LIST", help="Bands to use, such as 1-5,7 or B4,B8."),
    click.option("--nodata", type=float, help="A value that means no data, beside any tag."),
    click.option(
        "--keep-zeros", is_flag=True, default=None, help="Take an untagged border of zeros as data."
    ),
    click.option(
        "--mask",
        metavar="FILE",
        multiple=True,
        help="Use only pixels where this raster is not 0, or in this GeoJSON. Repeat to combine.",
    ),
    click.option(
        "--mask-values",
        type=_numbers,
        metavar="LIST",
        multiple=True,
        help="The preceding mask's values that count, such as 4,5,6.",
    ),
    click.option(
        "--invert-mask",
        is_flag=True,
        default=None,
        help="Leave the preceding mask's pixels out instead, as for clouds.",
    ),
    click.option(
        "--window",
        type=click.IntRange(*WINDOW_SIDES),
        help="Side of the windows read; never changes the map.",
    ),
)
views = options.together(
    click.option("--polygons", is_flag=True, help="Also write the regions as GeoJSON."),
    click.option("--preview", is_flag=True, help="Also write a PNG of the scene and the map."),
)


def class_rows(classes: list[dict[str, Any]]) -> list[list[Any]]:
    styles = {"class": "", "name": "", "pixels": ",", "share": ".1%", "hectares": ",.2f"}
    names = [name for name in styles if classes[0][name] is not None]
    return [names, *([format(row[name], styles[name]) for name in names] for row in classes)]
