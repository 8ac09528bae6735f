"""Write GIF a frame at a time, since Pillow's `save` renumbers colours and merges equal frames."""

import struct
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from PIL import GifImagePlugin, Image

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.image.containers.gif import APPLICATION, COMMENT, CONTROL, IMAGE, TRAILER
from quantize.image.encoding.frame_patches import changed_patch, clear_index
from quantize.image.encoding.png import Coding
from quantize.image.encoding.timing import rounded_delays
from quantize.image.metadata.credit import as_comment
from quantize.image.picture import Display

KEEP, CLEAR = 1, 2  # What happens to a frame's rectangle after it has been shown.
MAX_FIELD = 0xFFFF
TICK = 10  # milliseconds
BLOCK_BYTES = 255


class Turn(NamedTuple):
    """A frame that is written, and how it follows the one before."""

    number: int
    before: int | None  # the frame that it is drawn over; None on an empty screen
    delay: int  # in milliseconds
    disposal: int

    @property
    def must_clear(self) -> bool:
        return self.disposal == CLEAR


def encode_gif(palette: Array, frames: Array, display: Display, coding: Coding) -> bytes:
    """The palette must be sRGB."""
    check_gif(palette, frames.shape)
    clear = clear_index(palette)
    is_full = len(palette) == 256
    spare = clear if clear is not None or not display.animation or is_full else len(palette)
    visible = np.broadcast_to(True, frames.shape) if clear is None else frames != clear
    blocks = []
    for turn in turns(visible, display):
        is_whole = turn.must_clear or turn.before is None
        patch = changed_patch(frames[turn.number], None if is_whole else frames[turn.before])
        options: dict[str, Any] = {"offset": (patch.left, patch.top), "duration": turn.delay}
        choices = [(patch.indices, clear)]
        if turn.before is not None and spare is not None:
            choices.append((patch.see_through(spare), spare))
        coded = (_pillow_frame(*choice, disposal=turn.disposal, **options) for choice in choices)
        blocks.append(min(coded, key=len))
    table = np.pad(palette, [(0, spare == len(palette)), (0, 0)])
    return gif_file(frames.shape[1:], table, blocks, display, coding.mark)


def check_gif(palette: Array, shape: tuple[int, ...]) -> None:
    if len(palette) > 256:
        raise OutputError(f"GIF holds at most 256 colours, not {len(palette)}")
    if not np.isin(palette[:, 3:], (0, 255)).all():
        raise OutputError("GIF cannot hold partly transparent pixels; use PNG or WebP")
    if max(shape[1:3]) > MAX_FIELD:
        raise OutputError(f"GIF holds at most {MAX_FIELD} pixels a side")


def turns(visible: Array, display: Display) -> list[Turn]:
    """The frames to write, given where each of all the frames is not clear."""
    animation = display.animation
    if not animation:
        return [Turn(0, None, 0, 0)]
    delays = rounded_delays(animation.delays, TICK)
    found, before = [], None
    for number, following in pairwise([*delays, min(delays)]):
        # Drawing cannot make a pixel transparent again; only clearing the frame before can.
        must_clear = bool((visible[number] > visible[following]).any())
        # Players differ on what these two mean, so a GIF that has them keeps them.
        stored = animation.delays[number]
        delay = int(stored) if stored in (0, TICK) else min(delays[number], TICK * MAX_FIELD)
        found.append(Turn(number, before, delay, CLEAR if must_clear else KEEP))
        before = None if must_clear else number
    return found


def gif_file(
    shape: tuple[int, ...],
    table: Array,
    frames: list[bytes],
    display: Display,
    mark: bytes,
) -> bytes:
    """The file around its coded frames."""
    background, flags = clear_index(table), 0xF0 | _table_bits(len(table)) - 1
    parts = [
        b"GIF89a",
        struct.pack("<HHBBB", *shape[::-1], flags, background or 0, 0),
        _table(table),
    ]
    if (animation := display.animation) and animation.plays != 1:
        repeats = min(max(0, animation.plays - 1), MAX_FIELD)
        parts.append(APPLICATION + b"NETSCAPE2.0" + _sub_blocks(struct.pack("<BH", 1, repeats)))
    parts.append(comment_extension(as_comment(display.tags.credit)))
    return b"".join([*parts, *frames, mark and APPLICATION + mark + _sub_blocks(b""), TRAILER])


def coded_frame(
    turn: Turn, window: tuple[slice, slice], table: Array, is_local: bool, codes: bytes
) -> bytes:
    """A frame from its LZW codes. With `is_local`, it brings its own table of colours."""
    clear, (rows, columns) = clear_index(table), window
    flags = turn.disposal << 2 | (clear is not None)
    control = CONTROL + _sub_blocks(struct.pack("<BHB", flags, turn.delay // TICK, clear or 0))
    box = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
    descriptor = struct.pack("<4HB", *box, is_local * (0x80 | _table_bits(len(table)) - 1))
    colors = _table(table) * is_local + bytes([code_bits(len(table))])
    return control * bool(flags) + IMAGE + descriptor + colors + _sub_blocks(codes)


def code_bits(colors: int) -> int:
    return max(2, _table_bits(colors))


def comment_extension(text: bytes) -> bytes:
    return text and COMMENT + _sub_blocks(text)


def _table_bits(colors: int) -> int:
    return max(1, (colors - 1).bit_length())


def _table(colors: Array) -> bytes:
    return colors[:, :3].tobytes().ljust(3 << _table_bits(len(colors)), b"\0")


def _sub_blocks(content: bytes) -> bytes:
    blocks = (content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES))
    return b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"


def _pillow_frame(indices: Array, transparent: int | None, **options: Any) -> bytes:
    if transparent is not None:
        options["transparency"] = transparent
    return b"".join(GifImagePlugin.getdata(Image.fromarray(indices), **options))
