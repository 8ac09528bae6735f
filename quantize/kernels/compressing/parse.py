"""Choose palette indices for error and deflated size together.

Deflate spends bits on literals and on copies of earlier bytes. A copy that shows nearly the right
colours is often far cheaper than the right literals, so each row is parsed for the least
`bits + error`, where error is already measured in bits. A backward pass finds the cost of
finishing the row from each pixel, using runs and the rows above. A forward pass then takes the
best step at each point, and can also try copies that depend on the steps before it.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.dither import aim_row, carry_across, carry_down
from quantize.kernels.compressing.strip import (
    ALPHA_WEIGHT,
    LONGEST_COPY,
    SHORTEST_COPY,
    WEIGHT,
    WINDOW,
    Codebook,
    Row,
    Settings,
    Stream,
    Strip,
)
from quantize.kernels.jit.loader import float32, helper, int64, kernel, uint32, uint64
from quantize.kernels.simd import LANES, Lanes

RUN_SEGMENT = 8  # pixels that share one set of run colours
# Deep inside a stretch of one pinned colour there is nothing to choose, so the search skips it.
FLAT_MARGIN = 8
HASHED_PIXELS, HASH_BITS = 6, 15
LITERAL, RUNS = -1, 0

# An error e costs e + STEEPNESS * e * e, which keeps edges from going ragged.
STEEPNESS = np.float32(0.004)
# The backward pass prices a copy's length at so much, and so much more for each pixel.
COPY_BITS, BITS_PER_COPIED = np.float32(4), np.float32(0.15)
# It overstates the cost of finishing the row, which favours long steps.
PESSIMISM = 1.1
# A copy is given up once it is behind the best step by the price of starting another.
PATIENCE = np.float32(16)


@helper
def _error(
    strip: Strip, color: tuple[Lanes, ...], wanted: tuple[Lanes, ...], weights: tuple[Lanes, Lanes]
) -> Lanes:
    """In bits."""
    a, b, c = color[0] - wanted[0], color[1] - wanted[1], color[2] - wanted[2]
    error = (a * a + b * b + c * c) * weights[0]
    if strip.points.shape[1] == 4:
        fade = color[3] - wanted[3]
        error = error + fade * fade * weights[1]
    return error + error * error * STEEPNESS


@helper
def _cost(strip: Strip, row: Row, x: int, colors: tuple[Lanes, ...]) -> Lanes:
    """The error of showing each of the colours at x."""
    weights = row.wanted[WEIGHT, uint32(x)], row.wanted[ALPHA_WEIGHT, uint32(x)]
    return _error(strip, colors, _color_at(row.wanted, x), weights)


@helper
def _costs_along(strip: Strip, row: Row, x: int, colors: tuple[Lanes, ...]) -> Lanes:
    """The errors of showing the colours one after another from x on."""
    weights = simd.load(row.wanted[WEIGHT], x), simd.load(row.wanted[ALPHA_WEIGHT], x)
    return _error(strip, colors, _lanes_at(row.wanted, x), weights)


@helper
def _lanes_at(planes: Array, at: int) -> tuple[Lanes, ...]:
    step = planes.shape[1]
    first, second = simd.load(planes, at), simd.load(planes, at + step)
    return first, second, simd.load(planes, at + 2 * step), simd.load(planes, at + 3 * step)


@helper
def _color_at(planes: Array, place: int) -> tuple[float, ...]:
    at = uint32(place)
    return planes[0, at], planes[1, at], planes[2, at], planes[3, at]


@helper
def _literal_costs(strip: Strip, book: Codebook, row: Row, y: int, x: int) -> Lanes:
    near = book.neighbors[strip.nearest[y, uint32(x)]]
    return _cost(strip, row, x, _lanes_at(near, 0)) + simd.load(near, 4 * LANES)


@helper
def _measure_flats(strip: Strip, row: Row, y: int) -> None:
    length = after = 0
    for x in range(strip.indices.shape[1] - 1, -1, -1):
        index = int64(strip.nearest[y, uint32(x)])
        length, after = (length * (index == after) + 1) * strip.pinned[y, uint32(x)], index
        row.flat[uint32(x)] = length


@helper
def _change_run_colors(book: Codebook, row: Row, old: int, new: int) -> None:
    """Move the runs under way to their lanes among another colour's neighbours."""
    for lane in range(LANES):
        row.run_states[uint32(book.neighbor_indices[old, lane])] = row.states[RUNS, lane]
    for lane in range(LANES):
        row.states[RUNS, lane] = row.run_states[uint32(book.neighbor_indices[new, lane])]
    for lane in range(LANES):
        row.run_states[uint32(book.neighbor_indices[old, lane])] = np.inf


