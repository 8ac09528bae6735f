"""Find the order of the palette and the layout that make the smallest file of the same picture."""

from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.image.encoding import png
from quantize.image.encoding.encode import encode
from quantize.image.encoding.png import Coding
from quantize.image.indexed import IndexedImage
from quantize.image.palettes.fit import with_channels

# A longer search for copies pays where there are long runs, and is cheap there.
FLAT_SHARE, FLAT_LEVEL = 0.3, 9
TRIAL_BANDS, TRIAL_PIXELS, TRIAL_LEVEL = 4, 1 << 17, 4


@dataclass(frozen=True, eq=False, repr=False)
class Compressed(IndexedImage):
    """An indexed image with its file's content, which `save` writes if the suffix agrees."""

    file_format: str = "png"
    content: bytes = b""
    coding: Coding | None = None

    def to_bytes(self, file_format: str | None = None) -> bytes:
        """The content of a file, by default in the format that was aimed at."""
        if file_format in (None, self.file_format):
            return self.content
        return encode(self.palette, self.frames, self.display, file_format, self.coding)

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")


def packed(
    image: IndexedImage, file_format: str, level: int, thorough: bool, keep_order: bool
) -> Compressed:
    """The result depends only on the pixels, so packing a packed picture gives the same bytes."""
    is_png = file_format == "png"
    is_flat = image.counts.max() > FLAT_SHARE * image.frames.size
    coding = Coding(FLAT_LEVEL if is_flat and Coding.level < level < FLAT_LEVEL else level)
    plain = image if keep_order else _reordered(image, -image.counts)
    trials = [(plain, coding)]
    if is_png and len(plain.palette) <= 16:
        # Copies start at any pixel only if each has a byte to itself.
        trials.append((plain, replace(coding, whole_bytes=True)))
    if is_png and thorough:
        brightness = plain.palette[:, :3].astype(int) @ [299, 587, 114]
        graded = plain if keep_order else _reordered(plain, brightness)
        if row_filter := _best_filter(graded):
            trials.append((graded, replace(coding, row_filter=row_filter)))
    return min((_encoded(*trial, file_format) for trial in trials), key=lambda c: len(c.content))


def _encoded(image: IndexedImage, coding: Coding, file_format: str) -> Compressed:
    content = encode(image.palette, image.frames, image.display, file_format, coding)
    parts = image.palette, image.frames, image.counts, image.mse, image.display
    return Compressed(*parts, file_format, content, coding)


def _reordered(image: IndexedImage, key: Array) -> IndexedImage:
    """Without unused colours, sorted by `key`; translucent ones first, which shortens tRNS."""
    rgba = with_channels(image.palette, 4)
    order = np.lexsort((rgba.view(np.uint32)[:, 0], key, rgba[:, 3] == 255))
    order = order[image.counts[order] > 0]
    table = np.zeros(256, np.uint8)
    table[order] = np.arange(len(order))
    frames = np.frombuffer(bytearray(image.frames.data).translate(table.tobytes()), np.uint8)
    palette, counts = image.palette[order], image.counts[order]
    return IndexedImage(
        palette, frames.reshape(image.frames.shape), counts, image.mse, image.display
    )


def _best_filter(image: IndexedImage) -> int:
    """The row filter that does best on a few bands of the first frame."""
    frame = image.frames[0]
    rows = max(2, TRIAL_PIXELS // TRIAL_BANDS // frame.shape[1])
    bands = (
        band[max(0, len(band) - rows) // 2 :][:rows] for band in np.array_split(frame, TRIAL_BANDS)
    )
    sample = np.concatenate(list(bands))
    depth = png.bit_depth(len(image.palette))
    return min(
        range(5), key=lambda kind: len(png.deflated(sample, depth, Coding(TRIAL_LEVEL, kind)))
    )
