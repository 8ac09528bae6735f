"""Links and hidden entries in a folder, which each system marks in its own way."""

import ctypes
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from quantize.support.files import PathLike


def is_link(path: PathLike) -> bool:
    """Whether it is a symbolic link or a junction, which Python takes for a plain folder."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)


def copy_link(link: Path, copy: Path) -> None:
    """A junction stays one, since on Windows a symbolic link needs a privilege."""
    if sys.platform == "win32" and not link.is_symlink():
        from _winapi import CreateJunction  # Python has no public call for this.

        CreateJunction(os.path.realpath(link), str(copy))
    else:
        copy.symlink_to(link.readlink(), target_is_directory=True)


def is_hidden(entry: os.DirEntry[str]) -> bool:
    """By its name, or by an attribute, as `$RECYCLE.BIN` and a Mac's `Library` are."""
    if entry.name.startswith("."):
        return True
    if sys.platform == "win32":
        return bool(entry.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)
    if sys.platform == "darwin":
        return bool(entry.stat().st_flags & stat.UF_HIDDEN)
    return False


def hide(path: Path) -> None:
    """On Windows, a dot before the name is not enough."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetFileAttributesW(str(path), stat.FILE_ATTRIBUTE_HIDDEN)


def files_below(folder: Path) -> Iterator[Path]:
    """The files at any depth. Links to folders are not followed, since they can loop."""
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_link(Path(root, name))]
        yield from (Path(root, name) for name in names)
