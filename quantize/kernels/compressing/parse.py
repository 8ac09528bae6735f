"""Choose palette indices for error and deflated size together.

Deflate spends bits on literals and on copies of earlier bytes. A copy that shows nearly the right
colours is often far cheaper than the right literals, so each row is parsed for the least
`bits + error`, where error is already measured in bits. A backward pass finds the cost of
finishing the row from each pixel, using runs and the rows above. A forward pass then takes the
best step at each point, and can also try copies that depend on the steps before it. `plan` has the
backward pass, and `dither` the measure of error.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.dither import (
    Color,
    Trail,
    aim_row,
    carry_down,
    color_at,
    colors_from,
    cost_at,
    costs_along,
    settle,
)
from quantize.kernels.compressing.plan import FLAT_MARGIN, LITERAL, measure_flats, plan_row
from quantize.kernels.compressing.strip import (
    LONGEST_COPY,
    SHORTEST_COPY,
    WINDOW,
    Codebook,
    Row,
    Settings,
    Stream,
    Strip,
)
from quantize.kernels.jit.loader import float32, helper, int64, kernel, uint32, uint64
from quantize.kernels.simd import LANES

HASHED_PIXELS, HASH_BITS = 6, 14
# A copy is given up once it is behind the best step by the price of starting another.
PATIENCE = np.float32(16)


class Position(NamedTuple):
    """How far the forward pass has come."""

    x: int
    place: int  # in the stream
    trail: Trail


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
    here: Position,
    distance: int,
    color: int,
    best: Step,
    settings: Settings,
) -> Step:
    """The better of `best` and the best length of one copy, or of one run."""
    (x, place, trail), cost, length = here, best.cost, 0
    if distance:
        planes, first, period, lead = stream.shown, place - distance, distance, 0
        price = book.distance_bits[uint32(distance)]
    else:
        planes, first, period, lead = book.colors, color, 1, 1
        price = book.distance_bits[1] + book.literal_bits[uint32(color)]
    # Each lane is one length. Those that deflate or the row do not allow are priced at infinity.
    for done in range(0, min(LONGEST_COPY, strip.indices.shape[1] - x), LANES):
        source = _repeating(planes, first, period, done, row.pattern)
        costs, trail = costs_along(strip, row, x + done, source, trail, settings)
        spent = simd.running_total(costs) + price
        saved = simd.convert(simd.load(row.to_go, x + done + 1) - row.to_go[uint32(x)], planes)
        totals = spent + simd.load(book.length_bits, done + 1 - lead) + saved
        if simd.bits(totals <= cost):
            cost = simd.smallest(simd.minimum(totals, cost))
            length = done + 1 + simd.lowest_bit(simd.bits(totals == cost))
        if not simd.bits(totals <= cost + PATIENCE) >> LANES - 1:
            break
        price = simd.last(spent)
    return Step(cost, length, distance, color) if length else best


@helper
def _repeating(planes: Array, first: int, period: int, done: int, pattern: Array) -> Color:
    """The next colours of a copy. One that overtakes its source repeats itself."""
    if period == 1:
        a, b, c, fade = color_at(planes, first)
        zero = simd.splat(0, planes)
        return zero + a, zero + b, zero + c, zero + fade
    if done + LANES <= period:
        return colors_from(planes, first + done)
    phase = uint32(done) % uint32(period)
    for lane in range(LANES):
        for axis in range(4):
            pattern[axis, lane] = planes[axis, uint32(first + phase)]
        phase = uint32(0 if phase + 1 == period else phase + 1)
    return colors_from(pattern, 0)


@helper
def _saved(row: Row, x: int, count: int) -> float:
    return float32(row.to_go[uint32(x + count)] - row.to_go[uint32(x)])


@helper
def _try_reach(
    strip: Strip,
    book: Codebook,
    row: Row,
    stream: Stream,
    here: Position,
    group: int,
    best: Step,
    settings: Settings,
) -> Step:
    """The better of `best` and the best copy from a whole set of distances."""
    x, place, (a, b, c, alpha, streak) = here
    zero = simd.splat(0, row.aims)
    trail: Trail = zero + a, zero + b, zero + c, zero + alpha, zero + streak
    reach, spent = book.reaches[group], simd.load(book.reach_bits, group * LANES)
    for count in range(1, min(LONGEST_COPY, strip.indices.shape[1] - x) + 1):
        source = colors_from(stream.shown, place - reach + count - 1)
        cost, trail = cost_at(strip, row, x + count - 1, source, trail, settings)
        spent = spent + cost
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
    nearest, chain = strip.nearest[y], stream.chain[start - HASHED_PIXELS + 1 :]
    for x in range(len(nearest)):
        pixels = (pixels << uint64(8) | uint64(nearest[x])) & kept
        is_run = pixels >> uint64(8) == pixels & kept >> uint64(8)
        if x >= HASHED_PIXELS - 1 and not is_run:
            # The hash's upper half is kept with the place, so that chance collisions are not tried.
            hashed = pixels * uint64(0x1E3779B97F4A7C15) >> uint64(32)
            slot = uint32(hashed >> uint64(32 - HASH_BITS))
            head, place = stream.heads[slot], uint64(start + x - HASHED_PIXELS + 1)
            chain[x] = uint32(head) * (head >> uint64(32) == hashed)
            stream.heads[slot] = hashed << uint64(32) | place


@helper
def _best_step(
    strip: Strip,
    book: Codebook,
    row: Row,
    stream: Stream,
    y: int,
    here: Position,
    settings: Settings,
) -> Step:
    x, place, trail = here
    if row.flat[x] > 4 * FLAT_MARGIN:
        return Step(float32(0), int64(row.flat[x]) - FLAT_MARGIN, 0, int64(strip.nearest[y, x]))
    near = book.neighbors[strip.nearest[y, uint32(x)]]
    costs, _ = cost_at(strip, row, x, colors_from(near, 0), trail, settings)
    costs = costs + simd.load(near, 4 * LANES)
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
            first = color_at(stream.shown, place - distance)
            if not cost_at(strip, row, x, first, trail, settings)[0] <= least:
                continue
        best = _try_one(strip, book, row, stream, here, distance, color, best, settings)
    for group in range(settings.planned_reaches, len(book.reaches)):
        best = _try_reach(strip, book, row, stream, here, group, best, settings)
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
    """Fill `strip.indices`, and add to `strip.residuals`."""
    height, width = strip.indices.shape
    for y in range(height):
        start = WINDOW + LANES + y * (width + 1) + 1
        aim_row(strip, book, row, y, settings)
        measure_flats(strip, row, y)
        if settings.may_copy:
            plan_row(strip, book, row, stream, y, start, settings)
        if settings.chain_depth:
            _link_row(strip, stream, y, start)
        x, zero = 0, float32(0)
        trail: Trail = zero, zero, zero, zero, zero
        while x < width:
            here = Position(x, start + x, trail)
            _, length, distance, index = _best_step(strip, book, row, stream, y, here, settings)
            for at in range(x, x + length):
                if distance:
                    index = int64(stream.indices[uint32(start + at - distance)])
                trail = settle(strip, book, row, at, index, trail, settings)
                _put(book, stream, start + at, index)
            x += length
        for x in range(width):
            strip.indices[y, x] = stream.indices[uint32(start + x)]
        carry_down(strip, row, settings)
