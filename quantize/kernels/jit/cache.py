"""Machine code on disk, filed under everything that it depends on."""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import llvmlite.binding as llvm
import platformdirs

from quantize.errors import OutputError
from quantize.kernels.jit.arguments import DATA_FIELD
from quantize.kernels.jit.processor import name_and_features
from quantize.support.files import write_bytes

CHECKSUM_BYTES = hashlib.sha256().digest_size
# Any other setting of numba's may change the code, as NUMBA_OPT and NUMBA_BOUNDSCHECK do.
HARMLESS_SETTINGS = ("NUMBA_CACHE_", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS", "NUMBA_THREADING_")
SETTINGS_FILE = Path(".numba_config.yaml")


def cache_path(name: str, signature: str) -> Path:
    """Where the code of a kernel is kept. `signature` covers its source and its arguments."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("quantize-kmeans")
    return Path(root) / f"kernels-{_build()}" / f"{name}-{_digest(signature, _settings())}.o"


def read_code(path: Path) -> bytes | None:
    """The cached machine code, unless it is missing or damaged."""
    content = _content(path)
    checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def write_code(path: Path, code: bytes) -> None:
    """Keep machine code for later runs. Where nothing is writable, each run compiles."""
    with suppress(OutputError):
        write_bytes(path, hashlib.sha256(code).digest() + code)


def numba_version_file() -> Path:
    """Reading this file is far quicker than importing numba or its package's metadata."""
    spec = find_spec("numba")
    assert spec and spec.origin
    return Path(spec.origin).with_name("_version.py")


@cache
def _build() -> str:
    """The compilers, this package among them, and the processor."""
    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), here.with_name("simd.py"), numba_version_file()]
    sources = hashlib.sha256(b"".join(map(_content, files))).digest()
    target = name_and_features(), llvm.get_process_triple(), DATA_FIELD
    return _digest(sources, target, llvm.llvm_version_info, sys.implementation.cache_tag)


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
