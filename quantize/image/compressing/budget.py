"""Search for the best picture that fits a size."""

import math
from collections.abc import Callable
from functools import partial

from quantize.errors import InputError
from quantize.image.compressing.effort import LOWEST_QUALITY
from quantize.image.compressing.pack import Compressed
from quantize.support.units import counted, format_bytes

GOOD_ENOUGH, REQUIRED = 0.96, 0.9
MOST_STEPS = 12
# How far the price of a bit may move to reach a size between two palettes.
MOST_DOUBLINGS = 16
Attempt = Callable[[float, float], Compressed]
Trial = tuple[float, Compressed]


def best_within(budget: int, highest: float, attempt: Attempt) -> Compressed:
    """`attempt(quality, price)` compresses at a quality, with bits `price` times as dear."""
    top = attempt(highest, 1)
    if len(top.content) <= budget:
        return top
    bottom = attempt(LOWEST_QUALITY, 1)
    if len(bottom.content) > budget:
        raise InputError(
            f"it cannot fit in {format_bytes(budget)}: even with "
            f"{counted(len(bottom.palette), 'colour')} it takes "
            f"{format_bytes(len(bottom.content))}; "
            + ("use fewer colours" if len(bottom.palette) > 2 else "make the picture smaller first")
        )
    ends = (LOWEST_QUALITY, bottom), (highest, top)
    best, fits, exceeds = _search(lambda quality: attempt(quality, 1), budget, *ends)
    # One colour more can be a long step: squeeze the larger palette, or spend on the smaller.
    for (quality, plain), doublings in ((exceeds, -MOST_DOUBLINGS), (fits, MOST_DOUBLINGS)):
        if len(best.content) >= REQUIRED * budget:
            break
        priced = partial(_with_cheaper_bits, attempt, quality)
        low, high = sorted([(0, plain), (doublings, priced(doublings))], key=lambda e: _size(e[1]))
        if _size(high[1]) <= budget:
            best = max(best, high[1], key=_size)
        elif _size(low[1]) <= budget:
            best = max(best, _search(priced, budget, low, high)[0], key=_size)
    return best


def _with_cheaper_bits(attempt: Attempt, quality: float, doublings: float) -> Compressed:
    return attempt(quality, 2.0**-doublings)


def _size(result: Compressed) -> int:
    return len(result.content)


def _search(
    attempt: Callable[[float], Compressed], budget: int, fits: Trial, exceeds: Trial
) -> tuple[Compressed, Trial, Trial]:
    """Narrow two settings around the budget; return the fullest fit, and the two settings."""
    best, is_level = fits[1], False
    for _ in range(MOST_STEPS):
        if _size(best) >= GOOD_ENOUGH * budget:
            break
        low, high = (math.log(_size(end[1])) for end in (fits, exceeds))
        # Size grows about exponentially; staying off the ends bounds the steps where it does not.
        share = min(0.85, max(0.15, (math.log(0.985 * budget) - low) / (high - low)))
        # With few colours it moves in steps, and halving finds those sooner.
        setting = fits[0] + (0.5 if is_level else share) * (exceeds[0] - fits[0])
        result = attempt(setting)
        is_level = is_level or _size(result) in (_size(fits[1]), _size(exceeds[1]))
        if _size(result) > budget:
            exceeds = setting, result
        else:
            fits = (setting, result)
            best = max(best, result, key=_size)
    return best, fits, exceeds
