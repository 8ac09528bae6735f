"""Give each value of a map one of the reference's classes."""

from collections.abc import Sequence

import numpy as np

from quantize._typing import Array
from quantize.support.choices import Matching


def shares_names(names: Sequence[str], values: Sequence[int], classes: Sequence[str]) -> bool:
    """`names` are those of the map's values from 1."""
    own = {name.casefold() for name in names}
    return max(values) <= len(names) and any(name.casefold() in own for name in classes)


def matched(
    areas: Array,
    values: Sequence[int],
    classes: Sequence[str],
    names: Sequence[str],
    matching: Matching,
) -> Array:
    """The place among `classes` for each value, or one beyond for none.

    `areas` has a row for each value and a column for each class.
    """
    chosen = np.full(len(values), len(classes))
    if matching == "majority":
        return np.where(areas.any(axis=1), areas.argmax(axis=1), chosen)
    if matching == "one-to-one":
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(areas, maximize=True)
        chosen[rows] = columns
        return chosen
    places = {name.casefold(): at for at, name in enumerate(classes)}
    is_named = shares_names(names, values, classes)
    own = (names[value - 1].casefold() if is_named else str(value) for value in values)
    return np.array([places.get(name, len(classes)) for name in own])
