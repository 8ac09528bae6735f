"""The files that `segment` can write beside a repainted picture."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from quantize.errors import OptionError, require_choice
from quantize.image.comparing.sheet import save_sheet
from quantize.image.picture import Picture
from quantize.image.segmenting.regions import Regions, cut_out, save_pages
from quantize.image.segmenting.result import Segmentation
from quantize.image.segmenting.stacks import require_still
from quantize.support.choices import LABEL_FORMATS, LabelFormat

MOST_MASKS = 256
DRAWN_ON_PAGES = ("-boundaries", "-mask", "-cutout")


@dataclass(frozen=True)
class SideFiles:
    """Which are wanted."""

    labels: LabelFormat | None = None
    table: bool = False
    regions: LabelFormat | None = None
    boundaries: bool = False
    masks: bool = False
    cutouts: bool = False
    objects: bool = False

    def __post_init__(self) -> None:
        for name, suffix in (("labels", self.labels), ("regions", self.regions)):
            if suffix is not None:
                require_choice(name, suffix, LABEL_FORMATS)

    def endings(self, k: int | None) -> list[tuple[str, str]]:
        """The tag and suffix of each."""
        if (self.masks or self.cutouts) and not (k and k <= MOST_MASKS):
            raise OptionError(
                f"masks and cut-outs need a known number of classes, at most {MOST_MASKS}"
            )
        wanted = {
            ("-labels", f".{self.labels}"): self.labels,
            ("-centers", ".csv"): self.table,
            ("-regions", f".{self.regions}"): self.regions,
            ("-regions", ".csv"): self.regions,
            ("-boundaries", ".png"): self.boundaries,
            ("-objects", ".csv"): self.objects,
            ("-objects", ".png"): self.objects,
            ("-numbers", f".{self.labels}"): self.objects and self.labels,
        }
        for kind, is_wanted in (("mask", self.masks), ("cutout", self.cutouts)):
            wanted |= {
                (f"-{kind}{n + 1}", ".png"): True for n in range(k if k and is_wanted else 0)
            }
        return [ending for ending, is_wanted in wanted.items() if is_wanted]


def suffix_for(tag: str, suffix: str, is_stack: bool) -> str:
    """What is drawn on each page of a stack needs a format with pages."""
    return ".tif" if is_stack and tag.startswith(DRAWN_ON_PAGES) else suffix


def saver_of(
    tag: str, suffix: str, picture: Picture, result: Segmentation, regions: Callable[[], Regions]
) -> Callable[[Path], None]:
    kind = tag[1:].rstrip("0123456789")
    if kind == "regions":
        return regions().save_table if suffix == ".csv" else regions().save_labels
    if kind in ("labels", "centers"):
        return result.save_labels if kind == "labels" else result.save_table
    if result.objects is not None and kind == "objects":
        return result.objects.save_table if suffix == ".csv" else result.objects.save_picture
    if result.objects is not None and kind == "numbers":
        return result.objects.save_labels

    def save_picture(path: Path) -> None:
        if kind == "boundaries":
            pixels = result.boundaries(picture)
        else:
            require_still(result)
            # A picture with fewer colours than k has empty masks for the rest.
            mask = result.label_map() == int(tag.removeprefix(f"-{kind}"))
            pixels = mask if kind == "mask" else cut_out(picture.frames, mask)
        shown = pixels if kind == "mask" else picture.display.profile.to_srgb(pixels)
        if len(picture.frames) > 1:
            save_pages(shown, path)
        else:
            save_sheet(Image.fromarray(shown), path)

    return save_picture
