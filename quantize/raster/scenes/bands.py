"""What a band is, and how to choose among a scene's bands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.raster.geometry.grid import Grid
from quantize.raster.products.folders import band_name
from quantize.raster.products.indices import INDICES, Index
from quantize.raster.products.product import COUNTS, Product
from quantize.raster.products.sensors import (
    DESCRIPTIONS,
    Channel,
    described_channel,
    sensor_of_bands,
)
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
    channel: Channel | None = None
    calibration: str = ""  # the unit that a product's metadata gives it
    product: Product | None = None
    stored: "Band | None" = None  # a product's band without that metadata
    is_extra: bool = False  # of a product, and does not see the ground
    formula: Index | None = None  # an index is computed from `terms`, and not read
    terms: tuple["Band", ...] = ()

    @property
    def unit(self) -> str:
        """Empty if it is not known."""
        is_plain = self.dtype.kind in "iu" and (self.scale, self.offset) == (1, 0)
        return self.calibration or (COUNTS if is_plain else "")

    @property
    def is_default(self) -> bool:
        return not (self.is_flag or self.is_bad or self.is_alpha or self.is_extra)

    def with_nodata(self, value: float | None) -> "Band":
        """Also without data where it, or a band that it is computed from, stores this value."""
        terms = tuple(term.with_nodata(value) for term in self.terms)
        return replace(self, terms=terms) if terms else replace(self, also_nodata=value)

    @property
    def is_alpha(self) -> bool:
        return self.index == self.source.alpha and self.source.colors is None


def named(bands: list[Band]) -> list[Band]:
    """Those with no name of their own are called "band 2 of 6". A name may tell the channel."""
    names = [band.name for band in bands]
    known = sensor.bands if (sensor := sensor_of_bands(names)) else {}
    bands = [
        replace(band, channel=band.channel or known.get(band.name) or described_channel(band.name))
        for band in bands
    ]
    return [
        band
        if band.name and names.count(band.name) == 1
        else replace(band, name=f"band {n} of {len(bands)}")
        for n, band in enumerate(bands, 1)
    ]


def short_names(names: Sequence[str]) -> list[str]:
    """For the headings of a table: "band 2" instead of "band 2 of 6"."""
    return [name.split(" of ")[0] if is_nameless(name) else name for name in names]


def is_nameless(name: str) -> bool:
    return bool(re.fullmatch(r"band \d+ of \d+", name))


def choose_bands(bands: list[Band], wanted: BandsLike | None, notes: list[str]) -> list[Band]:
    """Those wanted, by name, number or range; by default all but flags, bad and extra bands."""
    if wanted is None:
        if flags := [band.name for band in bands if band.is_flag]:
            notes.append(phrase("Left out as quality flags: {names}.", names=", ".join(flags)))
        if bad := [band for band in bands if band.is_bad]:
            notes.append(phrase("Left out as marked bad: {bands}.", bands=describe_names(bad)))
        if extra := [f"{b.name} ({b.channel.name})" for b in bands if b.is_extra and b.channel]:
            notes.append(
                phrase("Left out, unless --bands names them: {names}.", names=", ".join(extra))
            )
        good = [band for band in bands if band.is_default]
        if not good:
            kind = (
                "bad bands"
                if bad
                else "bands that do not see the ground"
                if extra
                else "quality flags"
            )
            raise InputError(f"it holds only {kind}; name them with --bands to use them")
        return good
    words: list[str] = []
    for word in (
        re.split(r"\s*[,，]\s*", wanted.strip()) if isinstance(wanted, str) else map(str, wanted)
    ):
        span = re.fullmatch(r"(\d{1,4})(?:-|\.\.)(\d{1,4})", word)
        words += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [word]
    # In a product whose files are called B1, B2 and so on, 4 means B4 wherever it stands.
    is_product = all(band_name(band.name) or band.is_flag for band in bands)
    numbers = {str(number): band for number, band in enumerate(bands, 1)}
    chosen = []
    for word in words:
        name = band_name(f"B{word}" if word.isdecimal() and is_product else word) or word
        band = find_band(name, bands) or (None if is_product else numbers.get(word))
        if not band:
            raise OptionError(
                f"there is no band {word!r}{_hint(word)}; there are {describe_names(bands)}"
            )
        chosen.append(band)
    if not chosen:
        raise OptionError("no band is chosen")
    return list({band.name: band for band in chosen}.values())


def find_band(name: str, bands: Sequence[Band]) -> Band | None:
    """By its own name or its common one, or as an index of the others."""
    name = name.casefold()
    if own := [band for band in bands if band.name.casefold() == name]:
        return own[0]
    if index := INDICES.get(name):
        terms = tuple(filter(None, (find_band(term, bands) for term in index.bands)))
        if len(terms) < len(index.bands):
            return None
        if index.needs_reflectance and any(term.unit == COUNTS for term in terms):
            raise OptionError(f"{name} needs reflectance, but the bands hold counts with no scale")
        product = terms[0].product
        return Band(
            terms[0].source,
            0,
            name,
            np.dtype(np.float32),
            product=product,
            formula=index,
            terms=terms,
        )
    alike = [band for band in bands if band.channel and band.channel.name == name]
    # Of one sensor's bands, such as Sentinel-2's B8 and B8A, the first is the usual one.
    if sum(band.channel == alike[0].channel for band in alike) > 1 and name != "thermal":
        raise OptionError(f"{name} may be any of {describe_names(alike)}; name one")
    return alike[0] if alike else None


def _hint(word: str) -> str:
    if index := INDICES.get(word.casefold()):
        return f", which needs bands that are described as {' and '.join(index.bands)}"
    return ", by a product or by its description" * (word.casefold() in DESCRIPTIONS)


def describe_names(bands: Sequence[Band | str]) -> str:
    names = [band if isinstance(band, str) else band.name for band in bands]
    short = [name.split()[1] if is_nameless(name) else name for name in names]
    shown = short if len(short) <= 16 else [*short[:6], "...", short[-1]]
    return phrase("{count} ({names})", count=counted(len(names), "band"), names=", ".join(shown))
