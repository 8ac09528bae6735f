"""Regions as people draw them: superpixels, merged by colour, texture and the edges between them.

The weights were tuned on 45 training pictures of the Berkeley segmentation data set.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.points import nearest_centers
from quantize.cluster.sample import sample_positions
from quantize.image.picture import Picture
from quantize.image.segmenting.superpixels import PIXELS_EACH, WorkingCopy
from quantize.kernels.segmenting.merging import Powers
from quantize.spatial.blurring import blurred
from quantize.spatial.components import Borders
from quantize.spatial.merging import MergeTree, chi_squares, diffused, merge_tree

Merge = int | Literal["auto"]

SUPERPIXELS, MOST_TIMES_IN_A_STACK = 900, 5
# Large pictures are reduced towards the size that the filters were tuned at.
WORKING_PIXELS = 150_000
FINE_SIGMA, COARSE_SIGMA, TEXTURE_SIGMA = 0.7, 1.6, 1.2
# Fainter texture than this, in units of L, counts as none.
FAINTEST_TEXTURE = 0.3
# How much more the direction of a texture counts than its strength.
DIRECTION_WEIGHT = 3

# Colours and textures are each clustered into this many words, from a sample.
WORDS, SAMPLED_PIXELS = 32, 3000
# Near words share their votes, over this share of the usual squared distance between the nearest.
SHARING = 0.2
# And at least over these distances, or a plain wall's noise would be many colours and textures.
SAME_COLOR, SAME_TEXTURE = 2.0, 0.1

# Histograms diffuse between superpixels that are alike, which shows the weak stretches of a long
# boundary. They are compared after few steps and after many.
NEAR_STEPS, FAR_STEPS = 2, 16
FLOW, FLOW_FALLOFF = 50, 3

# What makes a border between two superpixels strong.
GRADIENT_SCALE, STEP_SCALE = 0.4, 0.8  # before their logarithms
CUE_WEIGHTS = {
    "gradient": 0.49,
    "step in lightness": 0.43,
    "length": -0.18,
    "texture": 0.44,
    "near colour": 0.74,
    "near texture": 0.55,
    "far colour": 0.79,
    "far texture": 0.43,
}
BIAS = -0.97
# Beside the whole regions' histograms of colour, which count as 1.
TEXTURE_WEIGHT = 0.58
POWERS = Powers(size=0.18, length=0.1)
# The powers hold for two dimensions, and shrink by so much of a stack's third. With none of it,
# small balls were merged away; with all, slivers of their rims were kept.
THIRD_DIMENSION = 0.5
# Across transparency, as strong as the plainest edge.
GAP_STRENGTH = 4.0
# Left to itself, merging stops at this cost.
STRONG = 1.38


@dataclass(frozen=True, eq=False)
class RegionTree:
    """A picture's superpixels, and the order in which they merge."""

    copy: WorkingCopy
    superpixels: Array
    merges: MergeTree

    @classmethod
    def of(cls, picture: Picture, count: int, seed: int) -> "RegionTree":
        """Starting from `count` superpixels."""
        copy = WorkingCopy.of(picture, count, WORKING_PIXELS)
        planes = copy.planes()
        labels = copy.superpixels(planes, count)
        return cls(copy, copy.enlarged(labels), _merges(planes, labels, seed))

    def cut(self, merge: Merge) -> Array:
        """Labels from 1, with 0 where the picture is transparent."""
        count = self.merges.count_at(STRONG) if isinstance(merge, str) else merge
        return self.copy.tidied(self.merges.cut(count).astype(np.uint16)[self.superpixels])


