"""Viterbi's search for the cheapest indices along a stretch of a row.

A way of showing a pixel is a literal, a run of one colour, or a copy from one distance, and ways
come in groups of sixteen. At each pixel, a way either goes on, or starts afresh from the cheapest
way to the pixel before: the leader. The best path is then traced back from the last leader.
"""

from typing import NamedTuple

import numpy as np

from quantize.kernels import simd
from quantize.kernels.compressing.dither import (
    Color,
    Target,
    Trail,
    colors_from,
    cost_of,
    target_at,
)
from quantize.kernels.compressing.strip import (
    CHOICE_PLANES,
    INDEX,
    LITERAL_BITS,
    LITERALS,
    MOST_WAYS,
    PLANE,
    REPEAT,
    RUNS,
    STATE_PLANES,
    Codebook,
    Row,
    Stream,
    Stretch,
    Strip,
    Ways,
)
from quantize.kernels.jit.loader import float32, helper, int64, uint64
from quantize.kernels.simd import LANES, Lanes

# Costs are not negative, so they sort as their bits do. A way's number takes the place of the last
# bits of its cost, and one minimum then finds the cheapest way.
WAY_MASK = MOST_WAYS - 1
CENTER = LANES // 2  # the lane that copies from its group's own distance
BITS_PER_COPIED = float32(0.08)  # Longer copies have longer codes.
# The second half of a stretch is searched from this many pixels early, so that no seam shows.
RUN_UP, SHORTEST_HALVED = 16, 128


class Step(NamedTuple):
    """What all groups need to go on by one pixel."""

    target: Target
    lead: Trail  # the leader's
    origin: int  # of a way that starts here, less its number


@helper
def search(
    strip: Strip,
    book: Codebook,
    row: Row,
    ways: Ways,
    stream: Stream,
    stretch: Stretch,
    leader: int,
) -> int:
    """Fill `row.origins` for a stretch, and return its last leader, as a place in a plane.

    Each pixel must wait for the one before, which would leave the processor half idle. So the two
    halves of a long stretch take turns, each with its own bank of ways. A leader's place is its
    way's number plus its bank, which is 0 or MOST_WAYS.
    """
    # `other` is the leader of the half that waits at `other_x`, or -1 if there is none.
    x, turns, other_x, other = stretch.first, stretch.end - stretch.first, -1, -1
    _start(ways, leader, x == 0)
    if turns >= SHORTEST_HALVED:
        half = (turns + RUN_UP) // 2
        turns, other_x, other = 2 * half, stretch.end - half, ~leader & MOST_WAYS
        _start(ways, other, True)
    last = leader
    for _ in range(turns):
        last = leader = _advance(strip, book, row, ways, stream, stretch, x, leader)
        x += 1
        if other >= 0:
            x, other_x, leader, other = other_x, x, other, leader
    return last


