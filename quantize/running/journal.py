"""What earlier runs made of each input, so that `skip_existing` notices what has changed.

The journal is a hidden file among the outputs. Each line is a hash of an output's name and a hash
of how it was made; it holds no name. A later line outranks an earlier one.
"""

import hashlib
import os
import pickle
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quantize import __version__
from quantize.running.targets import Target
from quantize.support.files import write_bytes
from quantize.support.folders import hide

NAME = ".quantize-journal"


class Journal:
    """For one job with its options. Without a `folder`, each folder of outputs has its own."""

    def __init__(self, job: object, folder: Path | None, writes: bool = True) -> None:
        self._options = _digest(pickle.dumps((__version__, job)))
        self._folder, self._writes = folder, writes
        self._entries: dict[Path, dict[bytes, bytes]] = {}
        self._contents: dict[Path, bytes] = {}  # the hashes of the inputs that are being done
        self._shared: dict[tuple[str, ...], tuple[bytes, float]] = {}

    def is_stale(self, target: Target, present: frozenset[Path]) -> bool:
        """Whether the outputs that are present came from other content or other options."""
        try:
            content, changed = self._state(target.files)
        except OSError:
            return False  # The job will say what is wrong with it.
        file, key = self._place(target)
        if recorded := self._read(file).get(key):
            is_stale = recorded != self._stamp(content, present)
        else:  # Only the times can tell.
            is_stale = any(path.stat().st_mtime < changed for path in present)
        if is_stale or not present:
            self._contents[target.source] = content
        return is_stale

    def knows(self, target: Target) -> bool:
        """Whether an earlier run finished this input."""
        file, key = self._place(target)
        return key in self._read(file)

    def note(self, target: Target, outputs: Iterable[Path], was_made: bool) -> None:
        """Close an input's turn. A line is added at once, so that a killed run loses none."""
        content = self._contents.pop(target.source, None)
        if content and was_made and self._writes:
            file, key = self._place(target)
            with suppress(OSError), file.open("ab") as stream:  # At worst, work is done again.
                stream.write(b"%s %s\n" % (key, self._stamp(content, outputs)))
            hide(file)

    def _state(self, files: tuple[str, ...]) -> tuple[bytes, float]:
        """A hash of the files, and when the last changed. Tiles share theirs with neighbours."""
        if len(files) == 1:
            return _file_state(files[0])
        if files not in self._shared:
            for file in files:
                self._shared[file,] = self._shared.get((file,)) or _file_state(file)
            hashes, times = zip((b"", 0.0), *(self._shared[file,] for file in files), strict=True)
            self._shared[files] = _digest(b"".join(hashes)), max(times)
        return self._shared[files]

    def _place(self, target: Target) -> tuple[Path, bytes]:
        folder = self._folder or target.stem.parent
        name = target.stem.relative_to(folder).as_posix() + "/" + target.source.suffix
        return folder / NAME, _digest(os.fsencode(name))

    def _stamp(self, content: bytes, outputs: Iterable[Path]) -> bytes:
        """The sizes show an output that is gone, or that another run has replaced."""
        sizes = sorted(path.stat().st_size for path in set(outputs) if path.is_file())
        return _digest(self._options + content + repr(sizes).encode())

    def _read(self, file: Path) -> dict[bytes, bytes]:
        if file not in self._entries:
            lines = file.read_bytes().splitlines() if file.is_file() else []
            entries = self._entries[file] = dict(line.partition(b" ")[::2] for line in lines)
            if self._writes and len(lines) > 2 * len(entries):
                write_bytes(file, b"".join(b"%s %s\n" % entry for entry in entries.items()))
                hide(file)
        return self._entries[file]


def _file_state(file: str) -> tuple[bytes, float]:
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest(), os.fstat(stream.fileno()).st_mtime


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:24].encode()
