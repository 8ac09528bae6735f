"""Sixteen numbers at a time.

These numpy bodies define what each operation means and let a kernel run as plain Python.
`lowering` compiles them, and the operators + - * / < <= == != & | << >>, to vector instructions.
A scalar operand takes the type of the lanes beside it. Only unsigned lanes are shifted.
"""

from typing import Any

import numpy as np

from quantize._typing import Array

LANES = 16
SHIFTS = (1, 2, 4, 8)
Lanes = Any


def load(array: Array, offset: int) -> Lanes:
    """The numbers from `offset` on, counted through the flattened array."""
    return array.reshape(-1)[offset : offset + LANES].copy()


def load_colors(pixels: Array, first: int) -> Lanes:
    """Rows of three bytes from the row `first` on, each as a uint32 with its first byte lowest."""
    return pixels[first : first + LANES] @ np.array([1, 1 << 8, 1 << 16], np.uint32)


def store(array: Array, offset: int, lanes: Lanes) -> None:
    """Write lanes at a flat offset, converted to the array's type."""
    array.reshape(-1)[offset : offset + LANES] = lanes


def prefetch(array: Array, offset: int) -> None:
    """Ask for the memory at a flat offset ahead of its use. Any offset is harmless."""


def splat(value: Any, like: Array) -> Lanes:
    """One number in every lane, in the type of the array `like`."""
    return np.full(LANES, value, like.dtype)


def convert(lanes: Lanes, like: Array) -> Lanes:
    """The same numbers in the type of the array `like`."""
    return lanes.astype(like.dtype)


def reinterpret(lanes: Lanes, like: Array) -> Lanes:
    """The same bits, read as the type of the array `like`."""
    return lanes.view(like.dtype)


def where(mask: Lanes, chosen: Any, otherwise: Lanes) -> Lanes:
    return np.where(mask, chosen, otherwise).astype(otherwise.dtype)


def minimum(a: Lanes, b: Any) -> Lanes:
    """Where `a` is NaN, `b` is taken."""
    return np.fmin(a, b)


def maximum(a: Lanes, b: Any) -> Lanes:
    return np.maximum(a, b)


def add_product(total: Lanes, a: Lanes, b: Any) -> Lanes:
    """total + a * b, fused where the processor can. Its rounding therefore varies."""
    return total + a * b


def add_pairs(total: Lanes, pairs: Lanes, pair: Any) -> Lanes:
    """total + the dot products of pairs of int16, each of which is held in one int32."""
    halves = pairs.view(np.int16).reshape(-1, 2).astype(np.int32)
    return total + halves @ np.array([pair], np.int32).view(np.int16)


def sqrt(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def smallest(lanes: Lanes) -> Any:
    return lanes.min()


def largest(lanes: Lanes) -> Any:
    return lanes.max()


def total(lanes: Lanes) -> Any:
    """The sum, taken by adding halves so that every processor rounds alike."""
    while len(lanes) > 1:
        lanes = np.add(*np.split(lanes, 2))
    return lanes[0]


def running_total(lanes: Lanes) -> Lanes:
    """Each lane with all those before it, added at doubling distances."""
    for shift in SHIFTS:
        lanes = lanes + np.pad(lanes[:-shift], (shift, 0))
    return lanes


def last(lanes: Lanes) -> Any:
    return lanes[-1]


def bits(mask: Lanes) -> int:
    """A comparison's outcome as a number whose bit i is lane i."""
    return int(mask @ (1 << np.arange(LANES)))


def lowest_bit(number: int) -> int:
    """The position of the lowest set bit of a number that is not zero."""
    return (int(number) & -int(number)).bit_length() - 1


def count_bits(number: int) -> int:
    """How many of a number's 64 bits are set."""
    return (int(number) % 2**64).bit_count()


def bit_length(number: int) -> int:
    """The position of the highest set bit, from 1, of a number that is not negative."""
    return int(number).bit_length()
