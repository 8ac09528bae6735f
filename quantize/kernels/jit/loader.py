"""The decorators that hold all compile policy.

numba compiles a kernel once for each combination of argument types, and the machine code is
cached as an object file. Later runs load that file with llvmlite alone, because importing and
starting numba takes longer than most jobs do.

So that its code can stand alone, a kernel neither allocates nor raises. It takes C-contiguous
arrays, ints, floats and named tuples of those, returns an int or None, and runs without the GIL.
It checks no bounds unless NUMBA_BOUNDSCHECK=1, and signed overflow is undefined: hashes must use
unsigned numbers. It may use loops, indexing, builtins, `math`, `simd` and numpy's scalar types,
but no other function of numpy's, and no closures or comprehensions.
"""

import ctypes
import gc
import logging
import math
import os
import threading
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import DTypeLike

from quantize._typing import Array
from quantize.kernels.jit.arguments import Layout, flatten
from quantize.kernels.jit.cache import cache_path, read_code, write_code
from quantize.kernels.jit.fingerprint import fingerprint
from quantize.kernels.jit.processor import target_machine

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", int, None)
Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY_POINT = "quantize_entry"
PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
CACHE_LINE = 64

# Casts for kernels. To the type checker their results are plain numbers, as they are to numba.
int64: Any = np.int64
uint32: Any = np.uint32
uint64: Any = np.uint64
float32: Any = np.float32
float64: Any = np.float64

helpers: list[Callable[..., Any]] = []
_engines: list[Any] = []  # Machine code lives only as long as its engine.
_loading = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array on cache lines of its own: no vector straddles two, no thread shares one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 2 * CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory.data, -memory.ctypes.data % CACHE_LINE)


def helper(function: Function) -> Function:
    """Let kernels call this function; it is compiled into each of them."""
    helpers.append(function)
    return function


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Run this function as machine code. The Python original stays at `__wrapped__`."""
    loaded: dict[Layout, Any] = {}
    returns_int = function.__annotations__["return"] is int

    @wraps(function)
    def call(*arguments: Arguments.args, **_: Arguments.kwargs) -> Returned:
        words = [0]  # for the result
        layout = flatten(arguments, words)
        if (entry := loaded.get(layout)) is None:
            with _loading:
                if layout not in loaded:
                    loaded[layout] = _load(function, layout)
            entry = loaded[layout]
        memory = array("q", words)
        if entry(memory.buffer_info()[0]):
            raise RuntimeError(f"kernel {function.__name__} went out of bounds, or raised")
        return cast(Returned, memory[0] if returns_int else None)

    return call


def _load(function: Callable[..., Any], layout: Layout) -> Any:
    path = cache_path(function.__name__, fingerprint((function, layout)))
    code = read_code(path)
    if code is None:
        _announce_compiling()
        with _without_collecting():
            from quantize.kernels.jit.codegen import kernel_module, machine_code

            module = kernel_module(function, layout, helpers, ENTRY_POINT)
            code = machine_code(module, target_machine())
        write_code(path, code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return PROTOTYPE(engine.get_function_address(ENTRY_POINT))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """numba makes millions of objects and keeps most, so looking for garbage only slows it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _announce_compiling() -> None:
    logging.getLogger("quantize").info("Compiling for this machine; later runs start at once.")
