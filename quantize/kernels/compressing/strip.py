"""The arrays and settings with which a strip of rows is dithered and parsed."""

from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels.simd import LANES

WINDOW = 32768  # how far back deflate can copy from
CELL = 4  # the side of the squares that share a sensitivity
# A pixel's entry in `Row.aims` has four coordinates and a 0, then these. LIGHTNESS is its own,
# without dithering. SHARES are four: how much of each error to its left it makes up for.
WEIGHT, ALPHA_WEIGHT, LIGHTNESS, STREAK_WEIGHT, SHARES = range(5, 10)
LITERAL_BITS, INDEX, CHOICE_PLANES = range(4, 7)  # of `Codebook.choices`, after four coordinates
FLAT = -1  # in `Row.repeats`
# The groups of ways. REPEAT and those after it are copies, and the later ones from rows above.
LITERALS, RUNS, REPEAT = range(3)
MOST_WAYS, STATE_PLANES = 1024, 6
# A plane of `Ways` has two banks, for the two halves of a stretch. Were it a power of two long,
# all planes would compete for one place in the processor's cache.
PLANE = 2 * MOST_WAYS + LANES


class Strip(NamedTuple):
    """Rows of a picture."""

    pixels: Array  # (pixels, 3 or 4)
    points: Array  # the same, as coordinates
    nearest: Array  # (height, width): the nearest palette colour
    pinned: Array  # uint8 (height, width): 1 where that colour must be used
    weights: Array  # for each cell, the bits that a unit of squared error is worth
    indices: Array  # (height, width): the result
    residuals: Array  # (256, LANES): for each colour, four weighted errors and the sum of weights


class Codebook(NamedTuple):
    """The palette, and what deflate is expected to charge."""

    colors: Array  # (256, LANES): four coordinates and a 1, which adds up the weights
    coordinates: Array  # (LANES,): 1 in the first four lanes, and 0 in the rest
    choices: Array  # (colours, CHOICE_PLANES, LANES): the colours that may stand in for each
    copy_bits: Array  # for starting a copy from each distance; that from 1 is a run


class Settings(NamedTuple):
    across: float  # the share of a pixel's error that the next in the row makes up for
    down: float  # the share that the row below makes up for
    most_carried: float  # a cap on the error that a pixel hands down
    streak: float  # the weight of an error in lightness that lasts along the row
    opaque: float  # from this fourth coordinate on, a pixel must stay opaque


class Row(NamedTuple):
    """Scratch space for one row. Each array is flat, and padded by LANES pixels."""

    aims: Array  # LANES for each pixel: the colour that it aims at, and its weights
    carried: Array  # four for each pixel: what the row above left to make up for
    errors: Array  # likewise: this row's errors, from the second pixel's place on
    repeats: Array  # int32: the distance at which the pixels around each came before, 0, or FLAT
    origins: Array  # int32: that of the cheapest way to each pixel


class Ways(NamedTuple):
    """The ways of showing a pixel, numbered as group * LANES + lane. Planes follow one another."""

    states: Array  # STATE_PLANES: the cost of the best path that ends in each way, then its trail
    # Two planes of int32: each way's number, and its origin. That is the number plus MOST_WAYS
    # times the pixel at which the way last started, counted from the start of the stretch.
    labels: Array
    distances: Array  # int64: the middle of each group's distances


class Stream(NamedTuple):
    """The bytes that deflate will see: a margin, then each row after its filter byte."""

    margin: int  # wide enough that every copy has a source
    indices: Array
    shown: Array  # (4, bytes): their colours; far from any colour until they are chosen
    heads: Array  # uint64: a hash table of the pixels so far


class Stretch(NamedTuple):
    """A part of a row that is searched at once."""

    y: int
    start: int  # the row's place in the stream
    first: int
    end: int
