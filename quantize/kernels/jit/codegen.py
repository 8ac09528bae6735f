"""Turn a kernel into a self-contained LLVM module. Imported only when there is no cached code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

import quantize.kernels.jit.lowering  # noqa: F401 (teaches numba the functions of `simd`)
from quantize.kernels.jit.arguments import COLOR_CHANNELS, DATA_FIELD, SHAPE_FIELD, Fixed

# Reference counts and wrappers for Python would call into numba's runtime.
OPTIONS = {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "boundscheck": False,
}
RUNTIME_PREFIXES = ("numba_", "NRT_", "Py", "__svml")
WORD = ir.IntType(64)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging one's own code. As Python, kernels would take hours."""
    numba.config.reload_config()  # Or numba would do so later, and undo this.
    before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = before


@_jit_enabled()
def compile_kernel(
    function: Callable[..., Any], layout: Any, helpers: list[Callable[..., Any]], entry_point: str
) -> Any:
    """A module whose `entry_point` calls `function` with arguments unpacked from words.

    It follows numba's calling convention: `status = entry(&result, &exception, words)`.
    """
    for callee in (*helpers, function):
        _register(callee)
    argument_types = _numba_type(layout)

    def typed_unpack(_typing: Any, words: Any) -> Any:
        def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            stream = (builder.load(builder.gep(values[0], [WORD(i)])) for i in count())
            return _unpack(context, builder, layout, stream)

        return argument_types(words), build

    unpack = intrinsic(typed_unpack)
    signature = (types.CPointer(types.int64),)
    compiled = numba.njit(signature, **OPTIONS)(lambda words: function(*unpack(words)))
    module = llvm.parse_assembly(compiled.inspect_llvm(signature))
    module.get_function(compiled.overloads[signature].fndesc.llvm_func_name).name = entry_point
    for needed in module.functions:
        if needed.is_declaration and needed.name.startswith(RUNTIME_PREFIXES):
            raise TypeError(f"kernel {function.__name__} needs numba's runtime: {needed.name}")
    return module


@cache
def _register(function: Callable[..., Any]) -> None:
    register_jitable(forceinline=True, **OPTIONS)(function)


def _numba_type(layout: Any) -> Any:
    if layout in (int, float):
        return types.int64 if layout is int else types.float64
    kind, detail = layout[:2]
    if kind is Fixed:
        return types.int64
    if isinstance(detail, int):
        if not kind.isnative:
            raise TypeError("kernels take arrays in native byte order")
        return types.Array(numba.from_dtype(kind), detail, "C")
    return types.BaseTuple.from_types([_numba_type(part) for part in detail], kind)


def _unpack(context: Any, builder: Any, layout: Any, words: Iterator[Any]) -> Any:
    kind = _numba_type(layout)
    if isinstance(kind, types.BaseTuple):
        parts = [_unpack(context, builder, part, words) for part in layout[1]]
        return context.make_tuple(builder, kind, parts)
    if isinstance(layout, tuple) and layout[0] is Fixed:
        return WORD(layout[1])
    if not isinstance(kind, types.Array):
        return builder.bitcast(next(words), context.get_value_type(kind))
    array = context.make_array(kind)(context, builder)
    address = next(words)
    data = builder.inttoptr(_word_at(builder, address, DATA_FIELD), array.data.type)
    lengths = _word_at(builder, address, SHAPE_FIELD)
    shape = [_word_at(builder, lengths, axis) for axis in range(kind.ndim)]
    if layout[2]:
        shape[1] = WORD(COLOR_CHANNELS)
    strides = [WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    shape, steps = cgutils.pack_array(builder, shape), cgutils.pack_array(builder, strides)
    context.populate_array(
        array, data=data, shape=shape, strides=steps, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _word_at(builder: Any, address: Any, index: int) -> Any:
    return builder.load(builder.gep(builder.inttoptr(address, WORD.as_pointer()), [WORD(index)]))
