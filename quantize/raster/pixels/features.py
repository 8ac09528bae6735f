"""From stored values to the points that are clustered."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.models.saved import SMOOTHING_KEYS, SavedModel
from quantize.cluster.models.scaling import Scaling, logarithm
from quantize.errors import OptionError
from quantize.kernels.bands import draw_in_tails, measure_mixtures, mix_planes, rescale_planes
from quantize.kernels.jit.loader import aligned_empty
from quantize.kernels.simd import LANES
from quantize.raster.pixels.sampling import FIXED_SIDE, Drawn, Sample
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene
from quantize.spatial.smoothing import edge_between, reach_of, smoothed
from quantize.support.choices import ScaleName
from quantize.support.phrases import phrase

# Before smoothing, values beyond this many deviations are drawn in, so that one bright roof does
# not outweigh the field around it. Tuned on the labelled scenes of docs/benchmarks.md.
KNEE = 0.9


@dataclass(frozen=True, eq=False)
class Features:
    """A scene's scale and offset, then scaling, any projection and any smoothing."""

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
    def smoothing(self) -> dict[str, float]:
        """As a saved model holds it."""
        return {name: getattr(self, name) for name in SMOOTHING_KEYS} if self.sigma else {}

    @property
    def halo(self) -> int:
        return reach_of(self.sigma, self.edge)

    @property
    def count(self) -> int:
        return len(self.scene.bands) if self.projection is None else self.projection.shape[1]

    @property
    def are_rescaled_bands(self) -> bool:
        """Whether each is only (stored value - zero) * gain; see `zeros_and_gains`."""
        return self._is_linear and self.projection is None and not self.sigma

    @property
    def _is_linear(self) -> bool:
        return not self.scaling.curves and self.scaling.kind != "log"

    @property
    def zeros_and_gains(self) -> tuple[Array, Array]:
        return self.scene.as_stored(self.scaling.offsets), self.scene.scales / self.scaling.spreads

    def __call__(self, chip: Chip) -> Array:
        """float32 (features, rows, columns), finite even where there is no data."""
        planes = self._scaled(chip.raw.reshape(len(chip.raw), -1), chip.valid.reshape(-1))
        if self.knee:
            draw_in_tails(planes.reshape(-1), float(self.knee))
        planes = self._projected(planes).reshape(-1, *chip.valid.shape)
        return smoothed(planes, chip.valid, self.sigma, self.edge)

    def lengths(self, chip: Chip) -> Array:
        """Of each pixel's features, as one float32 plane."""
        is_mixture = self.projection is not None and not (self.sigma or self.knee)
        if not (is_mixture and self._is_linear and chip.valid.size >= LANES):
            return lengths_of(self(chip))
        raw, valid = chip.raw.reshape(len(chip.raw), -1), chip.valid.reshape(-1).view(np.uint8)
        matrix = np.ascontiguousarray(self.projection, np.float32)
        held, out = aligned_empty((len(raw), LANES), np.float32), np.empty(len(valid), np.float32)
        measure_mixtures(raw, valid, *self.zeros_and_gains, matrix, held, out)
        return out.reshape(chip.valid.shape)

    def of(self, sample: Sample) -> Drawn:
        """At the pixels and patches of a sample."""
        if self.sigma:
            return self._read(sample, Features.__call__, self.halo)
        # No neighbours are needed, so the values at hand spare a second reading.
        return sample.drawn.mapped(
            lambda rows: self._projected(self.scaling.apply(rows).T.astype(np.float32, order="C")).T
        )

    def of_every_pixel(self, sample: Sample) -> Array:
        """A row for each pixel of the scenes that a sample is from."""
        every = [replace(s, windows=s.scene.windows(FIXED_SIDE), stride=1) for s in sample.samplers]
        return self._read(replace(sample, samplers=every), Features.__call__, self.halo).rows

    def with_smoothing(self, sample: Sample, sigma: float) -> "Features":
        """With the difference that marks an edge taken from the sample's pixels and neighbours."""
        drawn_in = replace(self, knee=KNEE if self.scaling.kind == "standard" else 0)
        pixels, neighbors = np.hsplit(drawn_in._read(sample, Features._with_neighbors, 1).rows, 2)
        return replace(drawn_in, sigma=sigma, edge=edge_between(pixels, neighbors))

    def _scaled(self, raw: Array, valid: Array) -> Array:
        if self.scaling.curves:
            planes = np.zeros(raw.shape, np.float32)
            planes[:, valid] = self.scaling.apply(self.scene.measurements(raw[:, valid].T)).T
            return planes
        planes = np.empty(raw.shape, np.float32)
        rescale_planes(raw, valid.view(np.uint8), *self.zeros_and_gains, planes)
        if self.scaling.kind != "log":
            return planes
        planes[:, ~valid] = 1
        return logarithm(planes)

    def _projected(self, planes: Array) -> Array:
        if self.projection is None:
            return planes
        out = np.zeros((self.projection.shape[1], planes.shape[1]), np.float32)
        mix_planes(planes, self.projection.astype(np.float32, order="C"), out)
        return out

    def _with_neighbors(self, chip: Chip) -> Array:
        """The features, followed by those of the pixel to the left, or its own if that has none."""
        planes = self(chip)
        beside = planes.copy()
        np.copyto(beside[..., 1:], planes[..., :-1], where=chip.valid[:, :-1])
        return np.concatenate([planes, beside])

    def _read(
        self, sample: Sample, planes: Callable[["Features", Chip], Array], halo: int
    ) -> Drawn:
        return sample.draw(partial(_in_units_of, self, planes), halo)


def lengths_of(planes: Array) -> Array:
    return np.sqrt(sum(plane * plane for plane in planes))


def fit_features(
    sample: Sample, notes: list[str], *, scale: ScaleName, pca: int | None, smooth: float | None
) -> Features:
    """Learn the scaling, the principal components and the smoothing from a sample."""
    scaling = Scaling.fitted(scale, sample.values, sample.scene.names)
    projection = None if pca is None else _principal_components(sample.scaled(scaling), pca, notes)
    features = Features(sample.scene, scaling, projection)
    return features.with_smoothing(sample, float(smooth)) if smooth else features


def _in_units_of(
    features: Features, planes: Callable[[Features, Chip], Array], scene: Scene, chip: Chip
) -> Array:
    """Each tile has a scale and an offset of its own."""
    return planes(replace(features, scene=scene), chip)


def _principal_components(scaled: Array, count: int, notes: list[str]) -> Array:
    if count > scaled.shape[1]:
        raise OptionError(f"{scaled.shape[1]} bands have no {count} principal components")
    spreads, axes = principal_axes(np.atleast_2d(np.cov(scaled.T, ddof=0)))
    notes.append(
        phrase(
            "{count} principal components hold {share:.1%} of the variance.",
            count=min(count, len(spreads)),
            share=np.square(spreads[:count]).sum() / np.square(spreads).sum(),
        )
    )
    return np.ascontiguousarray(axes[:, :count])
