"""What deflate is expected to charge for each literal, length and distance."""

import numpy as np

from quantize._typing import Array
from quantize.kernels.compressing.strip import LONGEST_COPY, SHORTEST_COPY, WINDOW, Codebook
from quantize.kernels.simd import LANES

# Typical Huffman codes; prices measured from an earlier parse of the same picture gain nothing.
LENGTH_BITS = np.pad(
    4.2 + 1.3 * np.log2(np.arange(SHORTEST_COPY, LONGEST_COPY + 1) / SHORTEST_COPY),
    (SHORTEST_COPY, LANES),
    constant_values=np.inf,
)
LEAST_LITERAL_BITS = 3.5  # however common its colour, since copies take most of those pixels
# A distance is a code and then extra bits (RFC 1951, section 3.2.5).
DISTANCE_EXTRA = np.maximum(0, np.arange(30) // 2 - 1)
DISTANCE_BITS = 3.0 + np.concatenate([[0], DISTANCE_EXTRA.repeat(1 << DISTANCE_EXTRA)])


def neighbors_of(points: Array) -> Array:
    """The indices of the LANES nearest colours to each, itself first. A short list repeats."""
    planes = np.ascontiguousarray(points.T)
    gaps = np.square(planes[:, :, None] - planes[:, None]).sum(axis=0, dtype=np.float32)
    np.fill_diagonal(gaps, -1)
    # Positive floats sort as their bits do, and sorting with the index in the last byte is quick.
    order = np.sort(gaps.view(np.int32) & ~255 | np.arange(len(points), dtype=np.int32)) & 255
    return order.take(range(LANES), axis=1, mode="wrap").astype(np.int32)


def codebook(points: Array, counts: Array, reaches: list[int]) -> Codebook:
    """Lay a palette's points out for `choose_indices`, given how common each colour is."""
    colors = np.zeros((4, 256), np.float32)
    colors[: points.shape[1], : len(points)] = points.T
    neighbors = neighbors_of(points)
    odds = counts + counts.mean() / 8 + 1
    literals = (
        (1.5 - np.log2(odds / odds.sum())).round(2).clip(LEAST_LITERAL_BITS).astype(np.float32)
    )
    planes = np.concatenate([colors[:, neighbors], literals[None, neighbors]]).swapaxes(0, 1)
    distances = DISTANCE_BITS.astype(np.float32)
    spans = np.array(reaches, np.int64)[:, None] - np.arange(LANES)
    return Codebook(
        colors=colors,
        neighbors=np.ascontiguousarray(planes),
        neighbor_indices=neighbors,
        literal_bits=literals,
        length_bits=LENGTH_BITS.astype(np.float32),
        distance_bits=distances,
        reaches=spans[:, 0].copy(),
        reach_bits=np.where(spans > 0, distances[spans.clip(0, WINDOW)], np.float32(np.inf)),
    )
