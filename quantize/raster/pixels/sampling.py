"""Draw pixels from all over a scene, without reading all of a large one."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Window
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map

SAMPLE_PIXELS, SAMPLE_VALUES = 100_000, 5_000_000
# A scene with fewer values is read whole; of a larger one, this many or this share.
WHOLE_VALUES, READ_SHARE = 24_000_000, 1 / 14
FIXED_SIDE = 512
GOLDEN = (math.sqrt(5) - 1) / 2

# Turns a piece into planes of the same size, along any leading axes.
Planes = Callable[[Piece], Array]


@dataclass(frozen=True, eq=False)
class Sampler:
    """Gives the same pixels each time it is asked."""

    scene: Scene
    windows: list[Window]
    stride: float

    @classmethod
    def of(cls, scene: Scene, share: float = 1) -> tuple["Sampler", Array]:
        """A sampler of about `share` of the usual number of pixels, and their stored values."""
        wanted = share * min(SAMPLE_PIXELS, SAMPLE_VALUES // len(scene.bands))
        values = scene.grid.height * scene.grid.width * len(scene.bands)
        # A fixed cut gives a scene the same sample whichever way its file is laid out.
        every = scene.windows(FIXED_SIDE if values <= WHOLE_VALUES else None)
        windows = _spread(every, max(READ_SHARE, WHOLE_VALUES / values))
        sampler = cls(scene, windows, max(1, sum(math.prod(w.shape) for w in windows) / wanted))
        rows = sampler.rows(stored_planes)
        if len(rows) < wanted / 4 and (sampler.stride > 1 or len(windows) < len(every)):
            # Most of it is masked, so find where the data is.
            counts = list(ordered_map(partial(_valid_count, scene), every, portable=True))
            windows = [window for window, count in zip(every, counts, strict=True) if count]
            sampler = cls(scene, windows, max(1, sum(counts) / wanted))
            rows = sampler.rows(stored_planes)
        return sampler, rows

    def rows(self, planes: Planes, halo: int = 0) -> Array:
        """A row for each pixel. `planes` sees `halo` more pixels on every side."""
        work = partial(pick, self.scene, planes, halo, self.stride)
        parts = list(ordered_map(work, self.windows, portable=True))
        return np.concatenate(parts) if parts else np.empty((0, len(self.scene.bands)))


def pick(scene: Scene, planes: Planes, halo: int, stride: float, window: Window) -> Array:
    """One valid pixel of each `stride` in a window."""
    wider = scene.grid.widened(window, halo)
    piece, own = scene.read(wider), window.within(wider)
    valid = piece.valid[own]
    is_full = valid.all()
    values = planes(piece)[..., *own]
    if is_full and stride == 1:
        return values.reshape(-1, valid.size).T
    places = _one_of_each(stride, int(np.count_nonzero(valid)), window)
    rows, columns = np.divmod(places if is_full else np.flatnonzero(valid)[places], valid.shape[1])
    return np.array([values[at][rows, columns] for at in np.ndindex(values.shape[:-2])]).T


def _one_of_each(stride: float, total: int, window: Window) -> Array:
    if stride == 1:
        return np.arange(total)
    rng = np.random.default_rng([window.rows.start, window.columns.start])
    count = min(total, int(total / stride + rng.random()))
    return ((np.arange(count) + rng.random(count)) * (total / max(count, 1))).astype(int)


def stored_planes(piece: Piece) -> Array:
    return piece.raw


def nothing_left(scene: Scene) -> InputError:
    """The error for a scene without a valid pixel. It names what alone removes them all."""
    with closing(scene):
        removed = sum((scene.read(window).removed() for window in scene.windows()), Counter[str]())
    pixels = scene.grid.height * scene.grid.width
    causes = [name for name, count in removed.items() if count == pixels]
    if causes and not set(causes) >= set(scene.names):
        return InputError(f"no pixel holds data: all are removed by {', '.join(causes)}")
    return InputError("no pixel holds data in every band; check the nodata values and any mask")


def _valid_count(scene: Scene, window: Window) -> int:
    return int(np.count_nonzero(scene.read(window).valid))


def _spread(windows: list[Window], share: float) -> list[Window]:
    """About that share of the windows, on a lattice that favours no row or column."""
    if share >= 1:
        return windows
    count = math.ceil(share * len(windows))
    across = sum(w.rows == windows[0].rows for w in windows)
    steps = np.arange(count) + 0.5
    rows = steps / count * (len(windows) // across)
    columns = steps * GOLDEN % 1 * across
    return [windows[at] for at in np.unique(rows.astype(int) * across + columns.astype(int))]


def thinned(values: Array, most: int) -> Array:
    """A view of evenly spaced rows."""
    return values[:: 1 + len(values) // most]
