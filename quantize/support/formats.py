"""Picture suffixes. They live apart so that planning a batch needs no numpy."""

from pathlib import Path
from typing import Literal, get_args

from quantize.errors import OptionError
from quantize.support.files import PathLike

WRITABLE = {
    ".png": "png",
    ".apng": "png",
    ".gif": "gif",
    ".webp": "webp",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".bmp": "bmp",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".avif": "avif",
}
PaletteFormat = Literal["png", "gif", "webp"]
PALETTE_FORMATS: tuple[PaletteFormat, ...] = get_args(PaletteFormat)
PaletteSuffix = Literal["json", "css", "gpl", "png"]
PALETTE_SUFFIXES: tuple[PaletteSuffix, ...] = get_args(PaletteSuffix)
PLOT_FORMATS = ("png", "svg", "pdf")
# `compress` leaves the pixels of the first as they are, and makes PNG of the second.
LOSSY = {
    **dict.fromkeys([".jpg", ".jpeg", ".jpe", ".jfif"], "jpeg"),
    **dict.fromkeys([".heic", ".heif"], "heic"),
    ".avif": "avif",
}
UNPACKED = (".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm")
READABLE = frozenset({*WRITABLE, *LOSSY, *UNPACKED})


def format_of(path: PathLike) -> str:
    """The picture format that an output's suffix names."""
    suffix = Path(path).suffix.lower()
    if suffix not in WRITABLE:
        raise OptionError(f"{Path(path).name} must end in one of {', '.join(WRITABLE)}")
    return WRITABLE[suffix]


def default_suffix(source: Path, file_format: str | None, frames: int) -> str:
    """The default output: PNG, but an animation or a file of pages keeps its own format."""
    own = WRITABLE.get(source.suffix.lower())
    is_true = own == (file_format or "").lower()
    return source.suffix if frames > 1 and is_true and own in ("gif", "webp", "tiff") else ".png"


def check_output_format(output_file: Path | None, suffix: str | None) -> None:
    """Raise if a named output has no picture suffix, or contradicts the format asked for."""
    if output_file and format_of(output_file) != WRITABLE[suffix or output_file.suffix.lower()]:
        raise OptionError(f"{output_file.name} does not end in {suffix}, as --format asks")
