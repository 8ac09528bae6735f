"""Turn a kernel into a self-contained LLVM module. Imported only when there is no cached code."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.extending import register_jitable

import quantize.kernels.jit.lowering  # noqa: F401 (teaches numba the functions of `simd`)
from quantize.kernels.jit import arrays
from quantize.kernels.jit.arguments import COLOR_CHANNELS, DATA_FIELD, SHAPE_FIELD, Fixed, Layout
from quantize.kernels.jit.arrays import WORD
from quantize.kernels.jit.processor import MANY_REGISTERS, Processor
from quantize.kernels.jit.target import translate

RUNTIME_PREFIXES = ("numba_", "NRT_", "Py", "__svml")
_register = cache(register_jitable)


def kernel_module(
    function: Callable[..., Any], layout: Layout, helpers: list[Callable[..., Any]], name: str
) -> Any:
    """A module with `failed = name(words)`, which calls `function` and has its result in word 0."""
    for callee in helpers:
        _register(callee)
    translated = translate(function, tuple(_numba_type(layout)))
    module = llvm.parse_assembly(str(_entry_module(translated, layout, name)))
    for library in translated.library.with_callees():
        for text in library.texts:
            module.link_in(llvm.parse_assembly(text))
    for each in module.functions:
        if not each.is_declaration and each.name != name:
            each.linkage = "internal"
    return module


def machine_code(module: Any, processor: Processor) -> bytes:
    """Optimise the module in place, and make an object file of it."""
    setting = f"@{MANY_REGISTERS!r} = constant i64 {processor.has_many_registers:d}"
    module.link_in(llvm.parse_assembly(setting))
    for variable in module.global_variables:  # All kernels are loaded into one namespace.
        if not variable.is_declaration:
            variable.linkage = "internal"
    machine = processor.target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=int(numba.config.OPT))
    tuning.loop_vectorization = bool(numba.config.LOOP_VECTORIZE)
    tuning.slp_vectorization = bool(numba.config.SLP_VECTORIZE)
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    for needed in module.functions:
        if needed.is_declaration and needed.name.startswith(RUNTIME_PREFIXES):
            raise TypeError(f"a kernel may not use numba's runtime, as in {needed.name}")
    return machine.emit_object(module)


def _entry_module(translated: Any, layout: Layout, name: str) -> Any:
    context, signature = translated.target_context, translated.signature
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(WORD, [WORD]), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    words = (_word_at(builder, entry.args[0], index) for index in count(1))
    arguments = [_unpack(context, builder, part, words) for part in layout[1]]
    status, result = context.call_internal_no_propagate(
        builder, translated.fndesc, signature, arguments
    )
    if isinstance(signature.return_type, types.Integer | types.Boolean):
        result = context.cast(builder, result, signature.return_type, types.int64)
        builder.store(result, builder.inttoptr(entry.args[0], WORD.as_pointer()))
    builder.ret(builder.zext(status.is_error, WORD))
    return module


def _numba_type(layout: Layout) -> Any:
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


def _unpack(context: Any, builder: Any, layout: Layout, words: Iterator[Any]) -> Any:
    kind = _numba_type(layout)
    if isinstance(kind, types.BaseTuple):
        parts = [_unpack(context, builder, part, words) for part in layout[1]]
        return context.make_tuple(builder, kind, parts)
    if isinstance(layout, tuple) and layout[0] is Fixed:
        next(words)
        return WORD(layout[1])
    if not isinstance(kind, types.Array):
        return builder.bitcast(next(words), context.get_value_type(kind))
    address, pointer = next(words), context.get_data_type(kind.dtype).as_pointer()
    data = builder.inttoptr(_word_at(builder, address, DATA_FIELD), pointer)
    lengths = _word_at(builder, address, SHAPE_FIELD)
    shape = [_word_at(builder, lengths, axis) for axis in range(kind.ndim)]
    for length in shape:  # Known not to be negative, it spares tests for indices from the end.
        length.set_metadata("range", builder.module.add_metadata([WORD(0), WORD(2**63 - 1)]))
    if layout[2]:
        shape[1] = WORD(COLOR_CHANNELS)
    return arrays.build(context, builder, kind, data, shape)


def _word_at(builder: Any, address: Any, index: int) -> Any:
    return builder.load(builder.gep(builder.inttoptr(address, WORD.as_pointer()), [WORD(index)]))
