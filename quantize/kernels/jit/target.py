"""numba as a translator from Python to LLVM's IR, and no more.

Left alone, numba optimises each helper by itself, makes machine code of it, and does both again
for each caller. This target of its extension API only keeps the IR, so that `codegen` does each
once for a whole kernel. Its contexts are its own, so a program's other uses of numba are unchanged.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

from llvmlite import ir
from numba.core import (
    codegen,
    cpu,
    datamodel,
    dispatcher,
    optional,  # noqa: F401
    registry,
    target_extension,
    types,
    typing,
)
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import mathdecl

# All that kernels may use. The rest of numba takes longer to load than most kernels to compile.
from numba.cpython import builtins, iterators, mathimpl, numbers, rangeobj, tupleobj  # noqa: F401
from numba.np import arrayobj  # noqa: F401

from quantize.kernels.jit.arrays import WORD
from quantize.kernels.jit.pipeline import Pipeline
from quantize.kernels.jit.processor import MANY_REGISTERS

TARGET = "quantize"
# Reference counts and wrappers for Python would call into numba's runtime.
OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "boundscheck": False,
    "forceinline": True,
}


class Library(codegen.CodeLibrary):  # type: ignore[misc]
    """A function's IR as text, and the libraries of the functions that it calls."""

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.texts: list[str] = []
        self.callees: list[Library] = []

    def add_ir_module(self, module: Any) -> None:
        self.texts.append(str(module))

    def add_linking_library(self, library: "Library") -> None:
        self.callees.append(library)

    def with_callees(self) -> list["Library"]:
        found = [self]
        for library in found:
            found += [each for each in dict.fromkeys(library.callees) if each not in found]
        return found

    def finalize(self) -> None:
        self._finalized = True

    def get_llvm_str(self) -> str:
        return "\n".join(self.texts)

    def get_function(self, name: str) -> Any:
        raise NotImplementedError

    def get_asm_str(self) -> str:
        raise NotImplementedError


class _WholeArguments:
    """Passes an array, or a named tuple of them, as one value. numba would pass each field."""

    @staticmethod
    def lookup(kind: Any) -> Any:
        model = datamodel.default_manager.lookup(kind)
        parts = kind if isinstance(kind, types.containers.BaseNamedTuple) else [kind]
        if any(isinstance(part, types.Array) for part in parts):
            return datamodel.PrimitiveModel(None, kind, model.get_value_type())
        return model


class _TargetContext(cpu.CPUContext):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self.codegen().create_library = partial(Library, self.codegen())

    def load_additional_registries(self) -> None:
        self.install_registry(mathimpl.registry)

    def get_arg_packer(self, kinds: Any) -> Any:
        return datamodel.ArgPacker(_WholeArguments, kinds)

    def get_constant_generic(self, builder: Any, kind: Any, value: Any) -> Any:
        if value is not MANY_REGISTERS:
            return super().get_constant_generic(builder, kind, value)
        module, name = builder.module, repr(value)
        return builder.load(module.globals.get(name) or ir.GlobalVariable(module, WORD, name))

    def post_lowering(self, module: Any, library: Library) -> None:
        """Link nothing of numba's runtime."""

    def get_executable(self, library: Library, *_: Any) -> Library:
        """Nothing runs. The library serves as the key under which callers find the function."""
        return library


class _TypingContext(typing.Context):  # type: ignore[misc]
    def init(self) -> None:
        self.resolved: dict[Any, Any] = {}

    def load_additional_registries(self) -> None:
        self.install_registry(mathdecl.registry)

    def resolve_function_type(self, function: Any, kinds: Any, keywords: Any) -> Any:
        """Inference goes round until nothing changes, and asks the same questions each time."""
        if keywords or not all(isinstance(kind, types.Type) for kind in kinds):
            return super().resolve_function_type(function, kinds, keywords)
        key = function, *kinds
        if key not in self.resolved:
            self.resolved[key] = super().resolve_function_type(function, kinds, keywords)
        return self.resolved[key]


class _Descriptor(registry.CPUTarget):  # type: ignore[misc]
    @cached_property
    def typing_context(self) -> Any:
        return _TypingContext()

    @cached_property
    def target_context(self) -> Any:
        return _TargetContext(self.typing_context, TARGET)


class _Translator(dispatcher.Dispatcher):
    targetdescr = _Descriptor(TARGET)

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, locals={}, targetoptions=dict(OPTIONS), pipeline_class=Pipeline)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


@cache
def translate(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    """numba's result for these types of arguments, whose `library` is a `Library`."""
    with global_compiler_lock, target_extension.target_override(TARGET):
        # numba notes which `min` it has chosen in a place that its other targets overwrite.
        _Translator.targetdescr.typing_context.resolved.clear()
        translator = _Translator(function)
        translator.compile(kinds)
    return translator.overloads[kinds]


class _Target(target_extension.CPU):  # type: ignore[misc]
    pass


target_extension.target_registry[TARGET] = _Target
target_extension.dispatcher_registry[_Target] = _Translator
# Helpers, and numba's own functions such as `min`, are compiled through this decorator.
target_extension.jit_registry[_Target] = lambda **_options: _Translator
