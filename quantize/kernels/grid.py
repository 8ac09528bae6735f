"""Neighbourhood operations on planes of pixels. Label 0 means no data."""

from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float32, helper, int64, kernel, uint32
from quantize.kernels.simd import LANES


@kernel
def smooth_along(
    planes: Array, valid: Array, taps: Array, step: int, edge: float, weights: Array, out: Array
) -> None:
    """Average each pixel with those `step` places apart that are valid and alike.

    Planes are flat, with enough padding at both ends. A neighbour's weight is its tap, fading to
    nothing as its squared distance nears `edge`. `weights` is scratch: lanes for each tap.
    """
    size, radius = planes.shape[1], len(taps) // 2
    for at in range(radius * step, size - radius * step - LANES + 1, LANES):
        total = simd.splat(1e-30, planes)
        for tap in range(len(taps)):
            other, distance = at + (tap - radius) * step, simd.splat(0, planes)
            for plane in range(len(planes)):
                gap = simd.load(planes, plane * size + other) - simd.load(planes, plane * size + at)
                distance = distance + gap * gap
            likeness = simd.maximum(1 - distance * float32(1 / edge), 0)
            weight = likeness * likeness * taps[tap] * simd.convert(simd.load(valid, other), planes)
            simd.store(weights, tap * LANES, weight)
            total = total + weight
        for plane in range(len(planes)):
            summed = simd.splat(0, planes)
            for tap in range(len(taps)):
                values = simd.load(planes, plane * size + at + (tap - radius) * step)
                summed = summed + values * simd.load(weights, tap * LANES)
            simd.store(out, plane * size + at, summed / total)


@kernel
def vote_in_squares(padded: Array, side: int, votes: Array, out: Array) -> None:
    """Give each pixel the commonest label around it: its own on a tie, or else the lowest."""
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            own, agreeing = padded[y + side // 2, x + side // 2], 0
            for down in range(side):
                line = padded[y + down, x:]
                for across in range(side):
                    agreeing += line[across] == own
            best, most = own, agreeing
            if own and 2 * agreeing < side * side:
                for down in range(side):
                    line = padded[y + down, x:]
                    for across in range(side):
                        votes[line[across]] += 1
                for down in range(side):
                    line = padded[y + down, x:]
                    for across in range(side):
                        label, count = line[across], int64(votes[line[across]])
                        wins = count > most or (count == most and best != own and label < best)
                        best, most = (label, count) if label and wins else (best, most)
                        votes[label] = 0
            out[y, x] = best


OPEN, SETTLED, GATHERED = range(3)


class Sieve(NamedTuple):
    """Rows of labels, flat, with a column of zeros after each row and a row before and after."""

    labels: Array
    states: Array  # uint8
    members: Array  # int64: room for the smallest allowed region, and four more
    votes: Array  # by label, all zero


@helper
def _grow(sieve: Sieve, width: int, count: int) -> int:
    """Gather the rest of the members' region; the count is negative if it is large enough."""
    labels, states, members, _ = sieve
    label, done = labels[members[0]], 0
    while done < count < len(members) - 4:
        place, done = members[done], done + 1
        for neighbor in (place - width, place - 1, place + 1, place + width):
            if labels[uint32(neighbor)] == label:
                if states[uint32(neighbor)] == SETTLED:
                    return -count
                if states[uint32(neighbor)] == OPEN:
                    states[uint32(neighbor)], members[count], count = GATHERED, neighbor, count + 1
    return count if count < len(members) - 4 else -count


@helper
def _longest_border(sieve: Sieve, width: int, count: int) -> int:
    """The label that the members touch most, the lowest on a tie; 0 if they touch none."""
    labels, _, members, votes = sieve
    own, best, most = labels[members[0]], 0, 0
    for tally in (1, 0):
        for place in members[:count]:
            for neighbor in (place - width, place - 1, place + 1, place + width):
                label = int64(labels[uint32(neighbor)])
                if label and label != own:
                    votes[label] = (votes[label] + 1) * tally
                    if votes[label] > most or (votes[label] == most and label < best):
                        best, most = label, int64(votes[label])
    return best


@kernel
def absorb_small_regions(sieve: Sieve, width: int, start: int, stop: int) -> None:
    """In reading order, give each small region the label it borders most, until it is large."""
    labels, states, members, _ = sieve
    for place in range(start, stop):
        if labels[place] and states[place] == OPEN:
            states[place], members[0] = GATHERED, place
            count = _grow(sieve, width, 1)
            while count > 0:
                label = _longest_border(sieve, width, count)
                if not label:
                    break
                for member in members[:count]:
                    labels[member] = label
                count = _grow(sieve, width, count)
            for member in members[: abs(count)]:
                states[member] = SETTLED
