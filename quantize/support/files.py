"""Writes that leave either the old file or the whole new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from quantize.errors import OutputError
from quantize.support.inputs import require_not_input

PathLike = str | os.PathLike[str]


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
            with suppress(OSError, AttributeError):  # Only root may, and Windows has no owners.
                os.chown(scratch, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: PathLike, content: bytes, in_place: bool = False) -> None:
    """Write a whole file atomically, making its folder if needed."""
    with replacing(path, in_place) as scratch:
        scratch.write_bytes(content)
