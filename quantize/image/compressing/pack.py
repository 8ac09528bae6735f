"""Find the order of the palette and the layout that make the smallest file of the same picture."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.image.compressing.result import Compressed
from quantize.image.encoding import png
from quantize.image.encoding.encode import encode
from quantize.image.encoding.png import Coding
from quantize.image.encoding.webp import USUAL_LEVEL
from quantize.image.indexed import IndexedImage
from quantize.image.palettes.fit import with_channels
from quantize.kernels.compressing import filters
from quantize.running.parallel import ordered_map

Layout = tuple[IndexedImage, Coding]

# A picture with this share in one colour is a graphic. A longer search for copies pays there, and
# deflate's optimal parsing, from level 10, does if the picture is small enough to wait for.
FLAT_SHARE, FLAT_LEVEL, SMALL_PIXELS = 0.15, 9, 1 << 20
# Where this share of the pixels differ from the one before, there are no long copies to seek.
BUSY_SHARE, SAMPLED_ROWS = 0.25, 7
ROW_FILTERS = (filters.NO_FILTER, filters.LEFT, filters.BY_ENTROPY, filters.BY_PAIRS)
# Layouts are tried quickly on some bands of rows. The few that come near the best are then packed
# in full, since a quick trial can be out by that much.
TRIAL_BANDS, TRIAL_PIXELS, TRIAL_LEVEL = 8, 1 << 19, 6
FINALISTS, NEAR_THE_BEST = 3, 1.06


def packed(
    image: IndexedImage, file_format: str, coding: Coding, thorough: bool, keep_order: bool
) -> Compressed:
    """The result depends only on the pixels, so packing a packed picture gives the same bytes."""
    if Coding.level < coding.level < FLAT_LEVEL:
        coding = replace(coding, level=_level_for(image, file_format, coding.level))
    is_indexed = len(image.palette) <= 256 and image.palette.dtype == np.uint8
    if is_indexed and not keep_order:
        image = reordered(image, -image.counts)
    layouts = [(image, coding)] if is_indexed or file_format != "png" else []
    if file_format == "webp" and thorough:  # libwebp does not always gain by trying harder.
        layouts.append((image, replace(coding, level=USUAL_LEVEL)))
    if file_format == "png":
        if is_indexed and len(image.palette) <= 16:
            # Copies start at any pixel only if each has a byte to itself.
            layouts.append((image, replace(coding, whole_bytes=True)))
        if is_indexed and thorough and not keep_order:
            brightness = image.palette[:, :3].astype(int) @ [299, 587, 114]
            layouts.append((reordered(image, brightness), coding))
        if not is_indexed or (thorough and not keep_order):
            layouts.append((image, replace(coding, direct=True)))
        if thorough or not is_indexed:
            layouts = _finalists(layouts)

    def pack(layout: Layout) -> Compressed:
        return Compressed.of(layout[0], file_format, _encoded(*layout, file_format), layout[1])

    return min(ordered_map(pack, layouts), key=lambda result: len(result.content))


def _level_for(image: IndexedImage, file_format: str, usual: int) -> int:
    """At the normal effort, how hard this picture repays being packed."""
    is_png, rows = file_format == "png", image.frames[:, ::SAMPLED_ROWS]
    if image.counts.max() > FLAT_SHARE * image.frames.size:
        return FLAT_LEVEL + (is_png and image.frames.size <= SMALL_PIXELS)
    is_busy = np.count_nonzero(rows[..., 1:] != rows[..., :-1]) > BUSY_SHARE * rows.size
    return usual - bool(is_png and is_busy)


def reordered(image: IndexedImage, key: Array) -> IndexedImage:
    """Without unused colours, sorted by `key`; translucent ones first, which shortens tRNS."""
    rgba = with_channels(image.palette, 4)
    order = np.lexsort((rgba.view(np.uint32)[:, 0], key, rgba[:, 3] == 255))
    order = order[image.counts[order] > 0]
    table = np.zeros(256, np.uint8)
    table[order] = np.arange(len(order))
    frames = np.frombuffer(bytearray(image.frames.data).translate(table.tobytes()), np.uint8)
    return replace(
        image,
        palette=image.palette[order],
        frames=frames.reshape(image.frames.shape),
        counts=image.counts[order],
    )


def _encoded(image: IndexedImage, coding: Coding, file_format: str) -> bytes:
    return encode(image.palette, image.frames, image.display, file_format, coding)


def _finalists(layouts: list[Layout]) -> list[Layout]:
    """Each layout with each row filter, of which the most promising are left."""
    trials = [
        (image, replace(coding, row_filter=row_filter))
        for image, coding in layouts
        for row_filter in ROW_FILTERS + (png.BY_COST,) * coding.direct
    ]
    sizes = np.array(list(ordered_map(_trial_size, trials)))
    ranking = np.argsort(sizes, kind="stable")[:FINALISTS]
    return [trials[number] for number in ranking if sizes[number] <= NEAR_THE_BEST * sizes.min()]


def _trial_size(layout: Layout) -> int:
    image, coding = layout
    frame = image.frames[0]
    rows = max(2, TRIAL_PIXELS // TRIAL_BANDS // frame.shape[1])
    bands = np.array_split(frame, TRIAL_BANDS)
    sample = np.concatenate([band[max(0, len(band) - rows) // 2 :][:rows] for band in bands])
    still = replace(image.display, animation=None)
    return len(
        png.encode_png(image.palette, sample[None], still, replace(coding, level=TRIAL_LEVEL))
    )
