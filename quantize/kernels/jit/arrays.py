"""C-contiguous arrays in LLVM's IR, in a fraction of the instructions that numba would emit."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

WORD = ir.IntType(64)


def build(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    strides = [WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape):
        strides.insert(0, builder.mul(strides[0], length, flags=["nsw"]))
    count = shape[0] if shape else WORD(1)
    for length in shape[1:]:
        count = builder.mul(count, length, flags=["nsw"])
    fields = {
        "nitems": count,
        "itemsize": strides[-1],
        "data": data,
        "shape": cgutils.pack_array(builder, shape, WORD),
        "strides": cgutils.pack_array(builder, strides[1:], WORD),
    }
    model = context.data_model_manager[kind]
    array = model.get_value_type()(None)
    for name, value in fields.items():
        array = model.set(builder, array, value, name)
    return array


def field(context: Any, builder: Any, kind: Any, array: Any, name: str) -> Any:
    return context.data_model_manager[kind].get(builder, array, name)


def is_plain_index(kind: Any, index_kind: Any) -> bool:
    """Whether this is a contiguous array indexed by whole numbers, with no slices."""
    parts = index_kind if isinstance(index_kind, types.BaseTuple) else [index_kind]
    is_contiguous = isinstance(kind, types.Array) and kind.layout == "C"
    return is_contiguous and all(isinstance(part, types.Integer) for part in parts)


def locate(
    context: Any, builder: Any, kind: Any, array: Any, index_kind: Any, index: Any
) -> tuple[Any, list[Any]]:
    """The address that a plain index names, and the lengths of the axes that it leaves."""
    indices = [(index, index_kind)]
    if isinstance(index_kind, types.BaseTuple):
        indices = list(zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True))
    shape = cgutils.unpack_tuple(builder, field(context, builder, kind, array, "shape"))
    offset = None
    for axis, length in enumerate(shape):
        offset = offset and builder.mul(offset, length)
        if axis < len(indices):
            place = _from_start(context, builder, *indices[axis], length)
            offset = builder.add(offset, place) if offset else place
    data = field(context, builder, kind, array, "data")
    return builder.gep(data, [offset]), shape[len(indices) :]


def _from_start(context: Any, builder: Any, index: Any, kind: Any, length: Any) -> Any:
    place = context.cast(builder, index, kind, types.intp if kind.signed else types.uintp)
    if kind.signed:
        is_from_end = builder.icmp_signed("<", place, WORD(0))
        place = builder.select(is_from_end, builder.add(place, length), place)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, place, length)
    return place
