"""Machine code on disk, filed under everything that it depends on."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import platformdirs

from quantize.kernels.jit.arguments import DATA_FIELD, Layout
from quantize.kernels.jit.fingerprint import fingerprint
from quantize.kernels.jit.processor import Processor
from quantize.support.files import write_bytes

FOLDER_NAME = "quantize-kmeans"
CHECKSUM_BYTES = hashlib.sha256().digest_size
# Any other setting of numba's may change the code, as NUMBA_OPT and NUMBA_BOUNDSCHECK do.
HARMLESS_SETTINGS = ("NUMBA_CACHE_", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS", "NUMBA_THREADING_")
SETTINGS_FILE = Path(".numba_config.yaml")


def entry_name(function: Callable[..., Any], layout: Layout) -> str:
    """The name of a kernel's code for one layout of arguments, as a symbol and as a file."""
    return f"{function.__name__}_{_digest(fingerprint((function, layout)), _settings())}"


def users_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(FOLDER_NAME))


def installations_folder() -> Path:
    """For code that was compiled ahead of time, which all users of this Python share."""
    return Path(sys.prefix, "share", FOLDER_NAME)


def path_of(name: str, processor: Processor, folder: Path) -> Path:
    return folder / _build(processor) / f"{name}.o"


def find_code(name: str, processors: Iterable[Processor]) -> bytes | None:
    """The code of this name for the first of the processors that has any."""
    places = product(processors, (users_folder(), installations_folder()))
    return next(filter(None, (read_code(path_of(name, *place)) for place in places)), None)


def read_code(path: Path) -> bytes | None:
    """The cached machine code, unless it is missing or damaged."""
    content = _content(path)
    checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def write_code(path: Path, code: bytes) -> None:
    write_bytes(path, hashlib.sha256(code).digest() + code)


def numba_version_file() -> Path:
    """Reading this file is far quicker than importing numba or its package's metadata."""
    spec = find_spec("numba")
    assert spec and spec.origin
    return Path(spec.origin).with_name("_version.py")


@cache
def _build(processor: Processor) -> str:
    """Names the processor, and the compilers, this package among them."""
    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), here.with_name("simd.py"), numba_version_file()]
    sources = hashlib.sha256(b"".join(map(_content, files))).digest()
    python = sys.implementation.cache_tag, DATA_FIELD
    digest = _digest(sources, python, processor, llvm.get_process_triple(), llvm.llvm_version_info)
    return f"kernels-{processor.name}-{digest}"


def _settings() -> object:
    names = (name for name in sorted(os.environ) if name.startswith("NUMBA_"))
    values = [(name, os.environ[name]) for name in names if not name.startswith(HARMLESS_SETTINGS)]
    return values, _content(SETTINGS_FILE)


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
