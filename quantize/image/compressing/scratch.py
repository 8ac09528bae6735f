"""The working memory of the parse. `kernels.compressing.strip` says what each array holds."""

import numpy as np

from quantize.kernels.compressing.repeats import HASH_BITS
from quantize.kernels.compressing.strip import (
    MOST_WAYS,
    PLANE,
    REPEAT,
    STATE_PLANES,
    Row,
    Stream,
    Ways,
)
from quantize.kernels.jit.loader import aligned_zeros
from quantize.kernels.simd import LANES


def scratch_for(height: int, width: int, distances: list[int]) -> tuple[Row, Ways, Stream]:
    """For a strip in which copies are sought around these distances."""
    padded, margin = width + LANES, max(distances, default=0) + LANES
    row = Row(
        aims=aligned_zeros((LANES * padded,)),
        carried=aligned_zeros((4 * padded,)),
        errors=aligned_zeros((4 * padded,)),
        repeats=np.zeros(padded, np.int32),
        origins=np.zeros(padded, np.int32),
    )
    labels = aligned_zeros((2 * PLANE,), np.int32)
    labels[:PLANE] = np.arange(PLANE) % MOST_WAYS
    ways = Ways(
        states=aligned_zeros((STATE_PLANES * PLANE,)),
        labels=labels,
        distances=np.array([0] * (REPEAT + 1) + distances, np.int64),
    )
    size = margin + height * (width + 1) + 2 * LANES
    stream = Stream(
        margin=margin,
        indices=np.zeros(size, np.uint8),
        shown=np.empty((4, size), np.float32),
        heads=np.zeros(1 << HASH_BITS, np.uint64),
    )
    return row, ways, stream