def starting_superpixels(picture: Picture, merge: Merge) -> int:
    """A stack needs more to resolve as much, if it has the voxels for them."""
    times = min(math.isqrt(len(picture.frames)), MOST_TIMES_IN_A_STACK)
    usual = max(SUPERPIXELS, min(SUPERPIXELS * times, len(picture.pixels) // PIXELS_EACH))
    return usual if isinstance(merge, str) else max(usual, merge)


def _merges(planes: Array, labels: Array, seed: int) -> MergeTree:
    borders, sizes = Borders.of(labels), np.bincount(labels.reshape(-1))
    cues, colors, textures = _describe(planes, labels, borders, seed)
    strengths = sum(CUE_WEIGHTS[name] * cue for name, cue in cues.items()) + np.array(BIAS)
    # Sizes and lengths are relative to the picture's, so one cost stops the merging at any size.
    area = sizes[1:].sum()
    page_side = max(2, math.sqrt(labels[0].size))
    dimensions = 2 + THIRD_DIMENSION * min(1, math.log(len(labels), page_side))
    return merge_tree(
        sizes / area,
        borders.in_units_of(_face(area, labels)),
        strengths,
        GAP_STRENGTH,
        Powers(POWERS.size * 2 / dimensions, POWERS.length / (dimensions - 1)),
        histograms=np.hstack([colors, TEXTURE_WEIGHT * textures]),
    )


def _describe(
    planes: Array, labels: Array, borders: Borders, seed: int
) -> tuple[dict[str, Array], Array, Array]:
    """The cues of each border, and each superpixel's histograms of colour and of texture."""
    fine = blurred(planes, FINE_SIGMA)
    count = int(labels.max())
    colors = _histograms(planes, labels, count, SAME_COLOR, seed)
    every_other = np.s_[..., ::2, ::2]  # Textures are blurred, so a quarter of them will do.
    energies = _texture_energies(planes[0], fine[0], every_other)
    textures = _histograms(energies, labels[every_other], count, SAME_TEXTURE, seed)
    first, second = fine[0].reshape(-1).take(borders.sides)
    lengths = borders.lengths / _face(np.count_nonzero(labels) / count, labels)
    cues = {
        "gradient": borders.mean(
            np.log1p(GRADIENT_SCALE * _gradients(fine, borders.sides)).mean(axis=0)
        ),
        # Texture steps up as often as down along a border; a true edge keeps its sign.
        "step in lightness": np.log1p(STEP_SCALE * np.abs(borders.mean(first - second))),
        "length": np.log(lengths),
        "texture": chi_squares(borders, textures),
    }
    unlikeness = chi_squares(borders, colors) + cues["texture"] + cues["gradient"] / 2
    flows = FLOW * lengths * np.exp(-FLOW_FALLOFF * unlikeness)
    for name, histograms in (("colour", colors), ("texture", textures)):
        near = diffused(borders, flows, histograms, NEAR_STEPS)
        far = diffused(borders, flows, near, FAR_STEPS - NEAR_STEPS)
        cues[f"near {name}"] = np.sqrt(chi_squares(borders, near))
        cues[f"far {name}"] = np.sqrt(chi_squares(borders, far))
    return cues, colors, textures


def _face(size: float, labels: Array) -> float:
    """The pixels along one side of a square of this size; in a stack, on one face of a cube."""
    pages = min(len(labels), size ** (1 / 3))
    return math.sqrt(size * pages)


def _slope(values: Array, axis: int) -> Array:
    return np.gradient(values, axis=axis) if values.shape[axis] > 1 else np.zeros_like(values)


def _gradients(planes: Array, places: Array) -> Array:
    """The length of the colour gradient at flat positions."""
    axes = [axis for axis in (1, 2, 3) if planes.shape[axis] > 1]
    squares = sum(np.square(_slope(planes, axis)).sum(axis=0) for axis in axes or [3])
    return np.sqrt(np.take(squares, places))


def _texture_energies(lightness: Array, fine: Array, kept: tuple[object, ...]) -> Array:
    """The logarithm of how much lightness varies nearby: in four directions, and at two scales."""
    down, across = _slope(fine, 1), _slope(fine, 2)
    diagonals = (down + across) * math.sqrt(0.5), (down - across) * math.sqrt(0.5)
    details = lightness - fine, fine - blurred(lightness, COARSE_SIGMA)
    responses = np.abs([down, across, *diagonals, *details])
    energies = np.log(blurred(responses, TEXTURE_SIGMA)[kept] + FAINTEST_TEXTURE)  # type: ignore[index]
    energies[:4] += (DIRECTION_WEIGHT - 1) * (energies[:4] - energies[:4].mean(axis=0))
    return energies


def _histograms(planes: Array, labels: Array, count: int, same: float, seed: int) -> Array:
    """For labels 0 to `count`, the share of their pixels that is nearest to each k-means word."""
    rows, labels = planes.reshape(len(planes), -1).T, labels.reshape(-1)
    candidates = np.flatnonzero(labels) if labels.any() else np.arange(len(labels))
    sample = rows[sample_positions(candidates, SAMPLED_PIXELS, seed)]
    words = kmeans(sample, WORDS, algorithm="fast", seed=seed).centers.astype(np.float32)
    votes = labels * len(words) + nearest_centers(rows, words)
    counts = np.bincount(votes, minlength=(count + 1) * len(words)).reshape(count + 1, -1)
    gaps = np.square(words[:, None] - words).sum(axis=2)
    usual = np.median(np.sort(gaps, axis=1)[:, min(1, len(words) - 1)])
    sharing = np.exp(-gaps / (2 * max(SHARING * usual, same**2)))
    sharing = np.pad(
        sharing / sharing.sum(axis=1, keepdims=True), [(0, 0), (0, WORDS - len(words))]
    )
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    return np.einsum("lw,wv->lv", shares, sharing.astype(np.float32))
