"""What --effort means."""

from dataclasses import dataclass

from quantize.kernels.compressing.strip import WINDOW
from quantize.kernels.simd import LANES
from quantize.support.choices import EffortName


@dataclass(frozen=True)
class Effort:
    """How widely copies are sought, and how hard the file is then packed."""

    planned_rows: int  # rows above, searched around the pixel in the backward pass
    same_row: int  # sets of distances to the left
    far_rows: int  # rows above, searched more widely in the forward pass
    chain_depth: int
    level: int  # of deflate, from 1 to 12
    rounds: int = 1  # of choosing indices and then refitting the palette to them
    thorough: bool = False  # whether to try other layouts of the file too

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


EFFORTS: dict[EffortName, Effort] = {
    "fast": Effort(planned_rows=1, same_row=0, far_rows=0, chain_depth=0, level=5),
    "normal": Effort(planned_rows=2, same_row=1, far_rows=0, chain_depth=3, level=7),
    "best": Effort(6, same_row=12, far_rows=32, chain_depth=16, level=12, rounds=2, thorough=True),
}
