"""Give stray components of a volume of labels to the neighbour that they border most."""

from collections.abc import Callable

import numpy as np

from quantize._typing import Array
from quantize.spatial.components import Borders, connected_components, roots


def without_small_components(labels: Array, min_size: int) -> Array:
    """No component is left with fewer pixels, unless it touches no other."""
    return _absorbed(labels, lambda sizes, _: sizes < min_size)


def one_component_each(labels: Array) -> Array:
    """Each label keeps only its largest component, and those that touch no other."""

    def is_lesser(sizes: Array, owners: Array) -> Array:
        largest = np.zeros(int(owners.max()) + 1, int)
        order = sizes.argsort(kind="stable")
        largest[owners[order]] = order
        return largest[owners] != np.arange(len(sizes))

    return _absorbed(labels, is_lesser)


def _absorbed(labels: Array, is_stray: Callable[[Array, Array], Array]) -> Array:
    """`is_stray` is given the size and the label of each component."""
    while True:
        components, count = connected_components(labels)
        sizes, owners = np.zeros(count + 1, int), np.zeros(count + 1, labels.dtype)
        np.add.at(sizes, components.reshape(-1), 1)
        owners[components] = labels
        strays = is_stray(sizes, owners) & (owners > 0)
        borders = Borders.of(components, strays[components])
        # Components only ever join one of a higher rank, so no two can swap their labels.
        ranks = np.lexsort((sizes, ~strays)).argsort()
        low, high = np.take_along_axis(borders.ends, ranks[borders.ends].argsort(axis=1), 1).T
        if not len(low):
            return labels
        parents, order = np.arange(count + 1), borders.lengths.argsort(kind="stable")
        parents[low[order]] = high[order]
        labels = owners[roots(parents)][components]
