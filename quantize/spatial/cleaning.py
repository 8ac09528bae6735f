"""Remove speckle from a map of labels."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from quantize._typing import Array
from quantize.kernels.grid import Sieve, absorb_small_regions, vote_in_squares


def by_majority(labels: Array, side: int) -> Array:
    """Each pixel's commonest label in the square of odd `side` around it."""
    if side < 2:
        return labels
    out = np.empty_like(labels, order="C")
    votes = np.zeros(int(labels.max()) + 1, np.int32)
    vote_in_squares(np.pad(labels, side // 2), side, votes, out)
    return out


def without_small_regions(strips: Iterable[Array], min_size: int, classes: int) -> Iterator[Array]:
    """Merge each region of fewer than `min_size` pixels into the neighbour that it borders most.

    Takes and yields a map as strips of whole rows, holding back only `min_size` rows, and gives
    the same map however it is cut. Pixels touch by their sides. A region that is surrounded by
    missing data stays.
    """
    if min_size < 2:
        yield from strips
        return
    scratch = np.empty(min_size + 4, np.int64), np.zeros(classes + 1, np.int32)
    labels = states = np.empty((0, 0), np.uint8)
    for strip in chain(strips, [None]):
        if strip is not None and not labels.size:
            labels = np.zeros((1, strip.shape[1] + 1), strip.dtype)
            states = np.zeros(labels.shape, np.uint8)
        added = np.zeros_like(labels[:1]) if strip is None else np.pad(strip, [(0, 0), (0, 1)])
        labels = np.concatenate([labels, added])
        states = np.concatenate([states, np.zeros(added.shape, np.uint8)])
        # The first row is done. A region that starts in a later one must lie within the rows held.
        done = len(labels) - (1 if strip is None else min_size + 1)
        width = labels.shape[1]
        if done > 1:
            sieve = Sieve(labels.reshape(-1), states.reshape(-1), *scratch)
            absorb_small_regions(sieve, width, width, done * width)
            yield labels[1:done, :-1].copy()
            labels, states = labels[done - 1 :], states[done - 1 :]
