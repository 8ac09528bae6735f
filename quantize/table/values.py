"""The chosen columns of a table's complete rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.hamming import ByColumn
from quantize.cluster.models.scaling import Scaling
from quantize.errors import InputError
from quantize.support.phrases import phrase
from quantize.support.units import counted
from quantize.table.columns import Columns
from quantize.table.totals import summing_row


@dataclass(frozen=True, eq=False)
class Values:
    source: Columns
    names: tuple[str, ...]
    are_words: Array  # for each name
    numbers: Array  # (complete rows, columns of numbers)
    words: Array  # likewise
    is_complete: Array  # for each row of the table
    totals: list[int]  # the places of the rows that sum up others

    @classmethod
    def read(
        cls, source: Columns, places: list[int], are_words: list[bool] | None = None
    ) -> "Values":
        kinds = np.array(are_words or [False] * len(places), bool)
        numbers = source.numbers(np.compress(~kinds, places).tolist())
        words, has_words = source.words(np.compress(kinds, places).tolist())
        is_used = ~np.isnan(numbers).any(axis=1) & has_words
        rows = np.delete(np.arange(len(source.sheet.records)), source.totals)
        totals = source.totals
        if (summing := summing_row(numbers)) is not None:
            is_used[summing], totals = False, [*totals, int(rows[summing])]
        names = tuple(source.names[at] for at in places)
        if not is_used.any():
            raise InputError(f"no row has a value in each of {', '.join(names)}")
        is_complete = np.zeros(len(source.sheet.records), bool)
        is_complete[rows] = is_used
        kept = slice(None) if is_used.all() else is_used
        return cls(source, names, kinds, numbers[kept], words[kept], is_complete, sorted(totals))

    @property
    def numeric_names(self) -> list[str]:
        return [
            name for name, is_word in zip(self.names, self.are_words, strict=True) if not is_word
        ]

    def points(self, scaling: Scaling) -> Any:
        """Rows of numbers, or columns if some hold words."""
        numbers = scaling.apply(self.numbers)
        if not self.are_words.any():
            return numbers
        of_numbers, of_words = iter(numbers.T), iter(self.words.T)
        return ByColumn(next(of_words if is_word else of_numbers) for is_word in self.are_words)

    def joined(self, numbers: Array, words: Array) -> Array:
        """Columns of both kinds in the table's order."""
        if not self.are_words.any():
            return numbers
        both = np.empty((len(words), len(self.names)), object)
        both[:, self.are_words], both[:, ~self.are_words] = words, numbers
        return both

    def describe_left_out(self) -> list[str]:
        notes: list[str] = []
        if missing := sorted({*np.flatnonzero(~self.is_complete).tolist()} - {*self.totals}):
            told = self._told(missing)
            notes.append(phrase("{rows} with a missing value left unlabelled: {numbers}.", **told))
        if self.totals:
            told = self._told(self.totals)
            notes.append(phrase("{rows} of totals left unlabelled: {numbers}.", **told))
        return notes

    def _told(self, places: list[int]) -> dict[str, str]:
        numbers = [str(number) for number in self.source.sheet.row_numbers[places[:8]]]
        listed = ", ".join(numbers if len(places) <= 8 else [*numbers, "..."])
        return {"rows": counted(len(places), "row"), "numbers": listed}
