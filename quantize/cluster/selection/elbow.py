"""Where the curve of error against k stops falling steeply."""

from collections.abc import Sequence

import numpy as np

# A fall of less than this share of the mean one may be the luck of a start. On tables of known
# groups and on made-up ones, 0 let such luck decide, and from 0.3 on some elbows came too early.
CHANCE_FALL = 0.1


def elbow_of(ks: Sequence[int], errors: Sequence[float]) -> int | None:
    """The k at which the error's fall most exceeds every later fall; None if none does.

    Falls are relative, for each added cluster. So the first steps, which are large whatever the
    data, count no more than the others, and the answer hardly depends on where `ks` ends.
    Errors of zero are left out.
    """
    counts, positive = np.compress(np.greater(errors, 0), [ks, errors], axis=1)
    falls = -np.diff(np.log(positive)) / np.diff(counts)
    if len(falls) < 2 or falls.mean() <= 0:
        return None
    later = np.maximum.accumulate(falls[:0:-1].clip(0))[::-1]
    bends = falls[:-1] / (later + CHANCE_FALL * falls.mean())
    return int(counts[1 + bends.argmax()]) if bends.max() > 1 else None
