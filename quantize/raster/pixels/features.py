"""From stored values to the points that are clustered."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling, logarithm
from quantize.kernels.bands import draw_in_tails, mix_planes, rescale_planes
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.scene import Scene
from quantize.spatial.smoothing import reach_of, smoothed


@dataclass(frozen=True, eq=False)
class Features:
    """Scale and offset, then scaling, any projection and any smoothing."""

    scene: Scene
    scaling: Scaling
    projection: Array | None = None
    sigma: float = 0
    edge: float = np.inf
    knee: float = 0  # see `draw_in_tails`; 0 leaves them

    @classmethod
    def saved_in(cls, model: SavedModel, scene: Scene) -> "Features":
        return cls(scene, model.scaling, model.projection, **model.smoothing)

    @property
    def halo(self) -> int:
        return reach_of(self.sigma, self.edge)

    def __call__(self, piece: Piece) -> Array:
        """float32 (features, rows, columns), finite even where there is no data."""
        raw = piece.raw.reshape(len(piece.raw), -1)
        valid = piece.valid.reshape(-1)
        if not self.scaling.curves:
            planes = np.empty(raw.shape, np.float32)
            zeros = self.scene.as_stored(self.scaling.offsets)
            gains = self.scene.scales / self.scaling.spreads
            rescale_planes(raw, valid.view(np.uint8), zeros, gains, planes)
            if self.scaling.kind == "log":
                planes[:, ~valid] = 1
                planes = logarithm(planes)
        else:
            planes = np.zeros(raw.shape, np.float32)
            planes[:, valid] = self.scaling.apply(self.scene.measurements(raw[:, valid].T)).T
        if self.knee:
            draw_in_tails(planes.reshape(-1), float(self.knee))
        planes = self.projected(planes).reshape(-1, *piece.valid.shape)
        return smoothed(planes, piece.valid, self.sigma, self.edge)

    def projected(self, planes: Array) -> Array:
        return planes if self.projection is None else mixed(planes, self.projection)

    def with_neighbors(self, piece: Piece) -> Array:
        """The features, followed by those of the pixel to the left, or its own if that has none."""
        planes = self(piece)
        beside = planes.copy()
        np.copyto(beside[..., 1:], planes[..., :-1], where=piece.valid[:, :-1])
        return np.concatenate([planes, beside])


def mixed(planes: Array, matrix: Array) -> Array:
    """`matrix.T @ planes` for flat float32 planes."""
    out = np.zeros((matrix.shape[1], planes.shape[1]), np.float32)
    mix_planes(planes, matrix.astype(np.float32, order="C"), out)
    return out
