"""Keep a value that is clipped at one date from counting as change.

A saturated pixel is only known to be at least as bright as the limit. If the other date puts it
beyond the limit, the two agree, so it is given the value that the other date predicts.
"""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.scaling import Scaling
from quantize.raster.changes.matching import FEW_LEVELS, FITTED_PIXELS, matched_scaling
from quantize.raster.pixels.sampling import thinned

# A band is clipped at its lowest or highest value if this share of the pixels have that value, and
# this many times as many as have the next. In an unclipped band, counts fall towards the ends.
LEAST_SHARE, PILE_UP = 0.001, 3
# The dates are matched on the unclipped pixels, if they are at least this share.
LEAST_UNCLIPPED = 0.1


@dataclass(frozen=True, eq=False)
class Clipping:
    """The limits of the clipped bands, among the first date's followed by the second's."""

    floors: dict[int, float]
    ceilings: dict[int, float]
    scaling: Scaling  # makes the stored values of both dates agree

    @classmethod
    def found_in(cls, raw: Array, with_floors: bool) -> "Clipping | None":
        """From rows of stored values. None if nothing is clipped."""
        raw = np.asfortranarray(thinned(raw, FITTED_PIXELS))
        floors = _piled_up(raw, raw.min(axis=0)) if with_floors else {}
        ceilings = _piled_up(raw, raw.max(axis=0))
        if not (limits := [*floors.items(), *ceilings.items()]):
            return None
        unclipped = raw[np.all([raw[:, band] != limit for band, limit in limits], axis=0)]
        if len(unclipped) < LEAST_UNCLIPPED * len(raw):
            return None
        return cls(floors, ceilings, matched_scaling(unclipped.astype(float)))

    def undone(self, raw: Array) -> Array:
        """Stored values, with a band along the first axis, carried on beyond their limits."""
        out = raw.astype(np.result_type(raw, np.float32))
        offsets, spreads = self.scaling.offsets, self.scaling.spreads
        for limits, further in ((self.floors, np.fmin), (self.ceilings, np.fmax)):
            for band, limit in limits.items():
                other, at_limit = (band + len(raw) // 2) % len(raw), raw[band] == limit
                scores = (raw[other][at_limit] - offsets[other]) / spreads[other]
                predicted = scores * spreads[band] + offsets[band]
                # Whole numbers stay whole, since the step between levels measures their rounding.
                is_whole = limit % 1 == 0 and spreads[band] > 1
                out[band][at_limit] = further(predicted.round() if is_whole else predicted, limit)
        return out


def _piled_up(raw: Array, ends: Array) -> dict[int, float]:
    limits = {}
    for band in np.flatnonzero((raw == ends).sum(axis=0) > max(PILE_UP, LEAST_SHARE * len(raw))):
        levels, counts = np.unique(raw[:, band], return_counts=True)
        counts = counts if levels[0] == ends[band] else counts[::-1]
        if len(levels) > FEW_LEVELS and counts[0] > PILE_UP * counts[1]:
            limits[int(band)] = float(ends[band])
    return limits
