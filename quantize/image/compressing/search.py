"""Find the price of a bit at which a picture reaches a quality, or fits a size.

A step doubles the price: the search accepts twice the error to save a bit. Step 0 is the default.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from quantize.errors import InputError
from quantize.image.compressing.painter import COARSEST_STEP, Draft
from quantize.image.compressing.result import Compressed
from quantize.support.limits import DEFAULT_QUALITY
from quantize.support.units import counted, format_bytes

Result = TypeVar("Result")

FINEST_STEP = -2  # at a quality of 100
# A search ends within this many points above a quality, or this share below a size.
QUALITY_SLACK, SIZE_SLACK = 1.5, 0.04
# Roughly what one step does to the logarithms of the quality lost and of the size.
LOSS_PER_STEP, SIZE_PER_STEP = 0.2, -0.3
MOST_TRIALS, NARROWEST = 14, 0.02


class Trial(NamedTuple):
    step: float
    excess: float  # over the limit, in units of the slack: from -1 to 0 is near enough


def for_quality(paint: Callable[[float], Draft], quality: float) -> Draft:
    """The cheapest draft of this quality, or the default one if that does not reach it."""
    if quality >= DEFAULT_QUALITY:
        return paint(FINEST_STEP * (quality - DEFAULT_QUALITY) / (100 - DEFAULT_QUALITY))
    first = paint(0)
    if first.quality <= quality:
        return first
    limit = 101 - quality
    slack = math.log(limit / (limit - QUALITY_SLACK))

    def excess(draft: Draft) -> float:
        return math.log((101 - draft.quality) / limit) / slack

    return _search(paint, excess, 0, first, LOSS_PER_STEP / slack)


def for_size(
    make: Callable[[float], Compressed], step: float, first: Compressed, budget: int
) -> Compressed:
    """The best file that fits, going on from the `first`, which was made at `step`."""

    def excess(result: Compressed) -> float:
        return math.log(len(result.content) / budget) / SIZE_SLACK

    if len(first.content) <= budget:
        return first
    best = _search(make, excess, step, first, SIZE_PER_STEP / SIZE_SLACK)
    if len(best.content) > budget:
        raise InputError(
            f"it cannot fit in {format_bytes(budget)}: even with "
            f"{counted(len(best.palette), 'colour')} it takes {format_bytes(len(best.content))}; "
            + ("use fewer colours" if len(best.palette) > 2 else "make the picture smaller first")
        )
    return best


def _search(
    attempt: Callable[[float], Result],
    excess_of: Callable[[Result], float],
    step: float,
    first: Result,
    slope: float,
) -> Result:
    """The result that is nearest its limit without passing it; the last, if all of them do."""
    best = first
    low, high = Trial(step, excess_of(first)), None  # on the first one's side, and on the other
    for number in range(MOST_TRIALS):
        if -1 <= excess_of(best) <= 0:
            break
        if high is None and low.step < COARSEST_STEP:
            # Strides grow, since a picture that fits its palette does not change at first.
            stride = max(0.25 * 2**number, (-0.5 - low.excess) / slope * (1 + number / 2))
            step = min(COARSEST_STEP, low.step + stride)
        elif high and high.step - low.step > NARROWEST:
            # Staying off the ends bounds the trials where the curve bends or jumps.
            share = min(0.85, max(0.15, (-0.5 - low.excess) / (high.excess - low.excess)))
            step = low.step + share * (high.step - low.step)
        else:
            break
        result = attempt(step := round(step, 3))
        trial = Trial(step, excess_of(result))
        low, high = (trial, high) if (trial.excess > 0) == (low.excess > 0) else (low, trial)
        if excess_of(best) > 0 or excess_of(best) < trial.excess <= 0:
            best = result
    return best
