"""Join neighbouring regions, the cheapest pair first, until one is left."""

import math
from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import helper, int64, kernel
from quantize.kernels.simd import LANES

NONE = -1


class Graph(NamedTuple):
    """Regions and their borders. A merged region takes over the rows of its larger part."""

    sizes: Array  # (regions,)
    means: Array  # (regions, any)
    histograms: Array  # float32 (regions, whole lanes): shares, times any weights
    ends: Array  # int64 (borders, 2)
    lengths: Array  # (borders,)
    strengths: Array  # (borders,): a mean along the border


class Powers(NamedTuple):
    """How a merge's cost grows with the regions' sizes, and falls with their border's length."""

    size: float
    length: float


class Scratch(NamedTuple):
    """A heap of borders, and for each region a linked list of its ends of them."""

    costs: Array  # (borders,)
    heap: Array  # (borders,)
    places: Array  # (borders,): in the heap; NONE once the border is gone
    firsts: Array  # (regions,), all NONE
    nexts: Array  # (2 * borders,)
    border_to: Array  # (regions,), all NONE


@helper
def _chi_square(first: Array, second: Array) -> float:
    total = simd.splat(0, first)
    for at in range(0, len(first), LANES):
        p, q = simd.load(first, at), simd.load(second, at)
        total = total + (p - q) * (p - q) / (p + q + 1e-9)
    return simd.total(total) / 2


@helper
def _cost(graph: Graph, powers: Powers, border: int) -> float:
    a, b = graph.ends[border, 0], graph.ends[border, 1]
    contrast = graph.strengths[border] + _chi_square(graph.histograms[a], graph.histograms[b])
    for axis in range(graph.means.shape[1]):
        contrast += (graph.means[a, axis] - graph.means[b, axis]) ** 2
    size = graph.sizes[a] * graph.sizes[b] / (graph.sizes[a] + graph.sizes[b])
    if powers.size == 1 and powers.length == 0:  # Ward's rule, without the slow powers
        return contrast * size
    return contrast * math.pow(size, powers.size) / math.pow(graph.lengths[border], powers.length)


@helper
def _settle(scratch: Scratch, count: int, place: int, border: int) -> None:
    """Put a border into the heap of `count`, moving it up or down from a free place."""
    costs, heap, places = scratch.costs, scratch.heap, scratch.places
    cost = costs[border]
    while place and cost < costs[heap[(place - 1) // 2]]:
        heap[place] = heap[(place - 1) // 2]
        places[heap[place]], place = place, (place - 1) // 2
    while 2 * place + 1 < count:
        left, right = 2 * place + 1, min(2 * place + 2, count - 1)
        child = right if costs[heap[right]] < costs[heap[left]] else left
        if not costs[heap[child]] < cost:
            break
        heap[place] = heap[child]
        places[heap[place]], place = place, child
    heap[place], places[border] = border, place


@helper
def _remove(scratch: Scratch, count: int, border: int) -> int:
    place, last = scratch.places[border], scratch.heap[count - 1]
    if last != border:
        _settle(scratch, count - 1, place, last)
    scratch.places[border] = NONE
    return count - 1


@helper
def _blend(rows: Array, kept: int, gone: int, share: float) -> None:
    own, other = rows[kept], rows[gone]
    for at in range(len(own)):
        own[at] += share * (other[at] - own[at])


@helper
def _gather_borders(graph: Graph, scratch: Scratch, count: int, kept: int, gone: int) -> int:
    """List the borders of both regions under `kept`, uniting two with one neighbour."""
    gathered = NONE
    for region in (kept, gone):
        end = scratch.firsts[region]
        while end != NONE:
            border, following = end >> 1, scratch.nexts[end]
            if scratch.places[border] != NONE:
                neighbor = graph.ends[border, 1 - (end & 1)]
                twin = scratch.border_to[neighbor]
                if twin == NONE:
                    graph.ends[border, end & 1], scratch.border_to[neighbor] = kept, border
                    scratch.nexts[end], gathered = gathered, end
                else:
                    graph.lengths[twin] += graph.lengths[border]
                    step = graph.strengths[border] - graph.strengths[twin]
                    graph.strengths[twin] += step * graph.lengths[border] / graph.lengths[twin]
                    count = _remove(scratch, count, border)
            end = following
    scratch.firsts[kept] = gathered
    return count


@kernel
def merge_cheapest(
    graph: Graph, powers: Powers, scratch: Scratch, pairs: Array, costs: Array
) -> int:
    """Write each merge's kept and vanished region and its cost, as far as `pairs` has room.

    Returns the number of merges, and leaves the graph changed.
    """
    count = len(graph.ends)
    for border in range(count):
        scratch.costs[border] = _cost(graph, powers, border)
        _settle(scratch, border + 1, border, border)
        for side in range(2):
            region, end = graph.ends[border, side], 2 * border + side
            scratch.nexts[end], scratch.firsts[region] = scratch.firsts[region], end
    done = 0
    while count and done < len(pairs):
        border = int64(scratch.heap[0])
        kept, gone = graph.ends[border, 0], graph.ends[border, 1]
        if graph.sizes[gone] > graph.sizes[kept]:
            kept, gone = gone, kept
        pairs[done, 0], pairs[done, 1], costs[done] = kept, gone, scratch.costs[border]
        done += 1
        graph.sizes[kept] += graph.sizes[gone]
        _blend(graph.means, kept, gone, graph.sizes[gone] / graph.sizes[kept])
        _blend(graph.histograms, kept, gone, graph.sizes[gone] / graph.sizes[kept])
        count = _gather_borders(graph, scratch, _remove(scratch, count, border), kept, gone)
        end = scratch.firsts[kept]
        while end != NONE:
            border = end >> 1
            scratch.border_to[graph.ends[border, 1 - (end & 1)]] = NONE
            scratch.costs[border] = _cost(graph, powers, border)
            _settle(scratch, count, scratch.places[border], border)
            end = scratch.nexts[end]
    return done


@kernel
def diffuse(ends: Array, weights: Array, totals: Array, values: Array, out: Array) -> None:
    """One step of diffusion between regions, whose rows of values are whole lanes.

    A region's `totals` is the weight of its borders, and 1 for its own values.
    """
    width = values.shape[1]
    for at in range(0, values.size, LANES):
        simd.store(out, at, simd.load(values, at) / totals[at // width])
    for border in range(len(ends)):
        for side in range(2):
            own, other = ends[border, side], ends[border, 1 - side]
            row, share = out[own], weights[border] / totals[own]
            for at in range(0, width, LANES):
                simd.store(row, at, simd.load(row, at) + simd.load(values[other], at) * share)


@kernel
def compare_across(ends: Array, histograms: Array, out: Array) -> None:
    """Write the chi-square distance between the two sides of each border."""
    for border in range(len(ends)):
        out[border] = _chi_square(histograms[ends[border, 0]], histograms[ends[border, 1]])
