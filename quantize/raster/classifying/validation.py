"""How well classes from field data hold on sites that they were not trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.raster.classifying.field_data import Examples
from quantize.running.parallel import ordered_map
from quantize.support.phrases import phrase

FOLDS = 5
# Two classes cannot be told apart if, on average, this share of each is taken for the other. A coin
# would give a half.
CONFUSED_SHARE = 0.15

# From which examples to learn, the class of every example; the number of classes stands for none.
Learner = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Validation:
    """Cross-validation that holds out whole polygons. Pixels are judged without their neighbours.

    Attributes
    ----------
    names : tuple of str
        The classes of the field data.
    matrix : ndarray of shape (classes, classes + 1)
        How many held-out pixels of each class were given each class, or none.
    overall, kappa : float or None
        None if no class has two sites.
    confused : tuple of pairs of str
        The classes that cannot be told apart.
    untested : tuple of str
        The classes with one site, which cannot be held out.
    """

    names: tuple[str, ...]
    matrix: Array
    confused: tuple[tuple[str, str], ...]
    untested: tuple[str, ...]

    @property
    def overall(self) -> float | None:
        return float(self.matrix.trace() / self.matrix.sum()) if self.matrix.any() else None

    @property
    def kappa(self) -> float | None:
        if self.overall is None:
            return None
        shares = self.matrix / self.matrix.sum()
        chance = float(shares.sum(axis=1) @ shares.sum(axis=0)[:-1])
        return (self.overall - chance) / (1 - chance) if chance < 1 else 1.0

    def to_dict(self) -> dict[str, Any]:
        figures = {"overall": self.overall, "kappa": self.kappa}
        return figures | vars(self) | {"matrix": self.matrix.tolist()}

    def describe(self) -> list[str]:
        notes: list[str] = []
        if self.overall is not None:
            notes.append(
                phrase(
                    "With whole polygons, patches or points held out in turn, {overall:.1%} of "
                    "{count:,} field pixels are right; kappa is {kappa:.2f}.",
                    overall=self.overall,
                    count=int(self.matrix.sum()),
                    kappa=self.kappa,
                )
            )
        if self.untested:
            notes.append(
                phrase(
                    "These classes have one site each, so their accuracy is not known: {names}.",
                    names=", ".join(self.untested),
                )
            )
        if self.confused:
            pairs = "; ".join(" / ".join(pair) for pair in self.confused)
            notes.append(phrase("These classes cannot be told apart well: {pairs}.", pairs=pairs))
        return notes


def cross_validate(examples: Examples, learn: Learner) -> Validation:
    """Deal each class's sites into folds, and judge each fold by what the others teach."""
    names, labels = examples.names, examples.labels
    folds, dealt = np.full(len(labels), -1), 0
    for label in range(len(names)):
        sites, places = np.unique(examples.sites[labels == label], return_inverse=True)
        if len(sites) > 1:
            folds[labels == label], dealt = (places + dealt) % FOLDS, dealt + len(sites)
    used = np.unique(folds[folds >= 0]) if dealt else [0]
    given = np.empty_like(labels)
    for fold, found in zip(used, ordered_map(learn, (folds != f for f in used)), strict=True):
        # A class that cannot be held out may still be confused with another.
        np.copyto(given, found, where=(folds == fold) | (folds < 0))
    counts = np.zeros((len(names), len(names) + 1), np.int64)
    np.add.at(counts, (labels, given), 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    pairs = combinations(range(len(names)), 2)
    confused = [(a, b) for a, b in pairs if shares[a, b] + shares[b, a] >= 2 * CONFUSED_SHARE]
    is_tested = np.isin(range(len(names)), labels[folds >= 0])
    return Validation(
        names,
        counts * is_tested[:, None],
        tuple((names[a], names[b]) for a, b in confused),
        tuple(np.compress(~is_tested, names).tolist()),
    )
