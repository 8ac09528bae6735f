"""Default colours that suit what the classes are."""

import colorsys
import re
from collections.abc import Sequence

import numpy as np

from quantize._typing import Array
from quantize.raster.products.indices import INDICES
from quantize.raster.products.product import COUNTS, REFLECTANCES
from quantize.raster.scenes.bands import Band
from quantize.raster.scenes.scene import Scene

# Rules of thumb. They choose a colour, and never a class.
LEAST_VEGETATION_NDVI, MOST_WATER_NDVI, MOST_WATER_NIR, BLACK_NIR = 0.35, 0.2, 0.15, 0.03
# In counts, each band has its own gain, which shifts the indices: a town's can be those of water.
# So water must also be dark beside the lightest class, or have a clearly wet index, and vegetation
# need only be this much greener than the barest land.
MOST_WATER_SHARE_OF_NIR, CLEARLY_WET, GREENER_THAN_BARE = 0.5, 0.2, 0.3
# The hue, saturation and value of the darkest class of a kind, and of the lightest.
BLUES = (0.61, 0.85, 0.55), (0.54, 0.5, 0.92)
GREENS = (0.41, 0.85, 0.3), (0.22, 0.6, 0.86)
# For bare and built ground, from dark to light; none is blue or green.
EARTHS = ["#5d4037", "#7b4fa3", "#c62f2f", "#a9743a", "#f08c1d", "#e377a8", "#e6c84f", "#b9b9b9"]
FIRST_EARTHS = (3, 6, 2, 7, 0, 4, 5, 1)  # the order in which they come into use
WARM = (0.92, 0.7, 0.5), (1.13, 0.45, 0.95)  # if those are too few
# The last words of the names of classes, unless another word denies them.
WATER_NAMES = (
    r"\b(?:water(?: ?bod(?:y|ies))?|lake|river|sea|ocean|pond|reservoir)s?$"
    r"|(?:水|水体|水域|水面|水库|河流|湖泊|海洋)$"
)
VEGETATION_NAMES = (
    r"\b(?:vegetation|forest|tree|herbaceous|pasture|meadow|(?:wood|grass|shrub|crop)(?:land)?)s?$"
    r"|(?:植被|林|林地|草地|草原|灌木|耕地|农田)$"
)
DENIALS = r"\b(?:no|non|not|cleared|burn(?:t|ed)|dry|dead)\b|[非无]"


def natural_colors(scene: Scene, means: Array, names: Sequence[str] = ()) -> tuple[str, ...] | None:
    """Blue for water and green for vegetation; None unless the names or bands tell those apart.

    `means` has a row for each class, in the bands' own units.
    """
    is_water, is_green = (
        np.array([_is_called(name, kind) for name in names or [""] * len(means)])
        for kind in (WATER_NAMES, VEGETATION_NAMES)
    )
    is_open = ~(is_water | is_green)
    if seen := _seen_kinds(scene, means):
        looks_like_water, looks_green, lightness = seen
        is_water, is_green = is_water | is_open & looks_like_water, is_green | is_open & looks_green
    elif is_open.all():
        return None
    else:
        lightness = np.nan_to_num(means).sum(axis=1)
    colors = np.empty(len(means), object)
    for members, ramp in ((is_water, BLUES), (is_green, GREENS), (~(is_water | is_green), None)):
        places = np.flatnonzero(members)[lightness[members].argsort(kind="stable")]
        colors[places] = _shades(ramp, len(places)) if ramp else _earths(len(places))
    return tuple(colors)


def _is_called(name: str, pattern: str) -> bool:
    words = re.sub(r"[\W\d_]+", " ", name.casefold()).strip()
    return bool(re.search(pattern, words)) and not re.search(DENIALS, words)


def _seen_kinds(scene: Scene, means: Array) -> tuple[Array, Array, Array] | None:
    """Which classes the bands show to be water, which vegetation, and how light each is."""
    columns = list(zip(scene.bands, np.nan_to_num(means).T, strict=True))
    # Of two bands with one common name, the first counts.
    seen = {_meaning(band): column for band, column in columns[::-1]}
    for name, index in INDICES.items():
        if name not in seen and set(index.bands) <= set(seen):
            seen[name] = index.of(*(seen[band].clip(0) for band in index.bands))
    if (greenness := seen.get("ndvi", seen.get("evi"))) is None:
        return None
    wetness = seen.get("mndwi", seen.get("ndwi", -greenness))
    is_water, least_green = (wetness > 0) & (greenness < MOST_WATER_NDVI), LEAST_VEGETATION_NDVI
    if "nir" in seen and any(band.unit in REFLECTANCES for band in scene.bands):
        # Snow and cloud have water's indices, and those of black water are only noise.
        is_water = (is_water & (seen["nir"] < MOST_WATER_NIR)) | (seen["nir"] < BLACK_NIR)
    elif any(each.unit == COUNTS for band in scene.bands for each in band.terms or [band]):
        nir = seen.get("nir", np.ones(len(means)))
        is_water &= (nir < MOST_WATER_SHARE_OF_NIR * nir.max()) | (wetness > CLEARLY_WET)
        least_green = min(least_green, greenness[~is_water].min(initial=1) + GREENER_THAN_BARE)
    is_green = (greenness >= least_green) & ~is_water
    return is_water, is_green, seen.get("red", -greenness)


def _meaning(band: Band) -> str:
    name = band.name.casefold()
    return band.channel.name if band.channel and name not in INDICES else name


def _earths(count: int) -> list[str]:
    if count > len(EARTHS):
        return _shades(WARM, count)
    return [EARTHS[at] for at in sorted(FIRST_EARTHS[:count])]


def _shades(ramp: tuple[tuple[float, ...], ...], count: int) -> list[str]:
    steps = np.linspace(0, 1, count) if count > 1 else np.full(count, 0.3)
    dark, light = np.array(ramp)
    shades = dark + steps[:, None] * (light - dark)
    shades[1:-1:2, 1] *= 0.6 if count > 3 else 1  # Neighbours in a long ramp need more to differ.
    rgb = (colorsys.hsv_to_rgb(hue % 1, *rest) for hue, *rest in shades.tolist())
    return ["#" + bytes(round(255 * part) for part in each).hex() for each in rgb]
