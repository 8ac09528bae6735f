"""How a kernel's arguments travel: as 64-bit words, with a layout that is compiled in."""

import struct
from typing import Any

import numpy as np

# int, float, (Fixed, its value), (dtype, axes, has three columns) or (tuple class, layouts).
Layout = Any

# Loops over this many columns are unrolled, since pictures are the commonest input.
COLOR_CHANNELS = 3
FLOATS = float, np.floating

# The words of an array object that point to its data and its shape. numpy's ABI fixes them, as
# every compiled extension reads them too; asking for them in Python takes a microsecond.
DATA_FIELD = object.__basicsize__ // 8
SHAPE_FIELD = DATA_FIELD + 2


class Fixed(int):
    """A number that is compiled into the kernel, so that branches on it cost nothing."""


def flatten(values: tuple[Any, ...], words: list[int]) -> Layout:
    """Append a tuple's 64-bit words, in the order in which `codegen` unpacks them.

    An array's word is the address of its object, so the caller must keep `values` alive.
    """
    layouts: list[Layout] = []
    for value in values:
        if isinstance(value, np.ndarray):
            if not value.flags.c_contiguous:
                raise TypeError("kernels take C-contiguous arrays")
            words.append(id(value))
            axes = value.ndim
            layouts.append((value.dtype, axes, axes > 1 and value.shape[1] == COLOR_CHANNELS))
        elif isinstance(value, tuple):
            layouts.append(flatten(value, words))
        elif isinstance(value, Fixed):
            words.append(value)
            layouts.append((Fixed, int(value)))
        elif isinstance(value, FLOATS):
            words += struct.unpack("q", struct.pack("d", value))
            layouts.append(float)
        else:
            words.append(int(value))
            layouts.append(int)
    return type(values), tuple(layouts)


def generalized(layout: Layout) -> Layout:
    """The layout that reads every number and length from the words, and so suits more calls."""
    if layout in (int, float):
        return layout
    kind, detail = layout[:2]
    if kind is Fixed:
        return int
    if isinstance(detail, int):
        return kind, detail, False
    return kind, tuple(map(generalized, detail))
