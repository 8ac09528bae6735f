"""Plane geometry of closed rings, each an array of (x, y) rows that ends where it starts."""

import numpy as np

from quantize._typing import Array


def clipped(ring: Array, box: Array) -> Array:
    """The part of a ring within a box of lowest and highest corner (Sutherland and Hodgman)."""
    for side, axis in np.ndindex(2, 2):
        depths = (ring[:, axis] - box[side, axis]) * (1 - 2 * side)
        inside = depths >= 0
        if inside.all():
            continue
        crosses = inside[:-1] != inside[1:]
        shares = depths[:-1] / np.where(crosses, depths[:-1] - depths[1:], np.inf)
        crossings = ring[:-1] + shares[:, None] * np.diff(ring, axis=0)
        kept = np.stack([ring[:-1], crossings], axis=1)[np.column_stack([inside[:-1], crosses])]
        ring = np.concatenate([kept, kept[:1]])
    return ring


def densified(ring: Array, step: Array) -> Array:
    """The same ring, with corners added so that no edge goes further than `step` in x or y."""
    edges = np.diff(ring, axis=0)
    counts = np.ceil(np.abs(edges / step).max(axis=1)).astype(int).clip(1)
    if counts.max() == 1:
        return ring
    edge, rank = numbered_parts(counts)
    return np.concatenate([ring[edge] + edges[edge] * (rank / counts[edge])[:, None], ring[-1:]])


def enclosed(rings: list[Array], xs: Array, ys: Array) -> Array:
    """The positions of the points inside a polygon, by the even-odd rule. `ys` must ascend."""
    starts = np.concatenate([ring[:-1] for ring in rings])
    ends = np.concatenate([ring[1:] for ring in rings])
    first, last = np.sort(ys.searchsorted([starts[:, 1], ends[:, 1]]), axis=0)
    edge, rank = numbered_parts(last - first)
    points = first[edge] + rank
    (x, y), (across, up) = starts[edge].T, (ends - starts)[edge].T
    crossing = points[xs[points] < x + (ys[points] - y) * across / up]
    return first.min() + np.flatnonzero(np.bincount(crossing - first.min()) % 2)


def numbered_parts(counts: Array) -> tuple[Array, Array]:
    """For things of `counts` parts each: the thing that owns each part, and its rank there."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
