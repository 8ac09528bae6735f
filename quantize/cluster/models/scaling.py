"""Put columns of different units on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.validate import checked_points
from quantize.errors import InputError, OptionError, require_choice
from quantize.support.choices import SCALINGS
from quantize.support.phrases import phrase

# Ranks are exact up to this many distinct values in a column, and interpolated beyond.
MOST_KNOTS = 4000
DESCRIPTIONS = {
    "none": phrase("unscaled"),
    "standard": phrase("each standardised"),
    "range": phrase("each scaled to 0..1"),
    "rank": phrase("as percentile ranks"),
    "normal": phrase("as Tukey's normal scores"),
    "log": phrase("as logarithms"),
}


@dataclass(frozen=True, eq=False)
class Scaling:
    """(value - offset) / spread; for log, log(value - offset); for ranks, a curve by column."""

    kind: str
    offsets: Array
    spreads: Array
    curves: list[Array] = field(default_factory=list)  # (2, knots): values and their scores

    @classmethod
    def fitted(cls, kind: str, rows: Array, names: Sequence[str]) -> "Scaling":
        require_choice("scale", kind, SCALINGS)
        offsets, spreads = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
        if kind == "standard":
            offsets, spreads = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)
            # A constant column has a spread of rounding errors, which must not be blown up.
            spreads[spreads <= 1e-13 * np.abs(offsets)] = 0
        elif kind == "range":
            offsets = rows.min(axis=0).astype(float)
            spreads = rows.max(axis=0) - offsets
        elif kind == "log":
            lows = rows.min(axis=0)
            for column in np.flatnonzero(lows < 0)[:1]:
                raise InputError(f"{names[column]} has negative values, which have no logarithm")
            offsets = np.where(lows > 0, 0.0, -1.0)
        curves = (
            [_rank_curve(column, kind) for column in rows.T] if kind in ("rank", "normal") else []
        )
        return cls(kind, offsets, np.where(spreads > 0, spreads, 1), curves)

    def describe(self) -> str:
        return DESCRIPTIONS[self.kind]

    def starting_centers(self, init: ArrayLike, columns: str) -> Array:
        """Centres that were given in the columns' own units, scaled."""
        start = checked_points(init, "init")
        if start.shape[1] != len(self.offsets):
            raise OptionError(f"each starting centre needs a number for each of {columns}")
        return self.apply(start)

    def apply(self, rows: Array) -> Array:
        if self.curves:
            return np.column_stack(
                [np.interp(c, *curve) for c, curve in zip(rows.T, self.curves, strict=True)]
            )
        shifted = rows - self.offsets
        if self.kind != "log":
            return np.divide(shifted, self.spreads, out=shifted)
        return logarithm(shifted)


def logarithm(values: Array) -> Array:
    """In place."""
    if (values <= 0).any():
        raise InputError("a value is too small for the logarithm that the model was fitted with")
    return np.log(values, out=values)


def _rank_curve(column: Array, kind: str) -> Array:
    values, counts = np.unique(column, return_counts=True)
    ranks = counts.cumsum() - (counts - 1) / 2  # Ties share their mean rank.
    # Knots lie closest at the ends, where normal scores bend most.
    places = (1 - np.cos(np.linspace(0, np.pi, MOST_KNOTS))) / 2 * (len(values) - 1)
    kept = np.unique(places.round().astype(int)) if len(values) > MOST_KNOTS else slice(None)
    if kind == "rank":
        return np.array([values[kept], ranks[kept] / len(column)])
    from statistics import NormalDist

    tukey = (ranks[kept] - 1 / 3) / (len(column) + 1 / 3)
    return np.array([values[kept], [NormalDist().inv_cdf(share) for share in tukey]])
