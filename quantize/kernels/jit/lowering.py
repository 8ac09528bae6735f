"""The functions of `simd` as LLVM vector instructions.

numba's own vectoriser gives up on nearest-centre searches, and is slower to compile.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from quantize.kernels import simd
from quantize.kernels.jit import arrays
from quantize.kernels.simd import LANES

INDEX, WORD = ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


MASK = LanesType(types.boolean)


def _define(
    function: Any, returns: Callable[..., Any], build: Callable[..., Any], *accepted: Any
) -> None:
    """Declare that `function` takes the `accepted` classes of types, and how to emit it."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, _keywords: Any) -> Any:
            if len(kinds) == len(accepted) and all(map(isinstance, kinds, accepted)):
                return returns(*kinds)(*kinds)
            return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(_Emitter(context, builder), *zip(values, signature.args, strict=True))

    infer_global(function)(Template)
    lower_builtin(function, *accepted)(emit)


class _Emitter:
    """Emits instructions. An operand is a pair of an LLVM value and its numba type."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def lanes(self, operand: Any, dtype: Any) -> Any:
        """Lanes or a scalar, as lanes of `dtype`."""
        value, kind = operand
        wanted = self.context.get_value_type(LanesType(dtype))
        if not isinstance(kind, LanesType):
            scalar = self.context.cast(self.builder, value, kind, dtype)
            return self._pick(
                self.builder.insert_element(wanted(None), scalar, INDEX(0)), [0] * LANES
            )
        if value.type == wanted:
            return value
        return getattr(self.builder, _conversion(kind.dtype, dtype))(value, wanted)

    def load(self, array: Any, offset: Any) -> Any:
        return self.builder.load(self._checked_address(array, offset), align=1)

    def load_colors(self, pixels: Any, first: Any) -> Any:
        start = self.builder.mul(self.context.cast(self.builder, *first, types.intp), WORD(3))
        address = self._checked_address(pixels, (start, types.intp), 3 * LANES)
        row = ir.VectorType(ir.IntType(8), 3 * LANES)
        data = self.builder.load(self.builder.bitcast(address, row.as_pointer()), align=1)
        order = [3 * LANES if at % 4 == 3 else at - at // 4 for at in range(4 * LANES)]
        spaced = self.builder.shuffle_vector(
            data, row(None), ir.VectorType(INDEX, 4 * LANES)(order)
        )
        return self.builder.bitcast(spaced, ir.VectorType(INDEX, LANES))

    def store(self, array: Any, offset: Any, lanes: Any) -> Any:
        address = self._checked_address(array, offset)
        self.builder.store(self.lanes(lanes, array[1].dtype), address, align=1)
        return self.context.get_dummy_value()

    def prefetch(self, array: Any, offset: Any) -> Any:
        address = self.builder.bitcast(self._address(array, offset), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, INDEX, INDEX, INDEX])
        function = cgutils.get_or_insert_function(
            self.builder.module, signature, "llvm.prefetch.p0"
        )
        self.builder.call(function, [address, INDEX(0), INDEX(2), INDEX(1)])  # data, to be read
        return self.context.get_dummy_value()

    def combine(self, name: str, a: Any, b: Any, dtype: Any) -> Any:
        """Apply an operation, named by its integer instruction or comparison sign."""
        is_float = isinstance(dtype, types.Float)
        if name in ("min", "max"):
            first = self.combine("<", *((a, b) if name == "min" else (b, a)), dtype)
            return self.builder.select(first, a, b)
        if name in ("<", "<=", "==", "!="):
            compare = "fcmp_ordered" if is_float else "icmp_" + "un" * (not dtype.signed) + "signed"
            return getattr(self.builder, compare)(name, a, b)
        return getattr(self.builder, "f" * is_float + name)(a, b)

    def reduce(self, name: str, operand: Any) -> Any:
        value, kind = operand
        while (half := value.type.count // 2) > 0:
            low, high = (self._pick(value, list(range(at, at + half))) for at in (0, half))
            value = self.combine(name, low, high, kind.dtype)
        return self.builder.extract_element(value, INDEX(0))

    def running_total(self, operand: Any) -> Any:
        value, kind = operand
        for shift in simd.SHIFTS:
            order = ir.VectorType(INDEX, LANES)([LANES] * shift + list(range(LANES - shift)))
            earlier = self.builder.shuffle_vector(value, value.type(None), order)
            value = self.combine("add", value, earlier, kind.dtype)
        return value

    def last(self, operand: Any) -> Any:
        return self.builder.extract_element(operand[0], INDEX(LANES - 1))

    def reinterpret(self, operand: Any, like: Any) -> Any:
        wanted = self.context.get_value_type(LanesType(like[1].dtype))
        return self.builder.bitcast(operand[0], wanted)

    def call(self, name: str, *operands: Any) -> Any:
        """One of LLVM's functions on floats, in the type of the first operand."""
        dtype = operands[0][1].dtype
        values = [self.lanes(operand, dtype) for operand in operands]
        signature = ir.FunctionType(values[0].type, [value.type for value in values])
        name = f"llvm.{name}.v{LANES}f{dtype.bitwidth}"
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, values)

    def add_pairs(self, total: Any, pairs: Any, pair: Any) -> Any:
        """In the form that LLVM turns into one instruction, where the processor has one."""
        builder = self.builder
        narrow, wide = (ir.VectorType(ir.IntType(size), 2 * LANES) for size in (16, 32))
        a, b = (builder.bitcast(self.lanes(each, types.int32), narrow) for each in (pairs, pair))
        products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
        even, odd = (self._pick(products, list(range(at, 2 * LANES, 2))) for at in (0, 1))
        return builder.add(total[0], builder.add(even, odd))

    def bits(self, mask: Any) -> Any:
        return self.builder.zext(self.builder.bitcast(mask[0], ir.IntType(LANES)), ir.IntType(64))

    def lowest_bit(self, number: Any) -> Any:
        return self.builder.cttz(
            self.context.cast(self.builder, *number, types.int64), cgutils.true_bit
        )

    def count_bits(self, number: Any) -> Any:
        return self.builder.ctpop(self.context.cast(self.builder, *number, types.int64))

    def bit_length(self, number: Any) -> Any:
        word = self.context.cast(self.builder, *number, types.int64)
        return self.builder.sub(WORD(64), self.builder.ctlz(word, cgutils.false_bit))

    def _pick(self, value: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(value, value, ir.VectorType(INDEX, len(lanes))(lanes))

    def _checked_address(self, array: Any, offset: Any, count: int = LANES) -> Any:
        """Under NUMBA_BOUNDSCHECK, the first and last lanes must lie within the array."""
        if self.context.enable_boundscheck:
            size = arrays.field(self.context, self.builder, array[1], array[0], "nitems")
            first = self.context.cast(self.builder, *offset, types.intp)
            for place in (first, self.builder.add(first, first.type(count - 1))):
                cgutils.do_boundscheck(self.context, self.builder, place, size)
        return self._address(array, offset)

    def _address(self, array: Any, offset: Any) -> Any:
        data = arrays.field(self.context, self.builder, array[1], array[0], "data")
        first = self.builder.gep(data, [self.context.cast(self.builder, *offset, types.intp)])
        lanes = self.context.get_value_type(LanesType(array[1].dtype))
        return self.builder.bitcast(first, lanes.as_pointer())


def _conversion(source: Any, target: Any) -> str:
    widens = target.bitwidth > source.bitwidth
    if isinstance(source, types.Float):
        if isinstance(target, types.Float):
            return "fpext" if widens else "fptrunc"
        return "fptosi" if target.signed else "fptoui"
    if isinstance(target, types.Float):
        return "sitofp" if source.signed else "uitofp"
    return ("sext" if source.signed else "zext") if widens else "trunc"


def _define_binary(function: Any, name: str, compares: bool = False) -> None:
    def lanes_type(a: Any, b: Any) -> Any:
        return a if isinstance(a, LanesType) else b

    def build(emitter: _Emitter, a: Any, b: Any) -> Any:
        dtype = lanes_type(a[1], b[1]).dtype
        return emitter.combine(name, emitter.lanes(a, dtype), emitter.lanes(b, dtype), dtype)

    for accepted in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        _define(function, (lambda *_: MASK) if compares else lanes_type, build, *accepted)


def _define_reduction(function: Any, name: str) -> None:
    _define(function, lambda lanes: lanes.dtype, lambda e, lanes: e.reduce(name, lanes), LanesType)


def _define_all() -> None:
    binary = {
        "add": (operator.add, operator.iadd),
        "sub": (operator.sub, operator.isub),
        "mul": (operator.mul, operator.imul),
        "div": (operator.truediv,),
        "and_": (operator.and_,),
        "or_": (operator.or_,),
        "shl": (operator.lshift,),
        "lshr": (operator.rshift,),
        "min": (simd.minimum,),
        "max": (simd.maximum,),
    }
    for name, functions in binary.items():
        for function in functions:
            _define_binary(function, name)
    signs = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
    for sign, comparison in signs.items():
        _define_binary(comparison, sign, compares=True)
    for name, reduction in {"min": simd.smallest, "max": simd.largest, "add": simd.total}.items():
        _define_reduction(reduction, name)

    array, integer = types.Array, types.Integer
    _define(simd.load, lambda source, _: LanesType(source.dtype), _Emitter.load, array, integer)
    _define(simd.store, lambda *_: types.void, _Emitter.store, array, integer, LanesType)
    _define(simd.sqrt, lambda lanes: lanes, lambda e, lanes: e.call("sqrt", lanes), LanesType)
    _define(simd.running_total, lambda lanes: lanes, _Emitter.running_total, LanesType)
    _define(
        simd.reinterpret,
        lambda _, like: LanesType(like.dtype),
        _Emitter.reinterpret,
        LanesType,
        array,
    )
    _define(simd.last, lambda lanes: lanes.dtype, _Emitter.last, LanesType)
    _define(simd.prefetch, lambda *_: types.void, _Emitter.prefetch, array, integer)
    _define(simd.bits, lambda _: types.int64, _Emitter.bits, LanesType)
    _define(simd.lowest_bit, lambda _: types.int64, _Emitter.lowest_bit, integer)
    _define(simd.count_bits, lambda _: types.int64, _Emitter.count_bits, integer)
    _define(simd.bit_length, lambda _: types.int64, _Emitter.bit_length, integer)
    _define(
        simd.add_pairs, lambda total, *_: total, _Emitter.add_pairs, LanesType, LanesType, integer
    )
    colors = LanesType(types.uint32)
    _define(simd.load_colors, lambda *_: colors, _Emitter.load_colors, array, integer)
    for caster, source in ((simd.splat, types.Number), (simd.convert, LanesType)):
        _define(
            caster,
            lambda _, like: LanesType(like.dtype),
            lambda e, value, like: e.lanes(value, like[1].dtype),
            source,
            array,
        )
    for chosen in (LanesType, types.Number):
        _define(
            simd.add_product,
            lambda total, *_: total,
            lambda e, total, a, b: e.call("fmuladd", a, b, total),
            LanesType,
            LanesType,
            chosen,
        )
        _define(
            simd.where,
            lambda _mask, _chosen, otherwise: otherwise,
            lambda e, mask, a, b: e.builder.select(mask[0], e.lanes(a, b[1].dtype), b[0]),
            LanesType,
            chosen,
            LanesType,
        )


_define_all()
