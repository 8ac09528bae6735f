"""The files of a product, in a folder or an archive, which is never unpacked."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from quantize.errors import InputError
from quantize.support.folders import files_below

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz")
ZIP_SIGNATURE, TAR_SIGNATURE, TAR_SIGNATURE_AT = b"PK\3\4", b"ustar", 257
# Errors of the archive modules. Zip raises the last two for encryption and rare compressions.
DAMAGE = (
    tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError,
)  # fmt: skip


@dataclass(frozen=True)
class Package:
    """`members` are paths below `root`, with forward slashes."""

    root: Path
    members: tuple[str, ...]
    kind: str = ""  # "zip" or "tar" for an archive

    @classmethod
    def of_folder(cls, folder: Path, deep: bool = True) -> "Package":
        paths = files_below(folder) if deep else folder.iterdir()
        return cls(folder.absolute(), _visible(p.relative_to(folder).as_posix() for p in paths))

    @classmethod
    def of_archive(cls, path: Path) -> "Package | None":
        """None unless the file is an archive, whatever it is called."""
        with _reading(path):
            if (kind := _archive_kind(path)) == "zip":
                with zipfile.ZipFile(path) as archive:
                    names = [name for name in archive.namelist() if not name.endswith("/")]
            elif kind == "tar":
                names = _tar_names(path)
            else:
                return None
        return cls(path.absolute(), _visible(names), kind)

    def read(self, member: str, most: int) -> bytes:
        """Up to so many of its first bytes."""
        with _reading(self.root), self._open(member) as file:
            return file.read(most)

    def gdal_path(self, member: str) -> str:
        inner = PurePosixPath(member)  # without a leading "./"
        # In braces, an archive may have any name.
        return f"/vsi{self.kind}/{{{self.root}}}/{inner}" if self.kind else str(self.root / inner)

    def on_disk(self, members: Iterable[str]) -> tuple[str, ...]:
        return (str(self.root),) if self.kind else tuple(map(self.gdal_path, members))

    def beside(self, member: str) -> dict[str, str]:
        """The members in the folder of one and below it, by their paths from there."""
        start = member[: member.rfind("/") + 1]
        return {each[len(start) :]: each for each in self.members if each.startswith(start)}

    @contextmanager
    def _open(self, member: str) -> Iterator[IO[bytes]]:
        if self.kind == "zip":
            with zipfile.ZipFile(self.root) as archive, archive.open(member) as file:
                yield file
        elif self.kind == "tar":
            with tarfile.open(self.root) as tar:
                content = tar.extractfile(next(each for each in tar if each.name == member))
                assert content
                yield content
        else:
            with (self.root / member).open("rb") as file:
                yield file


def has_archive_name(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def _archive_kind(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(tarfile.BLOCKSIZE)
    if start.startswith(ZIP_SIGNATURE):
        return "zip"
    if start.startswith(TAR_SIGNATURE, TAR_SIGNATURE_AT):
        return "tar"
    return "zip" if path.suffix.lower() == ".zip" else "tar" if has_archive_name(path) else ""


def _tar_names(path: Path) -> list[str]:
    with tarfile.open(path) as tar:
        names = [member.name for member in tar if member.isfile()]
        # A cut between two files looks like the end, but for the block of zeros that marks that.
        tar.fileobj.seek(tar.offset)
        if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("its end is missing")
    return names


def _visible(names: Iterable[str]) -> tuple[str, ...]:
    """macOS adds a hidden twin of each file."""
    return tuple(sorted(name for name in names if not PurePosixPath(name).name.startswith(".")))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path} is cut short or damaged ({cause}); download it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
