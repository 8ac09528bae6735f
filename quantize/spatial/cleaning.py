"""Remove speckle from a map of labels."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from quantize._typing import Array
from quantize.kernels.grid import vote_in_squares
from quantize.kernels.sieve import SIDES, Border, Sieve, absorb_small_regions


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

    Takes and yields a map as strips of whole rows, holding back at most twice `min_size` rows,
    and gives the same map however it is cut. Pixels touch by their sides. A region that is
    surrounded by missing data stays.
    """
    if min_size < 2:
        yield from strips
        return
    lengths, latest, touched = np.zeros((3, classes + 1), np.int64)
    contacts = np.empty((SIDES * min_size, 2), np.int64)
    scratch = np.empty(min_size + SIDES, np.int64), Border(lengths, latest, touched, contacts)
    labels = states = np.empty((0, 0), np.uint8)
    # Each strip copies the rows that are held, so it must bring as many new ones.
    for strip in chain(_at_least(strips, min_size), [None]):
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


def _at_least(strips: Iterable[Array], height: int) -> Iterator[Array]:
    """The same rows in strips of at least this height, but for the last."""
    waiting, rows = [], 0
    for strip in strips:
        waiting.append(strip)
        rows += len(strip)
        if rows >= height:
            yield np.concatenate(waiting) if len(waiting) > 1 else strip
            waiting, rows = [], 0
    if waiting:
        yield np.concatenate(waiting)
