"""Fit an animation's delays to a format's clock, so that it plays as long as before."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

# Browsers show a frame for 100 ms if it asks for 10 or less.
IGNORED_DELAY, STAND_IN_DELAY = 10, 100


def as_played(delay: float) -> float:
    return STAND_IN_DELAY if delay <= IGNORED_DELAY else delay


def rounded_delays(delays: Sequence[float], tick: int) -> dict[int, int]:
    """The frames to write, by number, each with a delay in milliseconds that browsers honour.

    The times at which frames end are rounded, so errors do not add up. Where frames come faster
    than the format can play them, some are left out; the last is not, since it may stay on screen.
    """
    shortest = (IGNORED_DELAY // tick + 1) * tick
    *ends, total = (round(end / tick) * tick for end in accumulate(map(as_played, delays)))
    kept, shown = {}, 0
    for number, end in enumerate(ends):
        if end - shown >= shortest and total - end >= shortest:
            kept[number] = shown = end
    kept[len(ends)] = max(total, shortest)
    return dict(
        zip(kept, (end - start for start, end in pairwise([0, *kept.values()])), strict=True)
    )
