"""Put the samples into the strata that they were drawn from."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize.errors import InputError
from quantize.raster.assessing.estimates import OFF_THE_MAP, Tally
from quantize.raster.assessing.pairs import Pairs
from quantize.raster.assessing.sampling import STRATUM, STRATUM_HECTARES, STRATUM_PIXELS
from quantize.raster.assessing.strata import Strata
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.vectors.fields import Label
from quantize.support.phrases import phrase
from quantize.support.units import format_area


@dataclass(frozen=True, eq=False)
class Samples:
    """Counts by stratum, the map's value (0 for nodata) and the reference's class."""

    counts: Counter[tuple[Any, int, Label]]
    sizes: dict[Any, float]  # of the strata that have samples
    are_hectares: bool = False
    are_of_another_map: bool = False

    def tally(self, values: list[int], classes: list[Label]) -> Tally:
        """With the places of the values and the classes among these."""
        strata, rows, columns = (
            {key: at for at, key in enumerate(keys)} for keys in (self.sizes, values, classes)
        )
        cells = [
            (strata[stratum], rows.get(value, OFF_THE_MAP), columns.get(name, 0), count)
            for (stratum, value, name), count in self.counts.items()
        ]
        return Tally(np.array(cells), np.array([*self.sizes.values()], float), self.are_hectares)


def describe_strata(samples: Samples) -> list[str]:
    notes: list[str] = [
        phrase("The points were drawn from another map, so they are weighted by its classes.")
        if samples.are_of_another_map
        else phrase(
            "The reference is taken as a random sample of each class of the map, and weighted by "
            "their areas; for a random sample of the whole map, use --design simple."
        )
    ]
    totals = Counter[Any]()
    for (stratum, _, _), count in samples.counts.items():
        totals[stratum] += count
    if lone := sorted(stratum for stratum, count in totals.items() if count == 1):
        notes.append(
            phrase(
                "The classes {values} have one sample each, so the margins "
                "assume the worst of them.",
                values=", ".join(f"{value:g}" for value in lone),
            )
        )
    return notes


def unstratified(pairs: Pairs, strata: Strata | None) -> Samples:
    counts = Counter({(0, *pair): count for pair, count in pairs.items()})
    size = sum(strata.sizes.values()) if strata else pairs.total()
    return Samples(counts, {0: size}, bool(strata and strata.hectares))


def by_map_value(pairs: Pairs, strata: Strata, notes: list[str]) -> Samples:
    counts = Counter({(value, value, name): count for (value, name), count in pairs.items()})
    sampled = {value for value, _ in pairs}
    if others := [value for value in strata.pixels if value not in sampled]:
        hectares = sum(strata.hectares[value] for value in others) if strata.hectares else None
        notes.append(
            phrase(
                "No sample lies in the map's classes {values}, so the figures "
                "leave out their {area}.",
                values=", ".join(map(str, others)),
                area=format_area(hectares, sum(strata.pixels[value] for value in others)),
            )
        )
    return Samples(counts, {v: strata.sizes[v] for v in sorted(sampled)}, bool(strata.hectares))


def by_own_strata(
    vectors: Vectors, labels: list[Label | None], found: Pairs, strata: Strata
) -> Samples | None:
    """For points from `sample`, whose fields say what they were drawn from.

    `found` counts the map's values at each feature. None if the fields are not there, or if the
    points were drawn from this very map.
    """
    fields = [(n, own) for n, own in enumerate(vectors.properties) if labels[n] is not None]
    if vectors.polygons or not all(
        own.get(STRATUM) and own.get(STRATUM_PIXELS) for _, own in fields
    ):
        return None
    are_hectares = all(own.get(STRATUM_HECTARES) for _, own in fields)
    size_field = STRATUM_HECTARES if are_hectares else STRATUM_PIXELS
    values = {feature: value for value, feature in found}
    counts, sizes = Counter[tuple[Any, int, Any]](), {}
    for n, own in fields:
        try:
            stratum, size = (
                float(str(own[name]).replace(",", ".")) for name in (STRATUM, size_field)
            )
        except ValueError:
            raise InputError(
                f"{STRATUM} and {size_field} of {vectors.name} must be numbers"
            ) from None
        counts[stratum, values.get(n, 0), labels[n]] += 1
        sizes[stratum] = size
    own_sizes = strata.sizes if are_hectares else strata.pixels
    is_same_size = all(
        math.isclose(s, own_sizes.get(int(h), 0), rel_tol=1e-4) for h, s in sizes.items()
    )
    if is_same_size and all(stratum == value for stratum, value, _ in counts):
        return None
    return Samples(counts, sizes, are_hectares, are_of_another_map=True)
