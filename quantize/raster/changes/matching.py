"""Relate two dates by the pixels that agree best, so that even a large change does not bias it."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.models.scaling import Scaling
from quantize.raster.pixels.sampling import thinned

FITTED_PIXELS = 30_000
FEW_LEVELS = 16  # A band with no more levels holds codes, which are neither rounded nor clipped.
# The constants below were tuned on the real and synthetic data of docs/benchmarks.md.
HALVING_ROUNDS, HALVED_PIXELS, WIDENING_ROUNDS = 4, 4000, 2
# Squared gaps up to this many times the middle one are taken for noise.
NOISE_IN_MEDIANS = 6
# A large change is plain if it lies so many deviations from the rest, which a split of pure noise
# never does, and if it is not slight.
LARGE_SHARE, PLAIN_DEVIATIONS, PLAIN_GAP = 0.15, 6, 0.7
# Keeps the logarithm of a dark pixel finite and its noise small, as a share of the mean.
DARK_LIFT = 0.05


def are_decibels(values: Array) -> bool:
    """Of both dates. Power is negative only where noise makes it so."""
    shares = [(date < 0).mean() for date in np.array_split(values, 2, axis=-1)]
    return bool(min(shares) > 0.01 or max(shares) > 0.5)


def matched_scaling(values: Array) -> Scaling:
    """Standardises both dates on their unchanged pixels. Each has half of the columns."""
    some = thinned(values, HALVED_PIXELS).copy("F")
    before, after = np.hsplit(Scaling.fitted("standard", some, ()).apply(some), 2)
    # A flood shifts a date's mean and spread, but leaves one of these halves almost unchanged.
    halves = np.array_split((after - before).sum(axis=1).argsort(kind="stable"), min(2, len(some)))
    firsts = (Scaling.fitted("standard", rows, ()) for rows in (some, *(some[h] for h in halves)))
    starts = (_on_closest(some, first, HALVING_ROUNDS, 1) for first in firsts)
    best = min(starts, key=lambda scaling: np.median(_gaps(some, scaling)))
    return _on_closest(values, best, WIDENING_ROUNDS, NOISE_IN_MEDIANS)


def agreeing(values: Array) -> Array:
    """Which pixels differ by no more than noise, once the dates are matched."""
    return _are_close(values, matched_scaling(values), NOISE_IN_MEDIANS)


def without_large_change(values: Array) -> Array:
    """The values, less a large minority that plainly stands apart from the rest."""
    split = kmeans(thinned(values, HALVED_PIXELS), 2, algorithm="fast")
    middle, larger = split.centers.mean(), split.centers[split.sizes.argmax(), 0]
    rest = values[(values > middle) == (larger > middle)]
    is_plain = np.ptp(split.centers) > max(PLAIN_DEVIATIONS * rest.std(), PLAIN_GAP)
    return rest if is_plain and len(rest) < (1 - LARGE_SHARE) * len(values) else values


def usual_values(rows: Array) -> Array:
    """Each column's median where nothing has plainly changed."""
    return np.array([np.median(without_large_change(column)) for column in rows.T], rows.dtype)


def _on_closest(values: Array, scaling: Scaling, rounds: int, medians: float) -> Scaling:
    for _ in range(rounds):
        closest = values.T.compress(_are_close(values, scaling, medians), axis=1).T
        scaling = Scaling.fitted("standard", closest, ())
    return scaling


def _are_close(values: Array, scaling: Scaling, medians: float) -> Array:
    gaps = _gaps(values, scaling)
    return gaps <= medians * np.median(gaps)


def _gaps(values: Array, scaling: Scaling) -> Array:
    before, after = np.hsplit(scaling.apply(values), 2)
    return np.square(before - after).sum(axis=1)
