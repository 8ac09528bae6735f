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
from contextlib import contextmanager, suppress
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import DTypeLike

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.kernels.jit.arguments import Layout, flatten, generalized
from quantize.kernels.jit.cache import entry_name, find_code, path_of, users_folder, write_code
from quantize.kernels.jit.processor import Processor, host, stand_ins

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", int, None)
Function = TypeVar("Function", bound=Callable[..., Any])

PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
CACHE_LINE = 64

# Casts for kernels. To the type checker their results are plain numbers, as they are to numba.
int64: Any = np.int64
uint32: Any = np.uint32
uint64: Any = np.uint64
float32: Any = np.float32
float64: Any = np.float64

helpers: list[Callable[..., Any]] = []
called: list[tuple[Callable[..., Any], Layout]] = []
_entries: dict[str, Any] = {}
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


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """As `aligned_empty`, filled with zeros."""
    zeros = aligned_empty(shape, dtype)
    zeros[:] = 0
    return zeros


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


def compile_for(
    processor: Processor, function: Callable[..., Any], layout: Layout, name: str
) -> bytes:
    with _without_collecting():
        from quantize.kernels.jit.codegen import kernel_module, machine_code

        return machine_code(kernel_module(function, layout, helpers, name), processor)


def _load(function: Callable[..., Any], layout: Layout) -> Any:
    """Code for this very layout if there is any, else general code from `portable`, else new."""
    called.append((function, layout))
    name = entry_name(function, layout)
    if code := find_code(name, (host(), *stand_ins())):
        return _linked(name, code)
    general = entry_name(function, generalized(layout))
    if code := find_code(general, stand_ins()):
        return _linked(general, code)
    _announce_compiling()
    code = compile_for(host(), function, layout, name)
    with suppress(OutputError):  # Where nothing is writable, each run compiles.
        write_code(path_of(name, host(), users_folder()), code)
    return _linked(name, code)


def _linked(name: str, code: bytes) -> Any:
    if name not in _entries:
        _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
        _engine().finalize_object()
        _entries[name] = PROTOTYPE(_engine().get_function_address(name))
    return _entries[name]


@cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().target_machine())


@contextmanager
def _without_collecting() -> Iterator[None]:
    """numba makes millions of objects and keeps most, so looking for garbage only slows it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.freeze()  # These two make every object old, or the next collection would visit all.
            gc.unfreeze()
            gc.enable()


@cache
def _announce_compiling() -> None:
    logging.getLogger("quantize").info("Compiling for this machine; later runs start at once.")
