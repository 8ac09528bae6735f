"""The distinct colours of a photo. They are few beside its pixels, so work is done on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from quantize._typing import Array
from quantize.kernels.distinct import (
    CHANNELS,
    KEY_BITS,
    WORDS,
    Bins,
    Ranking,
    bin_ranks,
    list_colors,
    look_up_ranks,
    mark_colors,
    rank_keys,
)

# With fewer pixels, clearing and reading the marks costs more than they save.
FEWEST_PIXELS = 1 << 15
# The square of a box's side, by the number of bits in which its keys differ. Rounding makes it the
# same on every processor.
SQUARES = np.append(0, 4 ** (np.arange(KEY_BITS) / 3)).round(2)
# In noise nearly every pixel has its own colour. A list of at least FEWEST_THINNED colours is
# thinned to about THINNED_COLORS, which fit a palette as well.
FEWEST_THINNED, THINNED_COLORS = 3 << 17, 1 << 17


def are_worth_listing(pixels: Array) -> bool:
    """Whether `DistinctColors` takes these rows of pixels."""
    return pixels.dtype == np.uint8 and pixels.shape[1] == 3 and len(pixels) >= FEWEST_PIXELS


@dataclass(frozen=True, eq=False)
class DistinctColors:
    """Each colour of some pixels once, in an order that keeps like colours together."""

    colors: Array
    counts: Array
    _keys: Array
    _ranks: Array  # for each pixel, the place of its colour

    @classmethod
    def of(cls, pixels: Array) -> "DistinctColors":
        ranking = Ranking(np.zeros(WORDS, np.uint64), np.empty(WORDS, np.uint32))
        ranks, most = np.empty(len(pixels), np.uint32), min(len(pixels), 2**KEY_BITS)
        mark_colors(pixels, ranks, ranking.marks)
        keys, colors = np.empty(most, np.uint32), np.empty((most, 3), np.uint8)
        counts = np.zeros(list_colors(ranking, _packed_colors(), keys, colors), np.int64)
        rank_keys(ranks, ranking, counts)
        return cls(colors[: len(counts)], counts, keys[: len(counts)], ranks)

    def for_pixels(self, values: Array) -> Array:
        """From a value for each colour, one for each pixel."""
        out = np.empty(len(self._ranks), values.dtype)
        look_up_ranks(self._ranks, values, out)
        return out

    def thinned(self) -> tuple[Array, Array]:
        """The colours and counts, or those of evenly spaced pixels if the list is very long."""
        if len(self.colors) < FEWEST_THINNED:
            return self.colors, self.counts
        stride = len(self.colors) // THINNED_COLORS
        drawn = np.diff(self.counts.cumsum() // stride, prepend=0)
        kept = np.flatnonzero(drawn)
        return self.colors.take(kept, axis=0), drawn[kept]

    def binned(self, most: int) -> tuple[Array, Array]:
        """The mean colours and counts of at most so many boxes, smallest where pixels are dense."""
        if len(self.colors) <= most:
            return self.colors, self.counts
        bins = Bins(
            bounds=np.empty((most, 2), np.uint32),
            errors=np.empty(most),
            chosen=np.empty(most, np.uint32),
            totals=np.empty(len(self.colors) + 1, np.int64),
            colors=np.empty((most, 3), np.uint8),
            counts=np.empty(most, np.int64),
        )
        bin_ranks(self._keys, self.colors, self.counts, SQUARES, bins)
        return bins.colors, bins.counts


@cache
def _packed_colors() -> Array:
    keys, places = np.arange(1 << 12)[:, None], np.arange(12)
    bits = (keys >> places & 1) << 8 * np.array(CHANNELS)[places % 3] + places // 3
    return bits.sum(axis=1).astype(np.uint32)
