"""Find where a row is flat, and where it repeats earlier pixels, as tiles and letters do."""

from quantize._typing import Array
from quantize.kernels.compressing.strip import FLAT, WINDOW, Strip
from quantize.kernels.histogram import packed_color
from quantize.kernels.jit.loader import helper, int64, uint32, uint64

HASHED_PIXELS, HASH_BITS = 8, 15
# A repeat counts if it crosses so many edges: steps this large in the sum of a pixel's channels.
# In a smooth area it would only cut the search into pieces, which costs more than it saves.
FEWEST_EDGES, EDGE = 4, 8
SCRAMBLE = 0x1E3779B97F4A7C15  # an odd multiplier, which spreads low bits to the top
# So far inside a stretch of one pinned colour there is nothing to choose, and the search skips it.
FLAT_MARGIN = 8


@helper
def _matching(pixels: Array, earlier: int, place: int, most: int) -> tuple[int, int]:
    """How many pixels are the same from both places on, and how many edges they cross."""
    edges = before = 0
    for length in range(most):
        pixel = pixels[uint32(place + length)]
        if packed_color(pixels[uint32(earlier + length)]) != packed_color(pixel):
            return length, edges
        level = 0
        for channel in range(len(pixel)):
            level += pixel[channel]
        edges, before = edges + (abs(level - before) > EDGE), level
    return most, edges


@helper
def mark_repeats(strip: Strip, y: int, heads: Array, repeats: Array) -> None:
    """Give each pixel the distance at which it and those around it came before, or else 0.

    `heads` has, for each slot, the upper half of a hash of a few pixels and where they last ended.
    """
    width, pixels = strip.indices.shape[1], strip.pixels
    for x in range(width):
        repeats[x] = 0
    window, first, marked = uint64(0), y * width, 0
    for x in range(width):
        digest = uint64(packed_color(pixels[uint32(first + x)])) * uint64(SCRAMBLE) >> uint64(56)
        # The window holds a byte for each of the last HASHED_PIXELS, and stands still where flat.
        before, window = window, window << uint64(8) | digest
        hashed = window * uint64(SCRAMBLE) >> uint64(32) << uint64(32)
        slot = uint32(hashed >> uint64(64 - HASH_BITS))
        head, heads[slot] = heads[slot] ^ hashed, hashed | uint64(first + x)
        # Where the slot's hash is the same, the two cancel and leave the earlier place in `head`.
        start, earlier = x - HASHED_PIXELS + 1, int64(head) - HASHED_PIXELS + 1
        if head >> uint64(32) or window == before or x < marked or min(start, earlier) < 0:
            continue
        distance = first + start - earlier + y - earlier // width  # Each row has a filter byte.
        if distance <= WINDOW:
            length, edges = _matching(pixels, earlier, first + start, width - start)
            if edges >= FEWEST_EDGES and distance != width + 1:  # That one is always tried.
                for at in range(max(start, marked), start + length):
                    repeats[uint32(at)] = distance
            marked = start + length


@helper
def mark_flats(nearest: Array, pinned: Array, repeats: Array) -> None:
    """Put FLAT in `repeats` deep inside each stretch of one pinned colour."""
    length = 0
    for x in range(len(nearest)):
        length = (length * (nearest[x] == nearest[max(0, x - 1)]) + 1) * pinned[x]
        if length > 2 * FLAT_MARGIN:
            repeats[uint32(x - FLAT_MARGIN)] = FLAT
