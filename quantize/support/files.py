"""Writes that leave either the old file or the whole new one."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from quantize.errors import OutputError
from quantize.support.inputs import require_not_input

PathLike = str | os.PathLike[str]

# Virus scanners and indexers hold a new file for a moment.
WAITS_FOR_A_HELD_FILE = (0.02, 0.1, 0.3, 0.6)  # seconds


def real(path: PathLike) -> Path:
    """Absolute, with links followed. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: PathLike, in_place: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds.

    Only with `in_place` may `path` be an input of the present run.
    """
    if not in_place:
        require_not_input(path)
    target = real(path)
    scratch = target.with_name(f".quantize-{os.urandom(8).hex()}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # A device or a pipe is written to, never replaced.
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if target.exists():
            # Without this, a power cut could lose the old content and the new.
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if sys.platform != "win32":
                with suppress(OSError):  # Only root may.
                    os.chown(scratch, target.stat().st_uid, target.stat().st_gid)
                shutil.copymode(target, scratch)
        if sys.platform == "win32":
            _replace_once_free(scratch, target)
        else:
            scratch.replace(target)
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def _replace_once_free(scratch: Path, target: Path) -> None:
    """Windows replaces no file that is open or read-only, and says only "Access is denied"."""
    for wait in (0, *WAITS_FOR_A_HELD_FILE):
        time.sleep(wait)
        with suppress(PermissionError):
            scratch.replace(target)
            return
    raise OSError("it is open in another program, or read-only")


def write_bytes(path: PathLike, content: bytes, in_place: bool = False) -> None:
    """Write a whole file atomically, making its folder if needed."""
    with replacing(path, in_place) as scratch:
        scratch.write_bytes(content)
