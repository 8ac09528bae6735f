"""The few of numba's passes that kernels need."""

import operator
from typing import Any

from numba.core import compiler, ir, lowering, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass
from numba.cpython.numbers import static_power_impl

from quantize.kernels.jit import arrays, ranges


class _Lower(lowering.Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """Keep what is set once, before any branch, out of memory: above all, the arguments.

        numba would copy a whole tuple of arrays for each use of a field, and LLVM undo each copy.
        """
        super()._find_singly_assigned_variable()
        for assignment in self.blocks[self.firstblk].find_insts(ir.Assign):
            if len(self.func_ir._definitions[assignment.target.name]) == 1:
                self._singly_assigned_vars.add(assignment.target.name)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op in ("getiter", "iternext", "pair_first", "pair_second"):
            kind, value = self.typeof(expression.value.name), self.loadvar(expression.value.name)
            if kind == ranges.RANGE:
                return ranges.start(self.context, self.builder, value)
            if kind == ranges.ITERATOR and expression.op == "iternext":
                return ranges.advance(self.context, self.builder, value)
            if (
                kind == types.containers.Pair(result, types.boolean)
                and expression.op == "pair_first"
            ):
                return self.builder.extract_value(value, 0)
            if expression.op == "pair_second":
                return self.builder.extract_value(value, 1)
        return super().lower_expr(result, expression)

    def lower_getitem(self, result: Any, expression: Any, base: Any, index: Any, call: Any) -> Any:
        if not arrays.is_plain_index(*call.args):
            return super().lower_getitem(result, expression, base, index, call)
        address, shape = self._locate(base, index, call)
        if isinstance(call.return_type, types.Array):
            item = arrays.build(self.context, self.builder, call.return_type, address, shape)
        else:
            item = self.context.unpack_value(self.builder, call.args[0].dtype, address)
        return self.context.cast(self.builder, item, call.return_type, result)

    def lower_setitem(self, base: Any, index: Any, value: Any, call: Any) -> Any:
        if arrays.is_plain_index(*call.args[:2]):
            address, shape = self._locate(base, index, call)
            if not shape:
                dtype, given = call.args[0].dtype, self._cast_var(value, call.args[2])
                item = self.context.cast(self.builder, given, call.args[2], dtype)
                return self.context.pack_value(self.builder, dtype, item, address)
        return super().lower_setitem(base, index, value, call)

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        """Multiply out a constant power, for which numba would compile a general loop."""
        exponent, call = expression.static_rhs, self.fndesc.calltypes[expression]
        if not (operation is operator.pow and isinstance(exponent, int) and exponent > 0):
            return super().lower_binop(result, expression, operation)
        constant = call.return_type(call.args[0], types.IntegerLiteral(exponent))
        base = self._cast_var(expression.lhs, call.args[0])
        power = static_power_impl(self.context, self.builder, constant, [base])
        return self.context.cast(self.builder, power, call.return_type, result)

    def _locate(self, base: Any, index: Any, call: Any) -> tuple[Any, list[Any]]:
        kind, index_kind = call.args[:2]
        array, place = self._cast_var(base, kind), self._cast_var(index, index_kind)
        return arrays.locate(self.context, self.builder, kind, array, index_kind, place)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "quantize_lowering"
    lowering_class = _Lower


PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.GenericRewrites,  # finds constant indices and exponents
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Leaves out closures, contexts, array expressions, and the freeing of variables."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for each in PASSES:
            manager.add_pass(each, each.name())
        manager.finalize()
        return [manager]
