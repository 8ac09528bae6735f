"""The arrays and settings with which a strip of rows is dithered and parsed."""

from typing import NamedTuple

from quantize._typing import Array

WINDOW, SHORTEST_COPY, LONGEST_COPY = 32768, 3, 258  # deflate's limits
CELL = 4  # the side of the squares that share a sensitivity
# The planes of `Row.aims` after the four coordinates. A gate is 1 where a pixel makes up for the
# error to its left, and 0 where it must be exact. LIGHTNESS is the pixel's own, without dithering.
WEIGHT, ALPHA_WEIGHT, GATE, ALPHA_GATE, LIGHTNESS, STREAK_WEIGHT, PLANES = range(4, 11)


class Strip(NamedTuple):
    """Rows of a picture."""

    points: Array  # (pixels, 3 or 4)
    nearest: Array  # (height, width): the nearest palette colour
    pinned: Array  # uint8 (height, width): 1 where that colour must be used
    weights: Array  # for each cell, the bits that a unit of squared error is worth
    indices: Array  # (height, width): the result
    residuals: Array  # (256, 5): for each colour, its weighted errors, then the sum of weights


class Codebook(NamedTuple):
    """The palette, and what deflate is expected to charge."""

    colors: Array  # (4, 256): a plane for each coordinate
    neighbors: Array  # (256, 5, LANES): the colours near each, as coordinates and literal bits
    neighbor_indices: Array  # int32 (256, LANES)
    literal_bits: Array
    length_bits: Array  # infinite for lengths that deflate lacks, and padded so
    distance_bits: Array
    reaches: Array  # int64: each stands for LANES distances, counting down from it
    reach_bits: Array  # (reaches, LANES)


class Settings(NamedTuple):
    planned_reaches: int  # how many of the reaches the backward pass uses; all lie in rows above
    chain_depth: int  # earlier places with the same pixels to try
    may_copy: bool  # if not, there are only literals
    across: float  # the share of a pixel's error that the next in the row makes up for
    down: float  # the share that the row below makes up for
    most_carried: float  # a cap on the error that a pixel hands down
    streak: float  # the weight of an error in lightness that lasts along the row
    opaque: float  # from this fourth coordinate on, a pixel must stay opaque


class Row(NamedTuple):
    """Scratch space for one row. Planes are padded by two sets of lanes."""

    aims: Array  # (PLANES, width): the colour that each pixel aims at, and its weights
    carried: Array  # (4, width): what the row above left to make up for
    errors: Array  # (4, width): this row's errors, from the second place on
    flat: Array  # int32: how many pixels from each on are pinned to one colour
    to_go: Array  # float64: the cost of the row from each pixel on; infinite past its end
    hints: Array  # int32: the first step on that way, as group * 256 + lane or colour
    states: Array  # (1 + planned reaches, 5, LANES): for a copy under way, its cost and errors
    run_states: Array  # the cost by colour, while the set of run colours changes
    pattern: Array  # (4, LANES): the colours of a copy that repeats itself
    lanes: Array  # int32: 0 to LANES - 1, and room for as many again


class Stream(NamedTuple):
    """The bytes that deflate will see: padding, then each row after its filter byte."""

    indices: Array
    shown: Array  # (4, bytes): their colours; far from any colour until they are chosen
    heads: Array  # uint64: for each slot, a hash and its latest place
    chain: Array  # int32: the place before that with the same hash
