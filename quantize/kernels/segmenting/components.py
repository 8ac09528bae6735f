"""Number the connected components of a volume of labels."""

from quantize._typing import Array
from quantize.kernels.jit.loader import helper, int64, kernel, uint32


@helper
def _root(parents: Array, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = int64(parents[run])
    return run


@helper
def _join_rows(row: Array, runs: Array, other: Array, other_runs: Array, parents: Array) -> None:
    """Unite the runs of two rows wherever they meet with one label. The older root stays."""
    last = last_other = 0
    for x in range(len(row)):
        if row[x] == other[x] and (runs[x] != last or other_runs[x] != last_other):
            last, last_other = runs[x], other_runs[x]
            a, b = _root(parents, int64(last)), _root(parents, int64(last_other))
            parents[max(a, b)] = min(a, b)


@kernel
def number_components(labels: Array, parents: Array, components: Array) -> int:
    """Number the components from 1 in reading order; return the count. Pixels touch by sides.

    Label 0 stays 0. `parents` is scratch with room for every pixel and one more.
    """
    depth, height, width = labels.shape
    count = parents[0] = 0
    for z in range(depth):
        for y in range(height):
            row, runs, previous = labels[z, y], components[z, y], 0
            for x in range(width):
                count += (row[x] != previous) & (row[x] != 0)
                previous = row[x]
                runs[x] = count if previous else 0
                parents[uint32(count)] = count if previous else parents[uint32(count)]
            if y:
                _join_rows(row, runs, labels[z, y - 1], components[z, y - 1], parents)
            if z:
                _join_rows(row, runs, labels[z - 1, y], components[z - 1, y], parents)
    found = 0
    for run in range(1, count + 1):
        found += parents[run] == run
        parents[run] = found if parents[run] == run else parents[parents[run]]
    for z in range(depth):
        for y in range(height):
            runs = components[z, y]
            for x in range(width):
                runs[x] = parents[uint32(runs[x])]
    return found
