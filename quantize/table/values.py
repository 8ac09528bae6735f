"""The chosen columns of a table's complete rows."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.hamming import ByColumn
from quantize.cluster.models.scaling import Scaling
from quantize.errors import InputError
from quantize.support.phrases import phrase
from quantize.support.units import counted
from quantize.table.io.columns import Columns
from quantize.table.io.totals import summing_row
from quantize.table.selection import listed

LISTED_ROWS = 8


@dataclass(frozen=True, eq=False)
class Values:
    table: Columns
    names: tuple[str, ...]
    are_words: Array  # for each name
    numbers: Array  # (complete rows, columns of numbers)
    words: Array  # likewise
    is_complete: Array  # for each row of the table
    totals: list[int]  # the places of the rows that sum up others

    @classmethod
    def read(
        cls, table: Columns, places: list[int], are_words: list[bool] | None = None
    ) -> "Values":
        """The columns at these places, as numbers unless `are_words` says otherwise."""
        kinds = np.array(are_words or [False] * len(places), bool)
        numbers = table.numbers(np.compress(~kinds, places).tolist())
        words, has_words = table.words(np.compress(kinds, places).tolist())
        is_used = ~np.isnan(numbers).any(axis=1) & has_words
        rows = np.delete(np.arange(len(table.sheet.records)), table.totals)
        totals = table.totals
        if (summing := summing_row(numbers)) is not None:
            is_used[summing], totals = False, [*totals, int(rows[summing])]
        names = tuple(table.names[at] for at in places)
        if not is_used.any():
            raise InputError(f"no row has a value in each of {listed(names)}")
        is_complete = np.zeros(len(table.sheet.records), bool)
        is_complete[rows] = is_used
        kept = slice(None) if is_used.all() else is_used
        return cls(table, names, kinds, numbers[kept], words[kept], is_complete, sorted(totals))

    @property
    def numeric_names(self) -> list[str]:
        return list(compress(self.names, ~self.are_words))

    @property
    def word_names(self) -> list[str]:
        return list(compress(self.names, self.are_words))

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
        """Notes on the rows that get no cluster."""
        notes: list[str] = []
        if missing := sorted({*np.flatnonzero(~self.is_complete).tolist()} - {*self.totals}):
            rows = self._count_and_numbers(missing)
            notes.append(phrase("{rows} with a missing value left unlabelled: {numbers}.", **rows))
        if self.totals:
            rows = self._count_and_numbers(self.totals)
            notes.append(phrase("{rows} of totals left unlabelled: {numbers}.", **rows))
        return notes

    def _count_and_numbers(self, places: list[int]) -> dict[str, str]:
        numbers = [str(number) for number in self.table.sheet.row_numbers[places[:LISTED_ROWS]]]
        numbers += ["..."] * (len(places) > LISTED_ROWS)
        return {"rows": counted(len(places), "row"), "numbers": ", ".join(numbers)}
