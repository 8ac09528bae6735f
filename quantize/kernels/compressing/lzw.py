"""Code a GIF's frame, choosing each string of LZW for its length and its error together.

Every string in LZW's table costs one code, however long it is. So at each pixel the table's tree is
searched for the string that saves most: what its pixels would otherwise cost, less its error.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels.jit.loader import float32, helper, int64, kernel, uint32

TABLE_SIZE, MOST_BITS, NO_CODE = 4096, 12, -1
# A branch is given up once it is this many bits behind the pixels' usual cost.
PATIENCE = np.float32(4)
# How quickly the usual cost of a pixel, and the worth of a full table, follow the latest codes.
USUAL_RATE, RECENT_RATE = 1 / 16, 1 / 256
# A long string also makes a long entry in the table, so its pixels save more than their usual cost.
OPTIMISM = 1.3
MOST_CARRIED = np.float32(0.03)
# The columns of `Frame.pixels`: the colour aimed at, its weight, the colour that is on screen
# already, and 1 if the pixel may make up for its neighbours' errors.
WEIGHT, BENEATH, GATE, COLUMNS = 3, 4, 7, 8
DRAWING = 3  # the column of `Frame.colors` with the bits that drawing each is said to cost


class Frame(NamedTuple):
    """The pixels in reading order, and the colours that they may get."""

    pixels: Array  # float32 (count, COLUMNS); the aims are changed by dithering
    width: int
    nearest: Array
    colors: Array  # float32 (256, 4)
    neighbors: Array  # (256, n): the colours near each
    see_through: int  # the index that leaves what is on screen, or NO_CODE
    code_bits: int  # of an index; at least 2
    dither: float  # half of this share of an error goes to the next pixel, and half to the next row
    indices: Array  # the result


class Tree(NamedTuple):
    """LZW's table, and the way through it that the search is on."""

    symbols: Array  # int32, for each code: the last index of its string
    parents: Array
    children: Array  # the first of them
    siblings: Array  # the next
    way: Array  # float32 (TABLE_SIZE, 4): at each depth, three errors and the sum of costs


@helper
def _errors(frame: Frame, at: int, index: int, before: Array) -> tuple[float, float, float]:
    pixel = frame.pixels[at]
    color = pixel[BENEATH:] if index == frame.see_through else frame.colors[uint32(index)]
    share = float32(frame.dither / 2) * pixel[GATE]
    return (
        color[0] - pixel[0] + share * before[0],
        color[1] - pixel[1] + share * before[1],
        color[2] - pixel[2] + share * before[2],
    )


@helper
def _step(frame: Frame, way: Array, at: int, depth: int, index: int) -> float:
    """Extend the way by one pixel, and return the cost of all its errors."""
    before, after = way[depth], way[depth + 1]
    a, b, c = after[0], after[1], after[2] = _errors(frame, at + depth, index, before)
    error = (a * a + b * b + c * c) * frame.pixels[at + depth, WEIGHT]
    after[3] = before[3] + error + frame.colors[uint32(index), DRAWING]
    return after[3]


@helper
def _best_string(frame: Frame, tree: Tree, at: int, usual: float) -> tuple[int, int, float]:
    """The code, length and cost of the best string from `at` on, searched depth first."""
    best = nearest = int64(frame.nearest[at])
    length, left = 1, len(frame.pixels) - at
    cost = least = _step(frame, tree.way, at, 0, nearest)
    gain = usual - cost
    if frame.see_through != NO_CODE:
        least = min(least, _step(frame, tree.way, at, 0, frame.see_through))
    for turn in range(frame.neighbors.shape[1] + (frame.see_through != NO_CODE)):
        is_color = turn < frame.neighbors.shape[1]
        code = int64(frame.neighbors[nearest, turn]) if is_color else frame.see_through
        depth = 0
        while True:
            spent = _step(frame, tree.way, at, depth, tree.symbols[code])
            saved = float32(depth + 1) * usual - spent
            if saved > gain:
                best, length, cost, gain = code, depth + 1, spent, saved
            if saved + least > -PATIENCE and depth + 1 < left and tree.children[code] != NO_CODE:
                code, depth = int64(tree.children[code]), depth + 1
                continue
            while depth and tree.siblings[code] == NO_CODE:
                code, depth = int64(tree.parents[code]), depth - 1
            if not depth:
                break
            code = int64(tree.siblings[code])
    return best, length, cost


@helper
def _settle(frame: Frame, tree: Tree, at: int, code: int, length: int) -> None:
    """Give the pixels a string's indices, and hand their errors on."""
    for place in range(at + length - 1, at - 1, -1):
        frame.indices[place], code = tree.symbols[code], int64(tree.parents[code])
    before = tree.way[0]
    for place in range(at, at + length):
        before[0], before[1], before[2] = _errors(frame, place, frame.indices[place], before)
        for axis in range(3):
            before[axis] = min(max(before[axis], -MOST_CARRIED), MOST_CARRIED)
        for below in range(max(place + frame.width - 1, at + length), place + frame.width + 1):
            if below < len(frame.pixels):
                share = float32(frame.dither / 4) * frame.pixels[below, GATE]
                for axis in range(3):
                    frame.pixels[below, axis] -= share * before[axis]


@helper
def _write(out: Array, written: int, code: int, bits: int) -> int:
    for byte in range(3):
        out[(written >> 3) + byte] |= code << (written & 7) >> 8 * byte & 255
    return written + bits


@kernel
def code_frame(frame: Frame, tree: Tree, out: Array) -> int:
    """Fill `frame.indices`, and the zeros of `out` with their codes; return the bits written."""
    clear = 1 << frame.code_bits
    at = written = 0
    bits = frame.code_bits + 1
    mean_cost, mean_length = 12.0, 3.0
    while at < len(frame.pixels):
        written = _write(out, written, clear, bits)
        for index in range(clear):
            tree.symbols[index], tree.children[index] = index, NO_CODE
        # `newest` is the code that the decoder completes when it reads the next one.
        bits, newest, start = frame.code_bits + 1, clear + 1, at
        total = recent_cost = recent_length = 0.0
        while at < len(frame.pixels):
            code, length, cost = _best_string(
                frame, tree, at, float32(OPTIMISM * mean_cost / mean_length)
            )
            _settle(frame, tree, at, code, length)
            written = _write(out, written, code, bits)
            if newest < TABLE_SIZE:
                tree.symbols[newest] = frame.indices[at]
                newest += 1
            if newest < TABLE_SIZE:
                # It ends in the first index of the next string. That string can only be this very
                # one if it starts as the last did, so that is what the search may assume.
                tree.symbols[newest], tree.parents[newest] = frame.indices[at], code
                tree.children[newest], tree.siblings[newest] = NO_CODE, tree.children[code]
                tree.children[code] = newest
            at, cost = at + length, cost + bits
            bits += newest == 1 << bits and bits < MOST_BITS
            mean_cost += (cost - mean_cost) * USUAL_RATE
            mean_length += (length - mean_length) * USUAL_RATE
            recent_cost += (cost - recent_cost) * RECENT_RATE
            recent_length += (length - recent_length) * RECENT_RATE
            total += cost
            # A full table is kept for as long as it does better than it did while it grew.
            if newest == TABLE_SIZE and recent_cost * (at - start) > total * recent_length:
                break
    return _write(out, written, clear + 1, bits)
