"""What --effort means."""

from dataclasses import dataclass

from quantize.kernels.compressing.strip import WINDOW
from quantize.kernels.simd import LANES
from quantize.support.choices import EffortName


@dataclass(frozen=True)
class Effort:
    """How widely copies are sought, and how hard the file is then packed."""

    rows: int  # above, which are searched for copies
    sideways: int  # further sets of distances to either side, in each of those rows
    level: int  # of deflate, from 1 to 12
    rounds: int = 1  # of choosing indices and then refitting the palette to them
    thorough: bool = False  # whether to try other layouts of the file too

    def distances(self, width: int) -> list[int]:
        """The middle of each set of distances that is searched."""
        sides = range(-self.sideways * LANES, self.sideways * LANES + 1, LANES)
        middles = (row * (width + 1) + side for row in range(1, self.rows + 1) for side in sides)
        return list(dict.fromkeys(middle for middle in middles if 0 < middle <= WINDOW))


EFFORTS: dict[EffortName, Effort] = {
    "fast": Effort(rows=1, sideways=0, level=4),
    "normal": Effort(rows=1, sideways=0, level=7),
    "best": Effort(rows=8, sideways=1, level=12, rounds=2, thorough=True),
}