@helper
def _plan_row(
    strip: Strip, book: Codebook, row: Row, stream: Stream, y: int, start: int, settings: Settings
) -> None:
    """Fill `to_go` and `hints` from right to left. States are relative to the latest `to_go`."""
    width, states = strip.indices.shape[1], row.states
    for group in range(1 + settings.planned_reaches):
        simd.store(states, group * LANES, simd.splat(np.inf, states))
    step, anchor = float32(0), int64(strip.nearest[y, width - 1])
    for x in range(width - 1, -1, -1):
        if x >= FLAT_MARGIN and row.flat[uint32(x - FLAT_MARGIN)] > 3 * FLAT_MARGIN:
            row.hints[uint32(x)], row.to_go[uint32(x)] = LITERAL, row.to_go[uint32(x + 1)]
            continue
        if x % RUN_SEGMENT == RUN_SEGMENT - 1:
            middle = int64(strip.nearest[y, x - RUN_SEGMENT // 2])
            if middle != anchor:
                _change_run_colors(book, row, anchor, middle)
                anchor = middle
        best, hints = _literal_costs(strip, book, row, y, x), simd.splat(LITERAL, row.hints)
        slip = step - BITS_PER_COPIED

        near = book.neighbors[uint32(anchor)]
        state = simd.minimum(simd.load(states, 0) - slip, COPY_BITS)
        state = state + _cost(strip, row, x, _lanes_at(near, 0))
        simd.store(states, 0, state)
        total = state + (simd.load(near, 4 * LANES) + book.distance_bits[1])
        hints = simd.where(total < best, simd.load(book.neighbor_indices, anchor * LANES), hints)
        best = simd.minimum(total, best)

        for group in range(settings.planned_reaches):
            above = _lanes_at(stream.shown, start + x - book.reaches[group])
            state = simd.minimum(simd.load(states, (group + 1) * LANES) - slip, COPY_BITS)
            state = state + _cost(strip, row, x, above)
            simd.store(states, (group + 1) * LANES, state)
            total = state + simd.load(book.reach_bits, group * LANES)
            hints = simd.where(total < best, simd.load(row.lanes, 0) + (group + 1) * 256, hints)
            best = simd.minimum(total, best)

        step = simd.smallest(best)
        simd.store(row.lanes, LANES, hints)
        row.hints[uint32(x)] = row.lanes[LANES + simd.lowest_bit(simd.bits(best <= step) | 1 << 15)]
        row.to_go[uint32(x)] = row.to_go[uint32(x + 1)] + step * PESSIMISM


class Step(NamedTuple):
    """A literal, a literal and its repeats (distance 0), or a copy."""

    cost: float  # with that of finishing the row, relative to `to_go` at its start
    length: int
    distance: int
    color: int


@helper
def _try_one(
    strip: Strip,
    book: Codebook,
    row: Row,
    stream: Stream,
    x: int,
    place: int,
    distance: int,
    color: int,
    best: Step,
) -> Step:
    """The better of `best` and the best length of one copy, or of one run."""
    cost, length = best.cost, 0
    if distance:
        planes, first, period, lead = stream.shown, place - distance, distance, 0
        price = book.distance_bits[uint32(distance)]
    else:
        planes, first, period, lead = book.colors, color, 1, 1
        price = book.distance_bits[1] + book.literal_bits[uint32(color)]
    # Each lane is one length. Those that deflate or the row do not allow are priced at infinity.
    for done in range(0, min(LONGEST_COPY, strip.indices.shape[1] - x), LANES):
        source = _repeating(planes, first, period, done, row.pattern)
        spent = simd.running_total(_costs_along(strip, row, x + done, source)) + price
        saved = simd.convert(simd.load(row.to_go, x + done + 1) - row.to_go[uint32(x)], planes)
        totals = spent + simd.load(book.length_bits, done + 1 - lead) + saved
        if simd.bits(totals <= cost):
            cost = simd.smallest(simd.minimum(totals, cost))
            length = done + 1 + simd.lowest_bit(simd.bits(totals == cost))
        if not simd.bits(totals <= cost + PATIENCE) >> LANES - 1:
            break
        price = simd.largest(spent)
    return Step(cost, length, distance, color) if length else best


@helper
def _repeating(
    planes: Array, first: int, period: int, done: int, pattern: Array
) -> tuple[Lanes, ...]:
    """The next colours of a copy. One that overtakes its source repeats itself."""
    if period == 1:
        a, b, c, fade = _color_at(planes, first)
        zero = simd.splat(0, planes)
        return zero + a, zero + b, zero + c, zero + fade
    if done + LANES <= period:
        return _lanes_at(planes, first + done)
    phase = uint32(done) % uint32(period)
    for lane in range(LANES):
        for axis in range(4):
            pattern[axis, lane] = planes[axis, uint32(first + phase)]
        phase = uint32(0 if phase + 1 == period else phase + 1)
    return _lanes_at(pattern, 0)


@helper
def _saved(row: Row, x: int, count: int) -> float:
    return float32(row.to_go[uint32(x + count)] - row.to_go[uint32(x)])


@helper
def _try_reach(
    strip: Strip,
    book: Codebook,
    row: Row,
    stream: Stream,
    x: int,
    place: int,
    group: int,
    best: Step,
) -> Step:
    """The better of `best` and the best copy from a whole set of distances."""
    reach, spent = book.reaches[group], simd.load(book.reach_bits, group * LANES)
    for count in range(1, min(LONGEST_COPY, strip.indices.shape[1] - x) + 1):
        source = _lanes_at(stream.shown, place - reach + count - 1)
        spent = spent + _cost(strip, row, x + count - 1, source)
        if count < SHORTEST_COPY:
            continue
        rest = book.length_bits[uint32(count)] + _saved(row, x, count)
        if not simd.bits(spent < best.cost - rest + PATIENCE):
            break
        if simd.bits(spent < best.cost - rest):
            least = simd.smallest(spent)
            best = Step(least + rest, count, reach - simd.lowest_bit(simd.bits(spent == least)), 0)
    return best


@helper
def _link_row(strip: Strip, stream: Stream, y: int, start: int) -> None:
    """Chain each place to the last one where the next few pixels had the same nearest colours."""
    pixels, kept = uint64(0), uint64((1 << 8 * HASHED_PIXELS) - 1)
    for x in range(strip.indices.shape[1]):
        pixels = (pixels << uint64(8) | uint64(strip.nearest[y, x])) & kept
        is_run = pixels >> uint64(8) == pixels & kept >> uint64(8)
        if x >= HASHED_PIXELS - 1 and not is_run:
            slot = pixels * uint64(0x1E3779B97F4A7C15) >> uint64(64 - HASH_BITS)
            place = uint32(start + x - HASHED_PIXELS + 1)
            stream.chain[place], stream.heads[slot] = stream.heads[slot], place


@helper
def _best_step(
    strip: Strip,
    book: Codebook,
    row: Row,
    stream: Stream,
    y: int,
    x: int,
    place: int,
    settings: Settings,
) -> Step:
    if row.flat[x] > 4 * FLAT_MARGIN:
        return Step(float32(0), int64(row.flat[x]) - FLAT_MARGIN, 0, int64(strip.nearest[y, x]))
    costs = _literal_costs(strip, book, row, y, x)
    least = simd.smallest(costs)
    lane = simd.lowest_bit(simd.bits(costs <= least) | 1 << 15)
    literal = int64(book.neighbor_indices[strip.nearest[y, x], lane])
    best = Step(least + _saved(row, x, 1), 1, 0, literal)
    if not settings.may_copy:
        return best

    hint, earlier = int64(row.hints[x]), int64(stream.chain[place])
    # In turn: the planned step, more of the last colour, a run of the literal, and repeats.
    for turn in range(3 + settings.chain_depth):
        distance, color = 0, literal
        if turn == 0:
            if hint in (LITERAL, literal):
                continue
            distance, color = book.reaches[(hint >> 8) - 1] - (hint & 255) if hint >> 8 else 0, hint
        elif turn == 1:
            distance = 1
        elif turn == 2:
            if hint == LITERAL or hint >> 8:  # The plan has weighed the runs that start here.
                continue
        else:
            distance, earlier = place - earlier, int64(stream.chain[earlier])
            if distance > WINDOW or best.length >= LONGEST_COPY:
                break
        if turn and distance:  # A copy seldom wins if its first error costs more than a literal.
            first = _cost(strip, row, x, _color_at(stream.shown, place - distance))
            if not first <= least:
                continue
        best = _try_one(strip, book, row, stream, x, place, distance, color, best)
    for group in range(settings.planned_reaches, len(book.reaches)):
        best = _try_reach(strip, book, row, stream, x, place, group, best)
    return best


@helper
def _put(book: Codebook, stream: Stream, place: int, index: int) -> None:
    stream.indices[uint32(place)] = index
    for axis in range(4):
        stream.shown[axis, uint32(place)] = book.colors[axis, uint32(index)]


@kernel
def choose_indices(
    strip: Strip, book: Codebook, row: Row, stream: Stream, settings: Settings
) -> None:
    """Fill `strip.indices`."""
    height, width = strip.indices.shape
    for y in range(height):
        start = WINDOW + LANES + y * (width + 1) + 1
        aim_row(strip, book, row, y, settings)
        _measure_flats(strip, row, y)
        if settings.may_copy:
            _plan_row(strip, book, row, stream, y, start, settings)
        if settings.chain_depth:
            _link_row(strip, stream, y, start)
        x = 0
        while x < width:
            _, length, distance, index = _best_step(
                strip, book, row, stream, y, x, start + x, settings
            )
            for at in range(x, x + length):
                if distance:
                    index = int64(stream.indices[uint32(start + at - distance)])
                _put(book, stream, start + at, index)
                strip.indices[y, uint32(at)] = index
            x += length
            if settings.across and x < width and not strip.pinned[y, x]:
                carry_across(strip, book, row, y, x, index, settings)
        carry_down(row, stream, start, width, settings)
