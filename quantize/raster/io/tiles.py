"""Read whole tiles of a deflated GeoTIFF straight into planes.

Decoding is most of the time that a large scene takes. GDAL spends a third of that on copying each
tile through its cache, which is of no use to a tile that is read once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import deflate
import numpy as np

from quantize._typing import Array
from quantize.kernels.bands import unpack_tile
from quantize.kernels.jit.arguments import Fixed
from quantize.running.parallel import for_each

# Any other item, such as NBITS or SOURCE_COLOR_SPACE, means that GDAL converts the values.
PLAIN_STRUCTURE = {"COMPRESSION", "INTERLEAVE", "PREDICTOR", "LAYOUT", "OVERVIEW_RESAMPLING"}
Ranges = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class DeflatedTiles:
    """An open dataset, for one thread at a time."""

    dataset: Any
    is_differenced: bool
    tile_bands: int

    @classmethod
    def of(cls, dataset: Any) -> "DeflatedTiles | None":
        """None unless it is a local, little-endian file of deflated tiles of 8 or 16 bits."""
        structure = dataset.tags(ns="IMAGE_STRUCTURE")
        if not (
            dataset.driver == "GTiff"
            and dataset.dtypes[0] in ("uint8", "uint16", "int16")
            and dataset.block_shapes[0][1] != dataset.width
            and structure.get("COMPRESSION") == "DEFLATE"
            and structure.keys() <= PLAIN_STRUCTURE
            and not dataset.tags(1, ns="IMAGE_STRUCTURE")
            and Path(dataset.name).is_file()
        ):
            return None
        with Path(dataset.name).open("rb") as file:
            if file.read(2) != b"II":
                return None
        tile_bands = dataset.count if structure["INTERLEAVE"] == "PIXEL" else 1
        return cls(dataset, structure.get("PREDICTOR") == "2", tile_bands)

    def read(self, indexes: Sequence[int], out: Array, ranges: Ranges) -> bool:
        """Fill `out`, or return False for GDAL to: with parts of tiles, and with damaged ones."""
        sides = list(zip(ranges, self.dataset.block_shapes[0], self.dataset.shape, strict=True))
        is_whole = all(a % step == 0 and (b % step == 0 or b == end) for (a, b), step, end in sides)
        if not is_whole or out.dtype != self.dataset.dtypes[0]:
            return False
        places = product(*(range(*span, step) for span, step, _ in sides))
        (first_row, _), (first_column, _) = ranges
        parts = [(indexes[0], out)]
        if self.tile_bands == 1:
            parts = [(index, out[at : at + 1]) for at, index in enumerate(indexes)]
        chosen = (np.array(indexes[: len(parts[0][1])], np.int64) - 1) % self.tile_bands
        height, width = self.dataset.block_shapes[0]
        length = height * width * self.tile_bands * out.itemsize

        def unpack(stored: tuple[bytes, Array, int, int]) -> None:
            packed, planes, top, left = stored
            values = np.frombuffer(deflate.zlib_decompress(packed, length), out.dtype)
            tile, bands = values.reshape(height, width * self.tile_bands), Fixed(self.tile_bands)
            place = top - first_row, left - first_column
            unpack_tile(tile, bands, chosen, self.is_differenced, planes, *place)

        try:
            with Path(self.dataset.name).open("rb") as file:
                tiles = (
                    (self._packed(file, index, top, left, 2 * length), planes, top, left)
                    for (top, left), (index, planes) in product(places, parts)
                )
                for_each(unpack, tiles)
        except (OSError, ValueError, deflate.DeflateError):
            return False
        return True

    def _packed(self, file: Any, index: int, top: int, left: int, most: int) -> bytes:
        height, width = self.dataset.block_shapes[0]
        place = f"{left // width}_{top // height}"
        offset, size = (
            int(self.dataset.get_tag_item(f"BLOCK_{part}_{place}", "TIFF", index) or 0)
            for part in ("OFFSET", "SIZE")
        )
        file.seek(offset)
        return file.read(min(size, most))
