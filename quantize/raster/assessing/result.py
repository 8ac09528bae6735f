"""What `assess` returns: a confusion matrix, and the accuracies and areas that follow from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.raster.assessing.estimates import OFF_THE_MAP, Tally
from quantize.raster.maps.provenance import Provenance
from quantize.support.choices import Design, Matching
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs

UNMATCHED = "unmatched"


@dataclass(frozen=True, eq=False)
class Assessment:
    """A confusion matrix, and the accuracies and areas that follow from it.

    A margin is half of a 95% confidence interval. Only a random sample has margins and areas, so
    they are NaN and empty for polygons or a raster, unless `design` says that those are one.

    Attributes
    ----------
    classes : tuple of str
        The classes of the reference.
    matrix : ndarray of shape (classes, classes + 1)
        Counts. Rows are reference classes. Columns are the same classes as mapped, then one for
        values that match no class.
    overall, overall_margin, kappa : float
        The share that is right, and Cohen's kappa. A stratified sample is weighted by area.
    producers, producers_margin, users, users_margin, f1 : ndarray of shape (classes,)
        Each class's recall, its precision, and their harmonic mean.
    areas : list of dict
        For each class: `mapped_hectares`, the corrected `hectares` and `hectares_margin`, and
        `share` and `share_margin`.
    design, matching : str
        How the sample is taken to be drawn, and how the map's values were given classes.
    matches : dict
        The class of each value of the map, or None.
    one_to_one : Assessment or None
        With majority matching, the same under one-to-one matching.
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
    matching: Matching
    matches: dict[int, str | None]
    design: Design
    tally: Tally
    mapped_sizes: Array | None  # of each class; None unless the reference is a random sample
    one_to_one: "Assessment | None" = None
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the files that it was made from, which it must not replace
    provenance: Provenance | None = None

    @property
    def matrix(self) -> Array:
        return self._crossed(self.tally.cells[:, 3]).round().astype(np.int64)

    @property
    def overall(self) -> float:
        return self._overall[0]

    @property
    def overall_margin(self) -> float:
        return self._overall[1] * self._margin_factor

    @property
    def kappa(self) -> float:
        areas = self._crossed(self.tally.weights)
        chance = float(areas.sum(axis=1) @ areas.sum(axis=0)[:-1] / areas.sum() ** 2)
        return (self.overall - chance) / (1 - chance) if chance < 1 else np.nan

    @property
    def producers(self) -> Array:
        """The share of each reference class that is mapped as it."""
        return self._accuracies(self.tally.reference)[0]

    @property
    def producers_margin(self) -> Array:
        return self._accuracies(self.tally.reference)[1] * self._margin_factor

    @property
    def users(self) -> Array:
        """The share of what is mapped as each class that is right; NaN if nothing is."""
        return self._accuracies(self.tally.mapped)[0]

    @property
    def users_margin(self) -> Array:
        return self._accuracies(self.tally.mapped)[1] * self._margin_factor

    @property
    def f1(self) -> Array:
        areas = self._crossed(self.tally.weights)
        return 2 * areas.diagonal() / (areas.sum(axis=1) + areas.sum(axis=0)[:-1])

    @property
    def areas(self) -> list[dict[str, Any]]:
        if self.mapped_sizes is None:
            return []
        tally, rows = self.tally, []
        for at, name in enumerate(self.classes):
            part = (tally.reference == at) & self._on_map
            sizes = float(self.mapped_sizes[at]), *tally.total(part)
            keys = "mapped_hectares", "hectares", "hectares_margin"
            hectares = (
                dict(zip(keys, sizes, strict=True)) if tally.are_hectares else dict.fromkeys(keys)
            )
            share, margin = tally.ratio(part, self._on_map)
            rows.append({"class": name, **hectares, "share": share, "share_margin": margin})
        return rows

    def rows(self) -> list[list[Any]]:
        """The matrix and each class's accuracies, with headings."""
        matrix = self.matrix
        shown = len(self.classes) + bool(matrix[:, -1].any())
        header = [
            "reference \\ map",
            *[*self.classes, UNMATCHED][:shown],
            "producer's",
            "user's",
            "F1",
        ]
        scores = np.column_stack([self.producers, self.users, self.f1]).round(4).tolist()
        each = zip(self.classes, matrix[:, :shown].tolist(), scores, strict=True)
        return [header, *([name, *counts, *map(_plain, row)] for name, counts, row in each)]

    def area_rows(self) -> list[list[Any]]:
        """Each class's area and accuracies with their margins, with headings; or nothing."""
        names = ("users", "users_margin", "producers", "producers_margin")
        scores = np.column_stack([getattr(self, name) for name in names]).tolist()
        rows = [[*area.values(), *own] for area, own in zip(self.areas, scores, strict=False)]
        rounded = [
            [_plain(round(v, 4)) if isinstance(v, float) else v for v in row] for row in rows
        ]
        return [[*self.areas[0], *names], *rounded] if rows else []

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain lists and numbers, as --json prints them."""
        by_class = {
            name: list(map(_plain, getattr(self, name).tolist()))
            for name in ("producers", "producers_margin", "users", "users_margin", "f1")
        }
        other = self.one_to_one
        return {
            **self._totals(),
            "samples": int(self.matrix.sum()),
            "design": self.design,
            "matching": self.matching,
            "matches": {str(value): name for value, name in self.matches.items()},
            "one_to_one": other and other._totals(),
            "classes": list(self.classes),
            "matrix": self.matrix.tolist(),
            **by_class,
            "areas": self.areas,
        }

    def save(self, path: PathLike) -> None:
        """Write CSV: the matrix, the totals and then any areas."""
        totals = self._totals()
        if self.one_to_one:
            totals |= {f"one-to-one {k}": v for k, v in self.one_to_one._totals().items()}
        lines: list[list[Any]] = [
            [name, value and round(value, 4)]
            for name, value in totals.items()
            if value is not None or name == "kappa"
        ]
        lines += [["matching", self.matching], ["design", self.design]]
        areas = self.area_rows()
        with guarding_inputs(*self.inputs):
            write_csv(path, [*self.rows(), *lines, *[[]] * bool(areas), *areas])

    def _totals(self) -> dict[str, float | None]:
        return {
            name: _plain(getattr(self, name)) for name in ("overall", "overall_margin", "kappa")
        }

    @property
    def _on_map(self) -> Array:
        return self.tally.mapped != OFF_THE_MAP

    @property
    def _margin_factor(self) -> float:
        return np.nan if self.mapped_sizes is None else 1

    @property
    def _overall(self) -> tuple[float, float]:
        return self.tally.ratio(self.tally.mapped == self.tally.reference, self._on_map)

    def _accuracies(self, classes: Array) -> Array:
        """The share that is right of each class, by one side's `classes`, and its margin."""
        is_right = self.tally.mapped == self.tally.reference
        wholes = ((classes == at) & self._on_map for at in range(len(self.classes)))
        return np.array([self.tally.ratio(whole & is_right, whole) for whole in wholes]).T

    def _crossed(self, amounts: Array) -> Array:
        """Their sums by reference class and mapped class."""
        sums, kept = np.zeros((len(self.classes), len(self.classes) + 1)), self._on_map
        np.add.at(sums, (self.tally.reference[kept], self.tally.mapped[kept]), amounts[kept])
        return sums


def _plain(value: float) -> float | None:
    return None if np.isnan(value) else value
