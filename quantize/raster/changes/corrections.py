"""Take out what differs between two dates but is no change: a small shift, and uneven haze.

Both are fitted to sampled patches of stored values (patches, pixels, bands), in which each date
has half of the bands. Either is used only if it explains much of the difference.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quantize._typing import Array
from quantize.kernels.bands import weigh_patches
from quantize.raster.changes.matching import matched_scaling
from quantize.raster.geometry.grid import Window
from quantize.raster.pixels.sampling import PATCH_SIDE
from quantize.support.phrases import phrase

# These constants were tuned on the real and synthetic data of docs/change.md.
REACH = 2
SIDE = 2 * REACH + 1
# A shift shows at edges, so it is fitted to this share of the patches, those with most contrast.
EDGE_SHARE = 0.3
MOST_LEFT = 0.6  # of the typical squared difference, for a correction to be worth making
# Haze that varies by more deviations of the scene than this is more likely a change of one side.
MOST_HAZE = 0.5
ROUNDS, FEWEST_PATCHES = 3, 60


@dataclass(frozen=True, eq=False)
class Shift:
    """A small filter that resamples one date as the other was sampled: moved, and as blurred."""

    date: int
    weights: Array  # (SIDE, SIDE), which add up to 1

    @classmethod
    def found_in(cls, patches: Array) -> "Shift | None":
        if len(patches) < FEWEST_PATCHES:
            return None
        scaled = _matched(patches)
        # Contrast that both dates have is no change.
        contrast = np.minimum(*(date.var(axis=1).sum(axis=1) for date in np.split(scaled, 2, 2)))
        edges = scaled[contrast.argsort(kind="stable")[-round(EDGE_SHARE * len(patches)) :]]
        dates = np.split(edges.reshape(len(edges), PATCH_SIDE, PATCH_SIDE, -1), 2, axis=3)
        fits = [_filter_between(dates[date], dates[1 - date]) for date in (0, 1)]
        date = int(fits[1].error < fits[0].error)
        weights, error, unmoved_error = fits[date]
        return cls(date, weights) if error < MOST_LEFT * unmoved_error else None

    @property
    def length(self) -> float:
        steps = np.indices(self.weights.shape) - REACH
        return float(np.hypot(*(steps * self.weights).sum(axis=(1, 2))))

    def describe(self) -> str:
        return phrase(
            "The dates lie {length:.1f} pixels apart, which is allowed for.", length=self.length
        )

    def undo(self, raw: Array, valid: Array) -> None:
        """In place, on the float planes of both dates."""
        for plane in np.split(raw, 2)[self.date]:
            padded = np.pad(np.where(valid, plane, np.nan), REACH, mode="edge")
            plane[:] = 0
            weigh_patches(padded, self.weights.astype(raw.dtype), plane)


@dataclass(frozen=True, eq=False)
class Haze:
    """What the second date gains in each band, for each row and column from a place."""

    slopes: Array  # (bands, 2)
    origin: Array

    @classmethod
    def found_in(cls, patches: Array, places: Array) -> "Haze | None":
        """`places` are the rows and columns of the patches."""
        if len(patches) < FEWEST_PATCHES:
            return None
        before, after = np.hsplit(patches.mean(axis=1), 2)
        origin, spreads = places.mean(axis=0), np.maximum(after.std(axis=0), 1e-30)
        steps = np.broadcast_to(places - origin, (before.shape[1], *places.shape))
        terms = np.dstack([np.ones(before.T.shape), (before - before.mean(axis=0)).T, steps])
        wanted = ((after - after.mean(axis=0)) / spreads).T
        _, level = _robust_fits(terms[..., :2], wanted)
        factors, sloping = _robust_fits(terms, wanted)
        size = np.einsum("bpi,bi->bp", steps, factors[:, 2:]).std()
        is_plain = level > 1e-8 and sloping < MOST_LEFT * level and size < MOST_HAZE
        return cls(factors[:, 2:] * spreads[:, None], origin) if is_plain else None

    def describe(self) -> str:
        return phrase(
            "The dates differ more and more towards one side, which is taken for haze or lighting."
        )

    def undo(self, raw: Array, window: Window) -> None:
        """In place, on the float planes of both dates."""
        rows, columns = np.ogrid[window]
        for plane, (down, across) in zip(np.split(raw, 2)[1], self.slopes, strict=True):
            plane -= down * (rows - self.origin[0])
            plane -= across * (columns - self.origin[1])


def _matched(patches: Array) -> Array:
    rows = patches.reshape(-1, patches.shape[2])
    return matched_scaling(rows).apply(rows).reshape(patches.shape)


class _Filter(NamedTuple):
    weights: Array
    error: float
    unmoved_error: float  # the least without a shift, since a blur alone lowers noise too


def _filter_between(source: Array, target: Array) -> _Filter:
    """The weights that turn squares of one date into the other's."""
    around = sliding_window_view(source, (SIDE, SIDE), axis=(1, 2))
    around = around.reshape(len(source), -1, source.shape[3], SIDE**2)
    wanted = target[:, REACH:-REACH, REACH:-REACH].reshape(around.shape[:3])
    # Without each patch's own level, neither haze nor an offset matters.
    around, wanted = (each - each.mean(axis=1, keepdims=True) for each in (around, wanted))
    around, wanted = around.reshape(len(source), -1, SIDE**2), wanted.reshape(len(source), -1)
    products = around.mT @ around
    pulls = np.einsum("pni,pn->pi", around, wanted)

    def errors_of(weights: Array) -> Array:
        return np.asarray(np.square(wanted - np.einsum("pni,i->pn", around, weights)).sum(axis=1))

    weights = unfiltered = np.eye(SIDE**2)[SIDE**2 // 2]
    for _ in range(ROUNDS):
        trust = _trust(errors_of(weights))
        weights = _solved(
            np.einsum("p,pij->ij", trust, products), np.einsum("p,pi->i", trust, pulls)
        )
    error, *unmoved = (
        float(np.median(errors_of(each)))
        for each in (weights, (weights + weights[::-1]) / 2, unfiltered)
    )
    if min(unmoved) < 1e-8 or weights.sum() < 0.5:
        return _Filter(unfiltered, np.inf, 0)
    return _Filter(weights.reshape(SIDE, SIDE) / weights.sum(), error, min(unmoved))


def _robust_fits(terms: Array, wanted: Array) -> tuple[Array, float]:
    """For each band, the factors of terms (bands, patches, terms); and the median squared error."""
    trust = np.ones(wanted.shape[1])
    for _ in range(2 * ROUNDS):
        products = np.einsum("bpi,bpj->bij", terms * trust[:, None], terms)
        factors = _solved(products, np.einsum("bpi,bp->bi", terms, wanted * trust))
        errors = np.square(wanted - np.einsum("bpi,bi->bp", terms, factors)).mean(axis=0)
        trust = _trust(errors)
    return factors, float(np.median(errors))


def _trust(errors: Array) -> Array:
    """Weights that fade out the patches that have changed."""
    return np.asarray(1 / np.square(1 + errors / max(2 * np.median(errors), 1e-12)))


def _solved(products: Array, pulls: Array) -> Array:
    """Least squares from its normal equations, in which some terms may be constant."""
    ridge = (products * 1e-9 + 1e-30) * np.eye(products.shape[-1])
    return np.asarray(np.linalg.solve(products + ridge, pulls[..., None])[..., 0])
