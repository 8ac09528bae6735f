"""Loops over a range in LLVM's IR. As numba emits them, they are a third of all instructions."""

from typing import Any

from numba import types
from numba.core import cgutils

from quantize.kernels.jit.arrays import WORD

RANGE, ITERATOR = types.range_state64_type, types.range_iter64_type


def start(context: Any, builder: Any, span: Any) -> Any:
    """An iterator, which points to the next number and to how many are left."""
    first, stop, step = cgutils.unpack_tuple(builder, span, 3)
    # Division rounds towards zero, so this rounds a positive count up and keeps others below 1.
    sign = builder.select(builder.icmp_signed(">", step, WORD(0)), WORD(1), WORD(-1))
    slack = builder.sub(step, sign)
    count = builder.sdiv(builder.add(builder.sub(stop, first), slack), step)
    model = context.data_model_manager[ITERATOR]
    iterator = model.set(builder, model.get_value_type()(None), step, "step")
    for name, value in (("iter", first), ("count", count)):
        iterator = model.set(builder, iterator, cgutils.alloca_once_value(builder, value), name)
    return iterator


def advance(context: Any, builder: Any, iterator: Any) -> Any:
    """The next number, and whether there was one."""
    model = context.data_model_manager[ITERATOR]
    place, left, step = (model.get(builder, iterator, name) for name in ("iter", "count", "step"))
    number, count = builder.load(place), builder.load(left)
    builder.store(builder.add(number, step), place)
    builder.store(builder.sub(count, WORD(1), flags=["nsw"]), left)
    is_valid = builder.icmp_signed(">", count, WORD(0))
    return cgutils.make_anonymous_struct(builder, [number, is_valid])
