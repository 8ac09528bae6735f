"""List the distinct colours of RGB pixels with a bit for each of the 2**24, and no sorting.

A colour's key interleaves the bits of its channels, so keys follow a Z-order curve, on which
like colours lie together. Its rank is the number of colours in use that have a lower key.
"""

from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import helper, int64, kernel, uint32, uint64
from quantize.kernels.simd import LANES, Lanes

KEY_BITS = 24
WORDS = 2**KEY_BITS // 64
# Keys are worked out for this many pixels at a time.
CHUNK = 64 * LANES
# The channels by their place among three bits of a key. Green is highest, so it is halved first.
CHANNELS = 2, 0, 1


class Ranking(NamedTuple):
    marks: Array  # uint64 (WORDS,): a bit for each key that is in use
    firsts: Array  # uint32 (WORDS,): the rank of each word's first colour, if it has one


@helper
def _spaced(colors: Lanes, channel: int) -> Lanes:
    """One channel, with its bits three apart."""
    bits = colors >> 8 * channel & 0xFF
    bits = (bits | bits << 8) & 0x00F00F
    bits = (bits | bits << 4) & 0x0C30C3
    return (bits | bits << 2) & 0x249249


@kernel
def mark_colors(pixels: Array, keys: Array, marks: Array) -> None:
    """Write the keys of at least LANES pixels, and set their bits."""
    for start in range(0, len(pixels), CHUNK):
        stop = min(start + CHUNK, len(pixels))
        for offset in range(start, stop, LANES):
            first = min(offset, stop - LANES)
            colors = simd.load_colors(pixels, first)
            low, middle = _spaced(colors, CHANNELS[0]), _spaced(colors, CHANNELS[1])
            simd.store(keys, first, low | middle << 1 | _spaced(colors, CHANNELS[2]) << 2)
        for key in keys[start:stop]:
            marks[uint32(key >> 6)] |= uint64(1) << uint64(key & 63)


@kernel
def list_colors(ranking: Ranking, packed: Array, keys: Array, colors: Array) -> int:
    """Fill `firsts`, write each rank's key and colour, and return how many there are.

    `packed` holds the colour of each key of 12 bits, with red in its lowest byte.
    """
    count = 0
    for first in range(0, WORDS, LANES):
        used = simd.bits(simd.load(ranking.marks, first) != 0)
        while used:
            word, used = uint32(first + simd.lowest_bit(used)), used & used - 1
            ranking.firsts[word], marks = count, ranking.marks[word]
            corner = packed[uint32(word >> 6)] << 4 | packed[uint32(word << 6 & 0xFFF)]
            while marks:
                bit, marks = uint32(simd.lowest_bit(marks)), marks & marks - uint64(1)
                keys[uint32(count)], color = word << 6 | bit, corner | packed[bit]
                for channel in range(3):
                    colors[uint32(count), channel] = color >> 8 * channel & 255
                count += 1
    return count


@kernel
def rank_keys(keys: Array, ranking: Ranking, counts: Array) -> None:
    """Turn each key into its rank, and count the ranks."""
    for at in range(len(keys)):
        word = uint32(keys[at] >> 6)
        below = ranking.marks[word] & (uint64(1) << uint64(keys[at] & 63)) - uint64(1)
        keys[at] = rank = uint32(ranking.firsts[word] + simd.count_bits(below))
        counts[rank] += 1


@kernel
def look_up_ranks(ranks: Array, by_rank: Array, out: Array) -> None:
    """numpy's `take` would first copy the ranks to a wider type."""
    for at in range(len(ranks)):
        out[at] = by_rank[ranks[at]]


class Bins(NamedTuple):
    """Runs of ranks, each a box of the colour cube."""

    bounds: Array  # uint32 (bins, 2): where the run starts and stops
    errors: Array  # float64: its pixels times the square of its side, or 0 for one colour
    chosen: Array  # uint32 scratch
    totals: Array  # int64 (colours + 1,) scratch: the pixels below each rank
    colors: Array  # uint8 (bins, 3): the means
    counts: Array  # int64


@kernel
def bin_ranks(keys: Array, colors: Array, counts: Array, squares: Array, bins: Bins) -> None:
    """Halve the worst boxes until all of `bins`, which are fewer than the colours, are in use.

    `squares` holds the square of a box's side for each number of bits in which its keys differ.
    """
    bounds, errors, chosen, totals = bins.bounds, bins.errors, bins.chosen, bins.totals
    totals[0] = pixels = 0
    for rank in range(len(keys)):
        totals[rank + 1] = pixels = pixels + counts[rank]
    bounds[0, 0], bounds[0, 1] = 0, len(keys)
    count, limit = 1, pixels * squares[-1]
    errors[0] = limit
    # Lowering a limit by halves finds nearly the worst boxes, and needs no heap.
    while count < len(errors):
        found = 0
        for box in range(count):
            chosen[uint32(found)] = box
            found += errors[box] >= limit
        for box in chosen[: min(found, len(errors) - count)]:
            start, stop = bounds[box, 0], bounds[box, 1]
            middle = _middle(keys, start, stop)
            _set_box(keys, squares, bins, box, start, middle)
            _set_box(keys, squares, bins, uint32(count), middle, stop)
            count += 1
        limit /= 2
    for box in range(count):
        red = green = blue = 0
        for rank in range(bounds[box, 0], bounds[box, 1]):
            color, weight = colors[rank], counts[rank]
            red, green = red + weight * color[0], green + weight * color[1]
            blue += weight * color[2]
        bins.counts[box] = pixels = totals[bounds[box, 1]] - totals[bounds[box, 0]]
        mean = bins.colors[box]
        mean[0], mean[1] = int(red / pixels + 0.5), int(green / pixels + 0.5)
        mean[2] = int(blue / pixels + 0.5)


@helper
def _set_box(keys: Array, squares: Array, bins: Bins, box: int, start: int, stop: int) -> None:
    bins.bounds[box, 0], bins.bounds[box, 1] = start, stop
    pixels = bins.totals[stop] - bins.totals[start]
    bins.errors[box] = pixels * squares[_differing_bits(keys, start, stop)]


@helper
def _differing_bits(keys: Array, start: int, stop: int) -> int:
    """How many low bits are not the same throughout a run."""
    return uint32(simd.bit_length(keys[start] ^ keys[uint32(stop - 1)]))


@helper
def _middle(keys: Array, start: int, stop: int) -> int:
    """Where the highest bit that differs within a run turns to 1."""
    shift, length, last = _differing_bits(keys, start, stop) - 1, int64(stop - start), int64(start)
    while length > 1:
        half = length >> 1
        last, length = last + (half & (keys[uint32(last + half)] >> shift & 1) - 1), length - half
    return uint32(last + 1)
