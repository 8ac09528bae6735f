"""What `assess` returns: a confusion matrix, after clusters are matched to classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.raster.assessing.pairs import Pairs
from quantize.support.choices import Matching
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs

UNMATCHED = "unmatched"


@dataclass(frozen=True, eq=False)
class Assessment:
    """A confusion matrix, and the accuracies that follow from it.

    Attributes
    ----------
    classes : tuple of str
        The classes of the reference.
    matrix : ndarray of shape (classes, classes + 1)
        Rows are reference classes. Columns are the same classes as mapped, then one for values
        that match no class.
    overall, kappa : float
        The share that is right, and Cohen's kappa.
    producers, users, f1 : ndarray of shape (classes,)
        Each class's recall, its precision, and their harmonic mean.
    matching : str
        How the map's values were given classes.
    matches : dict
        The class of each value of the map, or None.
    notes : tuple of str
        What was left out or assumed.

    Examples
    --------
    >>> from quantize import assess
    >>> result = assess(np.array([[1, 1, 1, 2]]), np.array([[1, 1, 2, 2]]))
    >>> result.overall, result.kappa
    (0.75, 0.5)
    """

    classes: tuple[str, ...]
    matrix: Array
    matching: Matching
    matches: dict[int, str | None]
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the files that it was made from, which it must not replace

    @property
    def overall(self) -> float:
        return float(self.matrix.trace() / self.matrix.sum())

    @property
    def kappa(self) -> float:
        shares = self.matrix / self.matrix.sum()
        chance = float(shares.sum(axis=1) @ shares.sum(axis=0)[:-1])
        return (self.overall - chance) / (1 - chance) if chance < 1 else np.nan

    @property
    def producers(self) -> Array:
        """The share of each reference class that is mapped as it."""
        return _shares(self.matrix.diagonal(), self.matrix.sum(axis=1))

    @property
    def users(self) -> Array:
        """The share of what is mapped as each class that is right; NaN if nothing is."""
        return _shares(self.matrix.diagonal(), self.matrix.sum(axis=0)[:-1])

    @property
    def f1(self) -> Array:
        return _shares(
            2 * self.matrix.diagonal(), self.matrix.sum(axis=1) + self.matrix.sum(axis=0)[:-1]
        )

    def rows(self) -> list[list[Any]]:
        """The matrix and each class's accuracies, with headings."""
        shown = len(self.classes) + bool(self.matrix[:, -1].any())
        header = [
            "reference \\ map",
            *[*self.classes, UNMATCHED][:shown],
            "producer's",
            "user's",
            "F1",
        ]
        scores = np.column_stack([self.producers, self.users, self.f1]).round(4).tolist()
        each = zip(self.classes, self.matrix[:, :shown].tolist(), scores, strict=True)
        return [header, *([name, *counts, *map(_plain, row)] for name, counts, row in each)]

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain lists and numbers, as --json prints them."""
        by_class = {
            name: list(map(_plain, getattr(self, name).tolist()))
            for name in ("producers", "users", "f1")
        }
        matches = {str(value): name for value, name in self.matches.items()}
        figures = {
            "overall": self.overall,
            "kappa": _plain(self.kappa),
            "samples": int(self.matrix.sum()),
        }
        matrix = {"classes": list(self.classes), "matrix": self.matrix.tolist()}
        return {**figures, "matching": self.matching, "matches": matches, **matrix, **by_class}

    def save(self, path: PathLike) -> None:
        """Write CSV."""
        totals: list[list[Any]] = [
            ["overall", round(self.overall, 4)],
            ["kappa", _plain(round(self.kappa, 4))],
        ]
        with guarding_inputs(*self.inputs):
            write_csv(path, [*self.rows(), *totals, ["matching", self.matching]])


def matched(pairs: Pairs, names: list[str], matching: Matching | None) -> Assessment:
    """Give each value of the map a class, and count. `names` are those of the map's classes."""
    values = sorted({value for value, _ in pairs})
    kinds = sorted({kind for _, kind in pairs}, key=lambda kind: (isinstance(kind, str), kind))
    counts = np.array([[pairs[value, kind] for kind in kinds] for value in values])
    classes = [str(kind) for kind in kinds]
    folded = [name.casefold() for name in classes]
    is_named = (
        bool(names)
        and max(values) <= len(names)
        and not set(folded).isdisjoint(name.casefold() for name in names)
    )
    matching = matching or ("none" if is_named else "majority")
    chosen = np.full(len(values), len(classes))
    if matching == "majority":
        chosen = counts.argmax(axis=1)
    elif matching == "one-to-one":
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(counts, maximize=True)
        chosen[rows] = columns
    else:
        for row, value in enumerate(values):
            own = names[value - 1].casefold() if is_named else str(value)
            chosen[row] = folded.index(own) if own in folded else len(classes)
    matrix = counts.T @ (chosen[:, None] == np.arange(len(classes) + 1))
    matches = {value: [*classes, None][at] for value, at in zip(values, chosen, strict=True)}
    return Assessment(tuple(classes), matrix, matching, matches)


def _shares(parts: Array, wholes: Array) -> Array:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)


def _plain(value: float) -> float | None:
    return None if np.isnan(value) else value
