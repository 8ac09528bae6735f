"""Colours as people type and read them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import ImageColor

from quantize._typing import Array
from quantize.errors import OptionError

ColorsLike = str | Iterable[str | Sequence[int]] | Array

# A colour's name or hex digits, with the arguments of rgb(...) and its like.
COLOR_WORD = re.compile(r"[^\s,;，；、(]+(?:\([^)]*\))?")
HEX_DIGITS = re.compile(r"[0-9a-fA-F]{3,8}")


def parse_colors(colors: ColorsLike) -> Array:
    """RGBA bytes from "#ff0000, teal, rgb(0, 0, 255)", a list of those, or rows of numbers."""
    items = COLOR_WORD.findall(colors) if isinstance(colors, str) else list(colors)
    if not items:
        raise OptionError("no colour is given")
    return np.array([_parse_color(item) for item in items], np.uint8)


def hex_color(color: Array) -> str:
    """#rrggbb, or #rrggbbaa unless it is opaque."""
    return "#" + bytes(color[:3] if (color[3:] == 255).all() else color).hex()


def _parse_color(color: str | Sequence[int]) -> tuple[int, ...]:
    try:
        if isinstance(color, str):
            text = color.strip()
            values = list(ImageColor.getrgb("#" + text if HEX_DIGITS.fullmatch(text) else text))
        else:
            values = list(color)
        if len(values) in (3, 4) and all(value in range(256) for value in values):
            return (*map(int, values), 255)[:4]
    except (ValueError, TypeError):
        pass
    raise OptionError(f"{color!r} is no colour; write #rrggbb, a name or rgb(r, g, b) in 0..255")
