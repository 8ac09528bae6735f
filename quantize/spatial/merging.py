"""Merge neighbouring regions, the cheapest pair first, and cut the tree of merges anywhere."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.kernels.segmenting.merging import (
    NONE,
    Graph,
    Powers,
    Scratch,
    compare_across,
    diffuse,
    merge_cheapest,
)
from quantize.spatial.components import Borders, roots

WARD = Powers(1.0, 0.0)


@dataclass(frozen=True, eq=False)
class MergeTree:
    """The order in which regions 1 to `regions` were merged."""

    regions: int
    pairs: Array  # (merges, 2): the region that stayed, and the one that it took in
    costs: Array

    def cut(self, count: int) -> Array:
        """For each region and for 0, its number from 1 when `count` are left."""
        kept, gone = self.pairs[: max(0, self.regions - count)].T
        parents = np.arange(self.regions + 1)
        parents[gone] = kept
        return (np.cumsum(parents == np.arange(len(parents))) - 1)[roots(parents)]

    def count_at(self, cost: float) -> int:
        """The regions that are left when the cheapest merge first costs so much."""
        return self.regions - int(np.append(self.costs >= cost, True).argmax())


def merge_tree(
    sizes: Array,
    borders: Borders,
    strengths: Array,
    gap_strength: float,
    powers: Powers = WARD,
    means: Array | None = None,
    histograms: Array | None = None,
    fewest: int = 1,
) -> MergeTree:
    """Merge until `fewest` regions are left. Row 0 of each array of regions is not used.

    With h = n1 n2 / (n1 + n2) for the two sizes, a merge costs

        (strength + |mean1 - mean2|² + chi²(histograms)) h ** powers.size / length ** powers.length

    where the strength and length are those of the whole border between the two. Islands that
    nothing leads to are tied on by a border of length 1 and `gap_strength`, so any count is met.
    """
    regions = len(sizes) - 1
    islands = np.flatnonzero(np.bincount(borders.ends[:, 1], minlength=regions + 1)[2:] == 0) + 2
    islands = islands[_are_cut_off(islands, borders, regions)]
    graph = Graph(
        sizes.astype(float),
        np.empty((regions + 1, 0)) if means is None else means.astype(float, order="C"),
        np.empty((regions + 1, 0), np.float32) if histograms is None else histograms.astype("f4"),
        np.concatenate([borders.ends, np.column_stack([islands - 1, islands])]),
        np.append(borders.lengths, np.ones(len(islands))),
        np.append(strengths, np.full(len(islands), gap_strength)).astype(float),
    )
    count = len(graph.ends)
    heap, places = np.empty((2, count), np.int64)
    firsts, border_to = np.full((2, regions + 1), NONE, np.int64)
    scratch = Scratch(
        np.empty(count), heap, places, firsts, np.empty(2 * count, np.int64), border_to
    )
    merges = max(0, regions - fewest)
    pairs, costs = np.empty((merges, 2), np.int64), np.empty(merges)
    done = merge_cheapest(graph, powers, scratch, pairs, costs)
    return MergeTree(regions, pairs[:done], costs[:done])


def chi_squares(borders: Borders, histograms: Array) -> Array:
    """From 0 to 1, how unlike the two sides of each border are. Rows are float32, in lanes."""
    distances = np.empty(len(borders.ends))
    compare_across(borders.ends, histograms, distances)
    return distances


def diffused(borders: Borders, weights: Array, histograms: Array, steps: int) -> Array:
    """Each step averages a region's row, at a weight of 1, with those across its borders."""
    totals = 1 + np.bincount(borders.ends.ravel(), weights.repeat(2), len(histograms)).astype(float)
    for _ in range(steps):
        source, histograms = histograms, np.empty_like(histograms)
        diffuse(borders.ends, weights, totals, source, histograms)
    return histograms


def _are_cut_off(candidates: Array, borders: Borders, regions: int) -> Array:
    """Whether each is the lowest of the regions that borders lead to from it."""
    lowest = np.arange(regions + 1)
    low, high = borders.ends.T
    while len(candidates) and (apart := lowest[low] != lowest[high]).any():
        a, b = lowest[low[apart]], lowest[high[apart]]
        lowest[np.maximum(a, b)] = np.minimum(a, b)
        lowest = roots(lowest)
    return lowest[candidates] == candidates
