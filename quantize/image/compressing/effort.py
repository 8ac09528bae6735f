"""What --quality and --effort mean."""

from dataclasses import dataclass

import numpy as np

from quantize.kernels.compressing.strip import WINDOW
from quantize.kernels.simd import LANES

# Quality, then the colours, the price of a bit in typical palette errors, and the dithering.
# Dithering stops at low quality, where it would show as lines and cost more than it mends.
QUALITY_TABLE = np.array([
    [-20, 2, 1.2, 0.0],
    [0, 8, 1.2, 0.0],
    [20, 24, 1.2, 0.0],
    [40, 64, 1.2, 0.0],
    [55, 128, 1.2, 0.15],
    [70, 224, 1.1, 0.4],
    [80, 256, 0.67, 0.45],
    [100, 256, 0.1, 0.65],
])  # fmt: skip
LOWEST_QUALITY = QUALITY_TABLE[0, 0]


@dataclass(frozen=True)
class Quality:
    colors: int
    bit_price: float
    dither: float

    @classmethod
    def at(cls, quality: float, most_colors: int) -> "Quality":
        levels, colors, prices, dithers = QUALITY_TABLE.T
        count = min(most_colors, round(2 ** np.interp(quality, levels, np.log2(colors))))
        price = 2 ** np.interp(quality, levels, np.log2(prices))
        dither = min(np.interp(quality, levels, dithers), np.interp(count, colors, dithers))
        return cls(count, round(float(price), 4), float(dither))


@dataclass(frozen=True)
class Effort:
    """How widely copies are sought, and how hard the file is then packed."""

    planned_rows: int  # rows above, searched around the pixel in the backward pass
    same_row: int  # sets of distances to the left
    far_rows: int  # rows above, searched more widely in the forward pass
    chain_depth: int
    level: int
    thorough: bool  # whether to try other layouts of the file too

    def reaches(self, width: int) -> tuple[list[int], int]:
        """The sets of distances to try, and how many of them, from the first, are planned."""

        def above(rows: int, sideways: tuple[int, ...]) -> list[int]:
            centers = (row * (width + 1) + side for row in range(1, rows + 1) for side in sideways)
            reaches = (center + LANES // 2 - 1 for center in centers)
            return [reach for reach in reaches if 0 < reach <= WINDOW]

        planned = above(self.planned_rows, (0,))
        left = [LANES * (number + 1) + 1 for number in range(self.same_row)]
        others = left + above(self.far_rows, (0, -LANES, LANES))
        return list(dict.fromkeys(planned + others)), len(planned)


EFFORTS = {
    "fast": Effort(planned_rows=1, same_row=0, far_rows=0, chain_depth=0, level=5, thorough=False),
    "normal": Effort(3, 1, 0, 2, level=7, thorough=False),
    "best": Effort(6, 12, 32, 16, level=12, thorough=True),
}
