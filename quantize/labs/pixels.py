"""The pixels that the image lab works with: a picture's colours, or a scene's bands."""

from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.image.io.read import LIMIT_HINT, read_picture
from quantize.labs.choices import Choices
from quantize.support.formats import READABLE
from quantize.support.limits import MAX_LAB_PIXELS, MAX_LAB_SCENE_PIXELS, MAX_LAB_SCENE_VALUES
from quantize.support.phrases import phrase

SAMPLE_BANDS, SAMPLE_PERCENTILES = (5, 4, 3), (1, 99)
SHOWN_SIDE = 600
MOST_CHANNELS = 4  # of a picture


@dataclass(frozen=True, eq=False)
class Pixels:
    frame: Array  # (rows, columns, bands)
    visible: Array  # (rows, columns)
    names: list[str] = field(default_factory=lambda: list("RGB"))
    notes: list[str] = field(default_factory=list)
    shown_bands: list[int] = field(default_factory=lambda: [0, 1, 2])
    known: None = None

    @classmethod
    def load(cls, choices: Choices) -> "Pixels":
        data, bands = choices.data, choices.bands
        if data is None:
            return _sample() if bands is None else _scene(_sample_path(), bands)
        if bands is not None or _is_scene(data):
            return _scene(data, bands)
        try:
            return _picture(data)
        except InputError:
            if choices.path and Path(data).suffix.lower() not in READABLE:
                with suppress(InputError):
                    return _scene(data, None)
            raise

    @cached_property
    def points(self) -> Array:
        """The bands of each visible pixel, row by row."""
        pixels = self.frame.reshape(-1, self.frame.shape[2])
        return pixels if self.visible.all() else pixels[self.visible.ravel()]

    @property
    def are_colors(self) -> bool:
        return self.frame.dtype == np.uint8 and self.frame.shape[2] == 3

    @cached_property
    def distinct(self) -> tuple[Array, Array | None]:
        """Equal colours are clustered once, with their count as weight, for the same passes."""
        if not self.are_colors:
            return self.points.astype(float), None
        keys, counts = np.unique(_packed(self.points), return_counts=True)
        return np.column_stack([keys >> 16, keys >> 8 & 255, keys & 255]).astype(float), counts

    def for_each_point(self, labels: Array) -> Array:
        """From the labels of the distinct pixels."""
        return labels[self._places(self.points)] if self.are_colors else labels

    def place_of(self, row: str) -> int:
        if not (row.isdecimal() and len(row) < 10 and 1 <= int(row) <= len(self.points)):
            raise OptionError(
                f"there is no pixel {row!r}; give a number from 1 to {len(self.points)}"
            )
        return int(row) - 1

    @cached_property
    def limits(self) -> Array:
        """The values of the shown bands that appear as black and as white."""
        if self.are_colors:
            return np.array([[0] * 3, [255] * 3])
        from quantize.raster.maps.quicklook import STRETCH_PERCENTILES

        low, high = np.percentile(self.points[:, self.shown_bands], STRETCH_PERCENTILES, axis=0)
        return np.array([low, np.where(high > low, high, low + 1)])

    @cached_property
    def shown(self) -> Array:
        """A small RGBA picture."""
        return self._picture_of(
            self._colors(self.frame[self._thinning][self.visible[self._thinning]])
        )

    def painted(self, labels: Array, centers: Array) -> Array:
        """The shown picture, with each pixel replaced by its centre."""
        return self._picture_of(self._colors(centers)[labels[self._shown_places]])

    def _colors(self, values: Array) -> Array:
        """Halves are rounded up."""
        low, high = self.limits
        shades = (values[:, self.shown_bands] - low) * (255 / (high - low))
        return np.floor(shades + 0.5).clip(0, 255)

    def _picture_of(self, colors: Array) -> Array:
        visible = self.visible[self._thinning]
        picture = np.zeros((*visible.shape, 4), np.uint8)
        picture[visible, :3], picture[visible, 3] = colors, 255
        return picture

    @property
    def _thinning(self) -> tuple[slice, slice]:
        every = slice(None, None, -(-max(self.visible.shape) // SHOWN_SIDE))
        return every, every

    @cached_property
    def _shown_places(self) -> Array:
        visible = self.visible[self._thinning]
        if self.are_colors:
            return self._places(self.frame[self._thinning][visible])
        return (self.visible.cumsum().reshape(self.visible.shape) - 1)[self._thinning][visible]

    def _places(self, colors: Array) -> Array:
        return _packed(self.distinct[0]).searchsorted(_packed(colors))


def _packed(colors: Array) -> Array:
    red, green, blue = (colors[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def _picture(data: Any) -> Pixels:
    try:
        frames = read_picture(data, MAX_LAB_PIXELS).frames
    except InputError as error:  # A lab's limit is fixed.
        raise InputError(str(error).removesuffix(LIMIT_HINT)) from error
    visible = np.asarray(frames[0, ..., 3:].all(axis=2))
    if len(frames) > 1 or not visible.any():
        raise InputError("the lab needs one visible picture, not several frames or a blank one")
    return Pixels(frames[0, ..., :3], visible)


def _is_scene(data: Any) -> bool:
    """A folder of bands, or a TIFF or an array that holds more than a picture can."""
    if not isinstance(data, str | Path):
        return getattr(data, "ndim", 0) == 3 and data.shape[2] > MOST_CHANNELS
    if Path(data).suffix.lower() not in (".tif", ".tiff"):
        return Path(data).is_dir()
    from quantize.raster.scenes.sources import list_bands

    with suppress(InputError):
        first, *others = list_bands(data, [])
        is_deep = first.dtype not in (np.uint8, np.uint16)
        return first.source.grid.is_georeferenced or len(others) >= MOST_CHANNELS or is_deep
    return False


def _scene(source: Any, bands: Any) -> Pixels:
    from quantize.raster.io.gdal import environment
    from quantize.raster.maps.quicklook import shown_bands
    from quantize.raster.scenes.bands import describe_names, is_nameless
    from quantize.raster.scenes.opening import open_scene

    notes: list[str] = []
    opening: dict[str, Any] = {"bands": bands, "nodata": None, "keep_zeros": False, "hold": False}
    with environment(), closing(open_scene(source, notes, **opening)) as scene:
        count = scene.grid.height * scene.grid.width
        if count > MAX_LAB_SCENE_PIXELS or count * len(scene.bands) > MAX_LAB_SCENE_VALUES:
            raise InputError(
                f"a lab takes a scene of at most {MAX_LAB_SCENE_PIXELS:,} pixels and "
                f"{MAX_LAB_SCENE_VALUES:,} values; cut a part out, or use `classify`"
            )
        chip = scene.read(scene.grid.whole)
    if not chip.valid.any():
        raise InputError("no pixel has data in every band")
    notes.append(
        phrase("Bands used, with their stored values: {bands}.", bands=describe_names(scene.bands))
    )
    names = [f"B{name.split()[1]}" if is_nameless(name) else name for name in scene.names]
    frame = np.ascontiguousarray(chip.raw.transpose(1, 2, 0))
    return Pixels(frame, chip.valid, names, notes, shown_bands(scene))


def _sample_path() -> Path:
    """A wheel holds the sample beside this file; a checkout holds it in images/."""
    here = Path(__file__).resolve()
    beside = here.parent / "L7_ETMs.tif"
    return beside if beside.exists() else here.parents[2] / "images/L7_ETMs.tif"


def _sample() -> Pixels:
    """As a colour picture, which is what the assignment has."""
    from quantize.raster.io.gdal import open_raster

    with open_raster(str(_sample_path())) as scene:
        bands = np.ascontiguousarray(scene.read(SAMPLE_BANDS).transpose(1, 2, 0))
    low, high = np.percentile(bands, SAMPLE_PERCENTILES, axis=(0, 1))
    return _picture(((bands - low) / (high - low) * 255).round().clip(0, 255).astype(np.uint8))