@helper
def trace_back(
    strip: Strip, book: Codebook, row: Row, ways: Ways, stream: Stream, stretch: Stretch
) -> None:
    """Put the indices of a stretch that has been searched into the stream."""
    y, start, first, end = stretch
    nearest, origin = strip.nearest[y], int64(row.origins[end - 1])
    for x in range(end - 1, first - 1, -1):
        # Masks stand in for branches, which the processor could not predict. Shifting by 63
        # sets every bit of a negative number, and `a ^ (a ^ b) & mask` is then b, or else a.
        starts_later = (x - first - origin // MOST_WAYS) >> 63
        origin ^= (origin ^ row.origins[uint64(x)]) & starts_later
        group, lane = (origin & WAY_MASK) // LANES, origin % LANES
        source, is_no_copy = start + x - ways.distances[uint64(group)], (group - REPEAT) >> 63
        copied = int64(stream.indices[uint64(source - CENTER + lane)])
        chosen = int64(book.choices[nearest[uint64(x)], INDEX, lane])
        stream.indices[uint64(start + x)] = copied ^ (copied ^ chosen) & is_no_copy


@helper
def _start(ways: Ways, leader: int, afresh: bool) -> None:
    """Make the leader's bank ready for a stretch: with no past, or only with a new repeat."""
    states, bank = ways.states, leader & MOST_WAYS
    for first in range(bank, bank + len(ways.distances) * LANES, LANES):
        numbers = simd.load(ways.labels, first)
        simd.store(ways.labels, first + PLANE, numbers)
        if afresh or first == bank + REPEAT * LANES:
            costs, never = simd.load(states, first), simd.splat(np.inf, states)
            simd.store(states, first, simd.where(numbers == leader - bank, costs, never))
    if afresh:
        for plane in range(STATE_PLANES):
            states[leader + plane * PLANE] = 0


@helper
def _advance(
    strip: Strip,
    book: Codebook,
    row: Row,
    ways: Ways,
    stream: Stream,
    stretch: Stretch,
    x: int,
    leader: int,
) -> int:
    """Take all the ways in the leader's bank to pixel x, and return the new leader."""
    states, bank, nearest = ways.states, leader & MOST_WAYS, strip.nearest[stretch.y]
    lead = (
        simd.splat(states[uint64(leader + PLANE)], states),
        simd.splat(states[uint64(leader + 2 * PLANE)], states),
        simd.splat(states[uint64(leader + 3 * PLANE)], states),
        simd.splat(states[uint64(leader + 4 * PLANE)], states),
        simd.splat(states[uint64(leader + 5 * PLANE)], states),
    )
    step = Step(target_at(row.aims, x), lead, (x - stretch.first) * MOST_WAYS)
    # Costs are kept small by counting from the leader's.
    base = simd.splat(states[uint64(leader)], states) - BITS_PER_COPIED
    never = simd.splat(np.inf, states)

    choices = int64(nearest[uint64(x)]) * CHOICE_PLANES * LANES
    colors = colors_from(book.choices, choices, LANES)
    price = simd.load(book.choices, choices + LITERAL_BITS * LANES)
    least = _extend(strip, ways, bank + LITERALS * LANES, step, colors, price, never)

    before = int64(nearest[uint64(max(0, x - 1))]) * CHOICE_PLANES * LANES
    indices = simd.load(book.choices, choices + INDEX * LANES)
    is_same = indices == simd.load(book.choices, before + INDEX * LANES)
    first, price = bank + RUNS * LANES, price + book.copy_bits[1]
    cost = simd.where(is_same, simd.load(states, first) - base, never)
    least = simd.minimum(_extend(strip, ways, first, step, colors, price, cost), least)

    lacks_repeat = ways.distances[REPEAT] == 0
    for group in range(REPEAT + lacks_repeat, len(ways.distances)):
        first, distance = bank + group * LANES, ways.distances[uint64(group)]
        source = stretch.start + x - distance - CENTER
        colors = colors_from(stream.shown, source, stream.shown.shape[1])
        price = simd.splat(book.copy_bits[uint64(distance)], states)
        cost = simd.load(states, first) - base
        least = simd.minimum(_extend(strip, ways, first, step, colors, price, cost), least)

    leader = bank + (simd.smallest(least) & WAY_MASK)
    row.origins[uint64(x)] = ways.labels[uint64(leader + PLANE)]
    return leader


@helper
def _extend(
    strip: Strip, ways: Ways, first: int, step: Step, colors: Color, price: Lanes, cost: Lanes
) -> Lanes:
    """Take a group on by a pixel, and return its costs with their ways' numbers.

    Each way goes on at `cost`, or starts afresh at `price`.
    """
    states, lead, goes_on = ways.states, step.lead, cost < price
    trail = (
        simd.where(goes_on, simd.load(states, first + PLANE), lead[0]),
        simd.where(goes_on, simd.load(states, first + 2 * PLANE), lead[1]),
        simd.where(goes_on, simd.load(states, first + 3 * PLANE), lead[2]),
        simd.where(goes_on, simd.load(states, first + 4 * PLANE), lead[3]),
        simd.where(goes_on, simd.load(states, first + 5 * PLANE), lead[4]),
    )
    cost, trail = cost_of(strip, step.target, colors, trail, simd.minimum(cost, price))
    simd.store(states, first, cost)
    for axis in range(len(trail)):
        if axis != 3 or strip.points.shape[1] == 4:
            simd.store(states, first + (1 + axis) * PLANE, trail[axis])
    numbers, origins = simd.load(ways.labels, first), simd.load(ways.labels, first + PLANE)
    simd.store(ways.labels, first + PLANE, simd.where(goes_on, origins, numbers + step.origin))
    return simd.reinterpret(cost, ways.labels) & ~WAY_MASK | numbers
