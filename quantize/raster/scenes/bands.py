"""What a band is, and how to choose among a scene's bands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.raster.geometry.grid import Grid
from quantize.raster.scenes.products import band_name
from quantize.support.phrases import phrase
from quantize.support.units import counted

BandsLike = str | Sequence[int | str]


@dataclass(frozen=True, eq=False)
class Source:
    """A file or an array (bands, rows, columns)."""

    data: Any
    grid: Grid
    block: tuple[int, int]  # the part that can be read at no extra cost
    alpha: int | None = None
    is_blank: bool = False  # its alpha is 0 everywhere
    has_mask: bool = False
    colors: Array | None = None  # (entries, 4) for a palette picture
    files: tuple[str, ...] = ()  # all that GDAL reads for it, and all that came with those

    @property
    def is_file(self) -> bool:
        return isinstance(self.data, str)


@dataclass(frozen=True, eq=False)
class Band:
    source: Source
    index: int  # from 1; for a palette picture, the channel
    name: str
    dtype: np.dtype[Any]
    nodata: float | None = None  # for a palette picture, an entry
    scale: float = 1
    offset: float = 0
    is_flag: bool = False
    is_bad: bool = False  # by the file's header
    also_nodata: float | None = None  # the user's value, beside that of the tag

    @property
    def is_alpha(self) -> bool:
        return self.index == self.source.alpha and self.source.colors is None


def named(bands: list[Band]) -> list[Band]:
    """Those with no name of their own are called "band 2 of 6"."""
    names = [band.name for band in bands]
    return [
        band
        if band.name and names.count(band.name) == 1
        else replace(band, name=f"band {n} of {len(bands)}")
        for n, band in enumerate(bands, 1)
    ]


def is_nameless(name: str) -> bool:
    return bool(re.fullmatch(r"band \d+ of \d+", name))


def choose_bands(bands: list[Band], wanted: BandsLike | None, notes: list[str]) -> list[Band]:
    """Those wanted, by name, number or range; by default all but flags and bad bands."""
    if wanted is None:
        if flags := [band.name for band in bands if band.is_flag]:
            notes.append(phrase("Left out as quality flags: {names}.", names=", ".join(flags)))
        if bad := [band for band in bands if band.is_bad]:
            notes.append(phrase("Left out as marked bad: {bands}.", bands=describe_names(bad)))
        good = [b for b in bands if not (b.is_flag or b.is_bad or b.is_alpha)]
        if not good:
            kind = "bad bands" if bad else "quality flags"
            raise InputError(f"it holds only {kind}; name them with --bands to use them")
        return good
    words: list[str] = []
    for word in (
        re.split(r"\s*[,，]\s*", wanted.strip()) if isinstance(wanted, str) else map(str, wanted)
    ):
        span = re.fullmatch(r"(\d{1,4})(?:-|\.\.)(\d{1,4})", word)
        words += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [word]
    by_name = {band.name.casefold(): band for band in bands}
    # In a product whose files are called B1, B2 and so on, 4 means B4 wherever it stands.
    is_product = all(band_name(band.name) or band.is_flag for band in bands)
    numbers = {str(number): band for number, band in enumerate(bands, 1)}
    chosen = []
    for word in words:
        name = band_name(f"B{word}" if word.isdecimal() and is_product else word) or word
        band = by_name.get(name.casefold()) or (None if is_product else numbers.get(word))
        if not band:
            raise OptionError(f"there is no band {word!r}; there are {describe_names(bands)}")
        chosen.append(band)
    if not chosen:
        raise OptionError("no band is chosen")
    return list(dict.fromkeys(chosen))


def describe_names(bands: Sequence[Band | str]) -> str:
    names = [band if isinstance(band, str) else band.name for band in bands]
    short = [name.split()[1] if is_nameless(name) else name for name in names]
    shown = short if len(short) <= 16 else [*short[:6], "...", short[-1]]
    return phrase("{count} ({names})", count=counted(len(names), "band"), names=", ".join(shown))
