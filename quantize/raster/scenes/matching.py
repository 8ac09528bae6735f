"""Find the bands of a scene that a model needs, or that another date has too."""

from collections.abc import Sequence
from dataclasses import replace

from quantize.cluster.models.saved import ModelBand, SavedModel
from quantize.errors import InputError
from quantize.raster.products.indices import INDICES
from quantize.raster.products.product import COUNTS, REFLECTANCES
from quantize.raster.products.sensors import Channel
from quantize.raster.scenes.bands import Band, describe_names, find_band, is_nameless
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase


def model_bands(scene: Scene) -> tuple[ModelBand, ...]:
    """What a model keeps of each band, to find its like in other scenes."""
    return tuple(ModelBand(band.unit, *band.channel or ()) for band in scene.bands)


def bands_for(
    model: SavedModel, every: list[Band], chosen: list[Band] | None, notes: list[str]
) -> list[Band]:
    """Under the model's names. `chosen` are those that the user has named, if any."""
    if model.takes_stored_values:
        every, chosen = _as_stored(every), chosen and _as_stored(chosen)
    bands = _by_wavelength(model, chosen or every, notes) or _by_name(model, every, chosen, notes)
    for wanted, band in zip(model.bands, bands, strict=False):
        _check_unit(wanted.unit, band, notes)
    return [replace(band, name=name) for band, name in zip(bands, model.names, strict=True)]


def paired_dates(dates: Sequence[Scene], notes: list[str], *, keep_bands: bool) -> list[Scene]:
    """Dates from different sensors with the bands that both have, under the names of the first."""
    first, second = dates
    if not all(band.channel or band.terms for date in dates for band in date.bands):
        return list(dates)
    pairs = [
        (one, other)
        for one in first.bands
        if (other := _partner(one.name, one.channel, second.bands))
        and _partner(other.name, other.channel, first.bands) is one
    ]
    paired = {band for pair in pairs for band in pair}
    alone = [band for date in dates for band in date.bands if band not in paired]
    if not alone and all(one.name == other.name for one, other in pairs):
        return list(dates)
    if not any(band.channel and band.channel.high for band in paired | set(alone)) and alone:
        return list(dates)  # Descriptions alone do not show that two bands differ.
    listed = "; ".join(f"{band.name} ({band.channel})" for band in alone)
    if alone and (keep_bands or not pairs):
        raise InputError(
            f"the other date has no band like {listed}; give --bands common names, such as red,nir"
        )
    if alone:
        notes.append(phrase("Left out, since only one date has them: {bands}.", bands=listed))
    _note_matches([(one.name, other) for one, other in pairs], notes)
    renamed = tuple(replace(other, name=one.name) for one, other in pairs)
    return [
        first.with_bands([one.name for one, _ in pairs]),
        replace(second, bands=renamed, decoded=None),
    ]


def _partner(name: str, channel: Channel | None, bands: Sequence[Band]) -> Band | None:
    """The band of the same common name whose wavelengths agree best, or the same index."""
    if not channel:
        return next((band for band in bands if band.name.casefold() == name.casefold()), None)
    fits = {
        band: (
            band.channel.overlap(channel) if band.channel.high and channel.high else 0,
            band.name == name,
        )
        for band in bands
        if band.channel and band.channel.name == channel.name
    }
    return max(fits, key=fits.__getitem__, default=None)


def _by_wavelength(model: SavedModel, bands: list[Band], notes: list[str]) -> list[Band]:
    """Nothing, unless the model and the scene both know what their bands see."""
    channels = [Channel(b.channel, b.low, b.high) if b.channel else None for b in model.bands]
    known = [channel for channel in (*channels, *(band.channel for band in bands)) if channel]
    if not (any(channels) and any(b.channel for b in bands) and any(c.high for c in known)):
        return []
    found: list[Band] = []
    lacking = []
    for name, channel in zip(model.names, channels, strict=True):
        free = [band for band in bands if band not in found]
        if band := _partner(name, channel, free) if channel else find_band(name, bands):
            found.append(band)
        else:
            lacking.append(f"{name} ({channel})" if channel else name)
    if lacking:
        raise InputError(
            f"the scene has no band like the model's {'; '.join(lacking)}; it has "
            f"{describe_names(bands)}; fit the model with --bands that both sensors have"
        )
    _note_matches(list(zip(model.names, found, strict=True)), notes)
    return found


def _by_name(
    model: SavedModel, every: list[Band], chosen: list[Band] | None, notes: list[str]
) -> list[Band]:
    names, bands = model.names, chosen or every
    by_name = {band.name: band for band in bands}
    for name in set(names) - set(by_name) if not model.takes_stored_values else ():
        by_name |= {name: band} if name in INDICES and (band := find_band(name, bands)) else {}
    are_unknown = any(map(is_nameless, [*names, *by_name]))
    # "band 2 of 6" is only a position, which the order of --bands overrides.
    if are_unknown and chosen and len(chosen) == len(names) and set(names) <= set(by_name):
        return chosen
    if set(names) <= set(by_name):
        return [by_name[name] for name in names]
    usable = chosen or [band for band in every if band.is_default]
    if len(usable) != len(names) or not (are_unknown or chosen):
        raise InputError(
            f"the model has {describe_names(names)}, "
            f"but the scene has {describe_names(usable)}; "
            "list the matching ones, in the model's order, with --bands"
        )
    notes.append(
        phrase("The bands have other names than the model's, so they are matched by their order.")
    )
    return usable


def _as_stored(bands: list[Band]) -> list[Band]:
    return [band.stored or band for band in bands]


def _check_unit(wanted: str, band: Band, notes: list[str]) -> None:
    if not (wanted and band.unit) or wanted == band.unit:
        return
    if not {wanted, band.unit} <= set(REFLECTANCES):
        advice = "; use products with their metadata for both" * (COUNTS in (wanted, band.unit))
        raise InputError(
            f"the model was fitted to {wanted}, but {band.name} holds {band.unit}{advice}"
        )
    note = phrase(
        "The model was fitted to {wanted}, but the scene holds {unit}, so haze will shift classes.",
        wanted=phrase(wanted),
        unit=phrase(band.unit),
    )
    notes += [] if note in notes else [note]


def _note_matches(pairs: Sequence[tuple[str, Band]], notes: list[str]) -> None:
    if moved := [f"{band.name} as {name}" for name, band in pairs if band.name != name]:
        notes.append(phrase("Matched by wavelength: {pairs}.", pairs=", ".join(moved)))
