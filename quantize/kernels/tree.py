"""Cut points into compact cells, and merge cells into clusters."""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float64, helper, kernel
from quantize.kernels.simd import LANES


class Cells(NamedTuple):
    """Runs of an ordering of the points, one row for each cell."""

    bounds: Array  # int64 (cells, 2): where the run starts and stops
    masses: Array
    means: Array  # (cells, dimensions)
    spreads: Array  # (cells, dimensions): the weighted squared error along each axis
    errors: Array  # the sum of those, or 0 once a cell cannot be cut; padded to whole lanes


@helper
def position_of_smallest(values: Array, count: int, sign: int) -> int:
    """Where `sign * values` is first smallest. Reads whole lanes, so pad with values that lose."""
    best = simd.splat(np.inf, values)
    for first in range(0, count, LANES):
        best = simd.minimum(best, simd.load(values, first) * sign)
    return first_position(values, simd.smallest(best) * sign)


@helper
def first_position(values: Array, wanted: float) -> int:
    """Where a value first stands, in an array of whole lanes; 0 if nowhere."""
    for first in range(0, len(values), LANES):
        found = simd.bits(simd.load(values, first) == wanted)
        if found:
            return first + simd.lowest_bit(found)
    return 0


@helper
def _measure(points: Array, weights: Array, order: Array, cells: Cells, cell: int) -> None:
    members = order[cells.bounds[cell, 0] : cells.bounds[cell, 1]]
    # Offsets from a member keep the variance accurate far from the origin.
    origin, moments, squares = points[members[0]], cells.means[cell], cells.spreads[cell]
    for axis in range(points.shape[1]):
        moments[axis] = squares[axis] = 0
    mass = error = 0.0
    for member in members:
        point, weight = points[member], weights[member]
        mass += weight
        for axis in range(points.shape[1]):
            offset = point[axis] - float64(origin[axis])
            moments[axis] += weight * offset
            squares[axis] += weight * offset * offset
    for axis in range(points.shape[1]):
        squares[axis] -= moments[axis] * moments[axis] / mass
        moments[axis] = origin[axis] + moments[axis] / mass
        error += squares[axis]
    cells.masses[cell], cells.errors[cell] = mass, error


@kernel
def split_cells(points: Array, weights: Array, order: Array, cells: Cells) -> int:
    """Keep cutting the worst cell at the mean of its widest axis; return the number of cells.

    `order` lists points of positive weight, and is rearranged so that each cell is one run.
    """
    cells.bounds[0, 0], cells.bounds[0, 1] = 0, len(order)
    count = 1
    worst = 0
    while True:
        for cell in range(1 if count == 1 else 2):
            _measure(points, weights, order, cells, worst if cell else count - 1)
        split = start = stop = 0
        while split in (start, stop):
            worst = position_of_smallest(cells.errors, count, -1)
            if count == len(cells.masses) or cells.errors[worst] <= 0:
                return count
            cells.errors[worst] = 0
            widest = 0
            for axis in range(points.shape[1]):
                if cells.spreads[worst, axis] > cells.spreads[worst, widest]:
                    widest = axis
            start, stop = cells.bounds[worst, 0], cells.bounds[worst, 1]
            split, cut = start, cells.means[worst, widest]
            for position in range(start, stop):
                # Swapping every time avoids a branch that cannot be predicted.
                member = order[position]
                order[position], order[split] = order[split], member
                split += points[member, widest] <= cut
        cells.bounds[worst, 1] = split
        cells.bounds[count, 0], cells.bounds[count, 1] = split, stop
        count += 1


class Merging(NamedTuple):
    """Clusters being merged. Each array is padded to whole lanes."""

    columns: Array  # (dimensions, clusters): the means; infinite for padding and the merged-away
    masses: Array
    partners: Array  # int64: the cheapest cluster to merge with
    costs: Array  # the error which that merge adds
    scratch: Array


@helper
def _find_partner(merging: Merging, cluster: int) -> None:
    columns, masses, partners, costs, scratch = merging
    width = len(masses)
    for first in range(0, width, LANES):
        distance = simd.splat(0, columns)
        for axis in range(len(columns)):
            step = simd.load(columns, axis * width + first) - columns[axis, cluster]
            distance = distance + step * step
        others = simd.load(masses, first)
        simd.store(scratch, first, distance * others / (others + masses[cluster]))
    scratch[cluster] = np.inf
    partners[cluster] = position_of_smallest(scratch, width, 1)
    costs[cluster] = scratch[partners[cluster]] * masses[cluster]


@kernel
def merge_cheapest(merging: Merging, merges: int) -> None:
    """Make the merges that add least error (Ward's rule). `costs` start at 0, or infinite."""
    columns, masses, partners, costs, _ = merging
    while merges:
        # A merge never makes another cheaper, so a cost is checked only when it is the lowest.
        kept = position_of_smallest(costs, len(costs), 1)
        promised = costs[kept]
        _find_partner(merging, kept)
        if costs[kept] > promised:
            continue
        gone = partners[kept]
        masses[kept] += masses[gone]
        for axis in range(len(columns)):
            step = columns[axis, gone] - columns[axis, kept]
            columns[axis, kept] += step * masses[gone] / masses[kept]
            columns[axis, gone] = np.inf
        costs[gone] = np.inf
        merges -= 1
