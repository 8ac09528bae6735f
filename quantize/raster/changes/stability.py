"""Which ground has stayed as it was, even if most of the scene has not.

The largest group of pixels that agree need not be the stable one: a flood is very consistent. But
only stable ground keeps its pattern, so the patches whose pattern persists are asked first.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.scaling import Scaling
from quantize.raster.changes.matching import matched_scaling
from quantize.support.phrases import phrase

# These constants were tuned on the real and synthetic data of docs/change.md.
WITNESS_SHARE, FEWEST_WITNESSES = 0.08, 20
# Squared gaps between the dates, in medians of the witnesses' own. A far gap is also at least so
# many squared deviations of the scene.
NEAR_GAP, FAR_GAP, LEAST_FAR_GAP = 6, 12, 0.1
# The methods withstand a smaller change by themselves.
LARGE_SHARE = 0.3
# Changed ground keeps less than this share of the pattern that stable ground keeps.
LOST_PATTERN = 0.5
# Dates that correlate less than this where they are most alike have nothing in common.
LEAST_CORRELATION = 0.4


class Stability(NamedTuple):
    stable: Array | None = None  # which patches to fit on; None if most of the scene is stable
    doubt: str | None = None  # why the data cannot tell which part changed


def find_stable(patches: Array, count: int) -> Stability:
    """From (patches, pixels, bands), in which the first `count` bands are the first date's."""
    if len(patches) < 2 * FEWEST_WITNESSES:
        return Stability()
    patches = _comparable(patches, count)
    means = patches.mean(axis=1)
    persistence = _correlations(patches - means[:, None])
    wanted = max(FEWEST_WITNESSES, round(WITNESS_SHARE * len(patches)))
    witnesses = persistence.argsort(kind="stable")[-wanted:]
    scaling = matched_scaling(patches[witnesses].reshape(-1, patches.shape[2]))
    gaps = np.square(np.subtract(*np.hsplit(scaling.apply(means), 2))).mean(axis=1)
    noise = np.median(gaps[witnesses])
    are_near, are_far = gaps <= NEAR_GAP * noise, gaps > max(FAR_GAP * noise, LEAST_FAR_GAP)
    alike = means[witnesses][are_near[witnesses]]
    [agreement] = _correlations((alike - alike.mean(axis=0))[None])
    if noise > 0 and abs(agreement) < LEAST_CORRELATION:
        return Stability(
            doubt=phrase(
                "The data cannot tell which part changed: no part has the same pattern at both "
                "dates. Either all of it changed, or it has no features. Do not rely on this map."
            )
        )
    if (share := are_far.mean()) < LARGE_SHARE:
        return Stability()
    least = LOST_PATTERN * np.median(persistence[are_near])
    if np.median(persistence[are_far]) < least:
        return Stability(are_near & (persistence >= least))
    return Stability(
        doubt=phrase(
            "The data cannot tell which part changed: {share:.0%} of the scene differs from the "
            "rest, but keeps its pattern as well as the rest does. Do not rely on this map.",
            share=share,
        )
    )


def _comparable(patches: Array, count: int) -> Array:
    """Standardised, and as each date's brightness if the bands do not go in pairs."""
    rows = patches.reshape(-1, patches.shape[2])
    patches = Scaling.fitted("standard", rows, ()).apply(rows).reshape(patches.shape)
    if 2 * count == rows.shape[1]:
        return patches
    return np.dstack([date.mean(axis=2) for date in np.split(patches, [count], axis=2)])


def _correlations(steps: Array) -> Array:
    """Between the dates in each group, from (groups, members, bands) less their groups' means."""
    before, after = steps[:, :, : steps.shape[2] // 2], steps[:, :, steps.shape[2] // 2 :]
    pairs = (before, after), (before, before), (after, after)
    shared, first, second = (np.einsum("gmb,gmb->g", *pair) for pair in pairs)
    return np.asarray(shared / np.maximum(np.sqrt(first * second), 1e-12))
