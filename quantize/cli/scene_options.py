"""What the verbs on scenes share."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any

import click

from quantize.cli import options
from quantize.cli.headings import HeadedCommand
from quantize.support.choices import POLYGON_FORMATS
from quantize.support.limits import WINDOW_SIDES

MASK_LISTS = ("mask_values", "mask_bits")
PIXELS_HEADING = {
    "Which pixels count": "--mask --mask-values --mask-bits --invert-mask --nodata --keep-zeros "
    "--keep-clouds"
}


@dataclass
class _Mask:
    path: str
    # The lists given for each option that belongs to a mask; --invert-mask has an empty one.
    lists: defaultdict[str, list[list[Any]]] = field(default_factory=lambda: defaultdict(list))


class MaskedCommand(HeadedCommand):
    """Gives each --mask the --mask-values, --mask-bits and --invert-mask that follow it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = _with_polygon_format(args)
        # Only the parser knows the order in which different options were typed.
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing:
            masks = _masks([str(option.name) for option in order], ctx)
            ctx.params["mask"] = [mask.path for mask in masks]
            for name in MASK_LISTS:
                ctx.params[name] = [list(chain(*mask.lists[name])) or None for mask in masks]
            ctx.params["invert_mask"] = [bool(mask.lists["invert_mask"]) for mask in masks]
        return rest


def _with_polygon_format(args: list[str]) -> list[str]:
    """A bare --polygons must not take the scene that follows it for a format."""
    return [
        f"{arg}={POLYGON_FORMATS[0]}"
        if arg == "--polygons" and after not in POLYGON_FORMATS
        else arg
        for arg, after in zip_longest(args, args[1:])
    ]


def _masks(order: list[str], ctx: click.Context) -> list[_Mask]:
    masks = [_Mask(path) for path in ctx.params["mask"]]
    lists, seen = {name: iter(ctx.params[name]) for name in MASK_LISTS}, 0
    for name in order:
        seen += name == "mask"
        if name not in (*MASK_LISTS, "invert_mask"):
            continue
        option = "--" + name.replace("_", "-")
        if not masks:
            ctx.fail(f"{option} needs a --mask")
        mask = masks[max(0, seen - 1)]
        if len(masks) > 1 and (not seen or mask.lists[name]):
            ctx.fail(f"with several masks, put each {option} straight after its own --mask")
        mask.lists[name].append(next(lists[name]) if name in lists else [])
    return masks


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.replace("，", ",").split(",")]


def _bits(text: str) -> list[int]:
    return [int(part) for part in text.replace("，", ",").split(",")]


opening = options.together(
    click.option(
        "--bands", metavar="LIST", help="Bands to use, such as 1-5,7 or B4,B8 or red,nir,ndvi."
    ),
    click.option("--nodata", type=float, help="A value that means no data, beside any tag."),
    click.option(
        "--keep-zeros", is_flag=True, default=None, help="Take an untagged border of zeros as data."
    ),
    click.option(
        "--keep-clouds",
        is_flag=True,
        default=None,
        help="Keep what a product flags as cloud, cirrus or shadow.",
    ),
    click.option(
        "--mask",
        metavar="FILE",
        multiple=True,
        help="Use only pixels where this raster is not 0, or in these polygons. Repeat to combine.",
    ),
    click.option(
        "--mask-values",
        type=_numbers,
        metavar="LIST",
        multiple=True,
        help="The preceding mask's values that count, such as 4,5,6.",
    ),
    click.option(
        "--mask-bits",
        type=_bits,
        metavar="LIST",
        multiple=True,
        help="Or its bits, from 0, of which one must be set, such as 3,4.",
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
    click.option(
        "--polygons",
        type=click.Choice(POLYGON_FORMATS),
        help="Also write the regions as polygons.  [geojson if no format is given]",
    ),
    click.option(
        "--zones",
        metavar="FILE",
        help="Also write each class's hectares in each of these polygons.",
    ),
    click.option("--preview", is_flag=True, help="Also write a PNG of the scene and the map."),
)


def class_rows(classes: list[dict[str, Any]]) -> list[list[Any]]:
    styles = {
        "class": "",
        "name": "",
        "pixels": ",",
        "share": ".1%",
        "hectares": ",.2f",
        "points": ",",
    }
    names = [name for name in styles if classes[0].get(name) is not None]
    return [names, *([format(row[name], styles[name]) for name in names] for row in classes)]
