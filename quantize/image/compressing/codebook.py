"""What deflate is expected to charge, and which colours are tried in place of each."""

import numpy as np

from quantize._typing import Array
from quantize.kernels.compressing.choices import list_choices
from quantize.kernels.compressing.strip import CHOICE_PLANES, INDEX, LITERAL_BITS, Codebook
from quantize.kernels.jit.loader import aligned_empty
from quantize.kernels.simd import LANES

# Typical prices; those measured from an earlier parse of the same picture gain nothing.
LITERAL_EXTRA_BITS = 1.5  # since literals share their code with the lengths of copies
LEAST_LITERAL_BITS = 3.5  # however common its colour, since copies take most of those pixels
# A copy is two codes, and then its distance's extra bits (RFC 1951, section 3.2.5). The codes are
# priced high, because deflate finds copies of its own among the literals.
RUN_BITS, CODE_BITS = 7, 12
DISTANCE_EXTRA = np.maximum(0, np.arange(30) // 2 - 1)
COPY_BITS = np.concatenate(
    [[np.inf, RUN_BITS], CODE_BITS + DISTANCE_EXTRA.repeat(1 << DISTANCE_EXTRA)[1:]],
    dtype=np.float32,
)


def choices_of(points: Array) -> Array:
    """For each colour, the indices of LANES colours near it, itself among them."""
    gaps, choices = (np.empty((len(points), LANES), kind) for kind in (np.float32, np.int32))
    list_choices(np.ascontiguousarray(points.T), gaps, choices)
    return choices


def codebook(points: Array, counts: Array, may_copy: bool) -> Codebook:
    """Lay a palette's points out for `choose_indices`, given how common each colour is."""
    colors = aligned_empty((256, LANES), np.float32)
    colors[:] = np.arange(LANES) == 4
    colors[: len(points), : points.shape[1]] = points
    odds = counts + counts.mean() / 8 + 1
    literals = (LITERAL_EXTRA_BITS - np.log2(odds / odds.sum())).round(2).clip(LEAST_LITERAL_BITS)
    indices = choices_of(points)
    choices = aligned_empty((len(points), CHOICE_PLANES, LANES), np.float32)
    choices[:, :4] = colors[:, :4].take(indices, axis=0).swapaxes(1, 2)
    choices[:, LITERAL_BITS], choices[:, INDEX] = literals[indices], indices
    return Codebook(
        colors=colors,
        coordinates=(np.arange(LANES) < 4).astype(np.float32),
        choices=choices,
        copy_bits=COPY_BITS if may_copy else np.full_like(COPY_BITS, np.inf),
    )
