"""The decorators that hold all compile policy.

numba compiles a kernel once for each combination of argument types, and the machine code is
cached as an object file. Later runs load that file with llvmlite alone, because importing and
starting numba takes longer than most jobs do.

So that its code can stand alone, a kernel neither allocates nor raises. It takes C-contiguous
arrays, ints, floats and named tuples of those, returns an int or None, and runs without the GIL.
It checks no bounds, and signed overflow is undefined: hashes must use unsigned numbers.
"""

import ctypes
import hashlib
import logging
import math
import os
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np
import platformdirs
from numpy.typing import DTypeLike

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.support.files import write_bytes

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", int, None)
Function = TypeVar("Function", bound=Callable[..., Any])
# int, float, (Fixed, its value), (dtype, axes, has three columns) or (tuple class, layouts).
Layout = Any

# Loops over this many columns are unrolled, since pictures are the commonest input.
COLOR_CHANNELS = 3
ENTRY_POINT = "quantize_entry"
PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.POINTER(ctypes.c_int64)] * 2, ctypes.c_char_p)
CACHE_LINE = 64
CHECKSUM_BYTES = hashlib.sha256().digest_size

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


class Fixed(int):
    """A number that is compiled into the kernel, so that branches on it cost nothing."""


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
        words: list[int] = []
        layout = _flatten(arguments, words)
        if layout not in loaded:
            with _loading:
                if layout not in loaded:
                    loaded[layout] = _load(function, layout)
        result, exception = ctypes.c_int64(), ctypes.c_int64()
        if loaded[layout](result, exception, struct.pack(f"{len(words)}q", *words)) > 0:
            raise RuntimeError(f"kernel {function.__name__} failed")
        return cast(Returned, result.value if returns_int else None)

    return call


def _flatten(value: Any, words: list[int]) -> Layout:
    """Append a value's 64-bit words, in the order in which `codegen` unpacks them."""
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative):
            raise TypeError("kernels take C-contiguous arrays in native byte order")
        words.append(value.ctypes.data)
        words.extend(value.shape)
        return value.dtype, value.ndim, value.shape[1:2] == (COLOR_CHANNELS,)
    if isinstance(value, Fixed):
        return Fixed, int(value)
    if isinstance(value, tuple):
        return type(value), tuple([_flatten(part, words) for part in value])
    if isinstance(value, float | np.floating):
        words.extend(struct.unpack("q", struct.pack("d", value)))
        return float
    words.append(int(value))
    return int


def _load(function: Callable[..., Any], layout: Layout) -> Any:
    name = f"{function.__module__}.{function.__name__}{layout}"
    path = _cache_folder() / f"{function.__name__}-{_digest(name.encode())}.o"
    code = _read_cached(path)
    if code is None:
        _announce_compiling()
        from quantize.kernels.jit.codegen import compile_kernel

        module = compile_kernel(function, layout, helpers, ENTRY_POINT)
        code = _target_machine().emit_object(module)
        with suppress(OutputError):  # Where nothing is writable, each run compiles.
            write_bytes(path, hashlib.sha256(code).digest() + code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return PROTOTYPE(engine.get_function_address(ENTRY_POINT))


def _read_cached(path: Path) -> bytes | None:
    """The cached machine code, unless it is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


@cache
def _processor() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def has_avx512() -> bool:
    return "+avx512f" in _processor()[1].split(",")


def _target_machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        name, features, opt=3, reloc="default", codemodel="jitdefault", jit=True
    )


@cache
def _cache_folder() -> Path:
    """Named for all that the code depends on, since a kernel includes other files' helpers."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    machine = repr((_processor(), llvm.get_process_triple(), llvm.llvm_version_info))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("quantize-kmeans")
    return Path(root) / f"kernels-{_digest(b''.join(sources) + machine.encode())}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _announce_compiling() -> None:
    logging.getLogger("quantize").info("Compiling for this machine; later runs start at once.")
