"""How a kernel's arguments travel: as 64-bit words, with a layout that is compiled in."""

import struct
from typing import Any

import numpy as np

# int, float, (Fixed, its value), (dtype, axes, has three columns) or (tuple class, layouts).
Layout = Any

# Loops over this many columns are unrolled, since pictures are the commonest input.
COLOR_CHANNELS = 3


class Fixed(int):
    """A number that is compiled into the kernel, so that branches on it cost nothing."""


def flatten(value: Any, words: list[int]) -> Layout:
    """Append a value's 64-bit words, in the order in which `codegen` unpacks them."""
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative):
            raise TypeError("kernels take C-contiguous arrays in native byte order")
        words.append(value.ctypes.data)
        words.extend(value.shape)
        return value.dtype, value.ndim, value.shape[1:2] == (COLOR_CHANNELS,)
    if isinstance(value, Fixed):
        return Fixed, int(value)
    if isinstance(value, tuple):
        return type(value), tuple([flatten(part, words) for part in value])
    if isinstance(value, float | np.floating):
        words.extend(struct.unpack("q", struct.pack("d", value)))
        return float
    words.append(int(value))
    return int
