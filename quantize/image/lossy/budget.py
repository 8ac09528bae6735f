"""Search for the best picture that fits a size."""

import math
from collections.abc import Callable

from quantize.errors import InputError
from quantize.image.lossy.effort import LOWEST_QUALITY
from quantize.image.pack import Compressed
from quantize.units import format_bytes

GOOD_ENOUGH, REQUIRED = 0.96, 0.9
MOST_STEPS = 10
# Between two palette sizes, the larger palette is squeezed with up to this much dearer bits.
MOST_DOUBLINGS = 16


def best_within(
    budget: int, highest: float, attempt: Callable[[float, float], Compressed]
) -> Compressed:
    """`attempt(quality, price)` compresses at a quality, with bits `price` times as dear."""
    top = attempt(highest, 1)
    if len(top.content) <= budget:
        return top
    bottom = attempt(LOWEST_QUALITY, 1)
    if len(bottom.content) > budget:
        raise InputError(
            f"it cannot fit in {format_bytes(budget)}: even with two colours it takes "
            f"{format_bytes(len(bottom.content))}; make the picture smaller first"
        )
    ends = (LOWEST_QUALITY, bottom), (highest, top)
    best, too_high, too_large = _search(lambda quality: attempt(quality, 1), budget, *ends)
    if len(best.content) < REQUIRED * budget:
        squeezed = attempt(too_high, 2.0**MOST_DOUBLINGS)
        if len(squeezed.content) <= budget:
            ends = (-MOST_DOUBLINGS, squeezed), (0, too_large)
            other = _search(lambda step: attempt(too_high, 2**-step), budget, *ends)[0]
            best = max(best, other, key=lambda result: len(result.content))
    return best


def _search(
    attempt: Callable[[float], Compressed],
    budget: int,
    fits: tuple[float, Compressed],
    exceeds: tuple[float, Compressed],
) -> tuple[Compressed, float, Compressed]:
    """Narrow two settings around the budget; return the fullest fit and the nearest excess."""
    best = fits[1]
    for _ in range(MOST_STEPS):
        if len(best.content) >= GOOD_ENOUGH * budget:
            break
        low, high = (math.log(len(end[1].content)) for end in (fits, exceeds))
        # Size grows about exponentially; staying off the ends bounds the steps where it does not.
        share = min(0.85, max(0.15, (math.log(0.985 * budget) - low) / (high - low)))
        setting = fits[0] + share * (exceeds[0] - fits[0])
        result = attempt(setting)
        if len(result.content) > budget:
            exceeds = setting, result
        else:
            fits, best = (setting, result), max(best, result, key=lambda r: len(r.content))
    return best, *exceeds
