"""Write GIF a frame at a time, since Pillow's `save` renumbers colours and merges equal frames."""

import struct
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.image.encoding.frame_patches import changed_patch, clear_index
from quantize.image.encoding.png import Coding
from quantize.image.encoding.timing import rounded_delays
from quantize.image.metadata.credit import as_comment
from quantize.image.picture import Display

KEEP, CLEAR = 1, 2  # What happens to a frame's rectangle after it has been shown.
MAX_FIELD = 0xFFFF
TICK = 10  # milliseconds
BLOCK_BYTES = 255


def encode_gif(palette: Array, frames: Array, display: Display, coding: Coding) -> bytes:
    """The palette must be sRGB."""
    if len(palette) > 256:
        raise OutputError(f"GIF holds at most 256 colours, not {len(palette)}")
    if not np.isin(palette[:, 3:], (0, 255)).all():
        raise OutputError("GIF cannot hold partly transparent pixels; use PNG or WebP")
    if max(frames.shape[1:]) > MAX_FIELD:
        raise OutputError(f"GIF holds at most {MAX_FIELD} pixels a side")
    clear = clear_index(palette)
    animation = display.animation
    spare = clear if clear is not None or not animation or len(palette) == 256 else len(palette)
    bits = max(1, max(len(palette) - 1, spare or 0).bit_length())
    parts = [
        b"GIF89a" + struct.pack("<HHBBB", *frames.shape[:0:-1], 0xF0 | bits - 1, clear or 0, 0),
        palette[:, :3].tobytes().ljust(3 << bits, b"\0"),
    ]
    if animation and animation.plays != 1:
        repeats = min(max(0, animation.plays - 1), MAX_FIELD)
        parts.append(b"!\xff\x0bNETSCAPE2.0\x03\x01" + struct.pack("<HB", repeats, 0))
    parts.append(comment_extension(as_comment(display.tags.credit)))
    delays = rounded_delays(animation.delays, TICK) if animation else {0: 0}
    before = None
    for number, next_number in pairwise([*delays, min(delays)]):
        frame, following = frames[number], frames[next_number]
        # Drawing cannot make a pixel transparent again; only clearing the frame before can.
        must_clear = clear is not None and bool(((following == clear) & (frame != clear)).any())
        patch = changed_patch(frame, None if must_clear else before)
        # Players differ on what these two mean, so a GIF that has them keeps them.
        stored = animation.delays[number] if animation else 0
        delay = stored if stored in (0, TICK) else delays[number]
        options = {
            "offset": (patch.left, patch.top),
            "duration": min(delay, TICK * MAX_FIELD),
            "disposal": CLEAR if must_clear else KEEP if animation else 0,
        }
        choices = [(patch.indices, clear)]
        if before is not None and spare is not None:
            choices.append((patch.see_through(spare), spare))
        parts.append(min((_frame(*choice, options) for choice in choices), key=len))
        before = None if must_clear else frame
    return b"".join([*parts, b";"])


def comment_extension(text: bytes) -> bytes:
    blocks = (text[at : at + BLOCK_BYTES] for at in range(0, len(text), BLOCK_BYTES))
    return text and b"!\xfe" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"


def _frame(indices: Array, transparent: int | None, options: dict[str, Any]) -> bytes:
    if transparent is not None:
        options = {**options, "transparency": transparent}
    return b"".join(GifImagePlugin.getdata(Image.fromarray(indices), **options))
