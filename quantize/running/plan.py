"""Find the inputs, and give each a name for its outputs that no other can take."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from quantize.errors import OptionError
from quantize.support.files import PathLike, real
from quantize.support.formats import READABLE

# What the verbs add to a picture's name when they write beside it.
OUTPUT_NAME = re.compile(r"(.+?)(-k\d+|-superpixels|-compressed|-palette|-compare)(-[a-z]+\d*)?")


@dataclass(frozen=True)
class Naming:
    """How a verb names its outputs."""

    suffix: str = ".png"
    mark: str = ""  # added to the stem when outputs lie among the inputs
    tags: tuple[str, ...] = ("",)  # one for each output, between the stem and its suffix
    writes_beside: bool = True  # False if no new file is made, so none can be met again


@dataclass(frozen=True)
class Target:
    """An input, and the stem that its outputs' names start with."""

    source: Path
    stem: Path
    named_suffix: str | None = None  # if the user named the output file
    problem: str | None = None
    present: frozenset[Path] = frozenset()  # outputs of an interrupted run, to be left as they are

    def seen_from(self, folder: Path) -> "Target":
        """With absolute paths."""
        present = frozenset(folder / path for path in self.present)
        return replace(self, source=folder / self.source, stem=folder / self.stem, present=present)

    def write(self, path: Path, save: Callable[[Path], object]) -> None:
        if path not in self.present:
            save(path)

    def path(self, tag: str, suffix: str) -> Path:
        name = self.stem.name + tag
        # When a.png has the stem "a", a.gif has the stem "a.gif", but needs no second suffix.
        is_own_name = name == self.source.name and suffix == self.source.suffix
        return self.stem.with_name(name if is_own_name and not self.named_suffix else name + suffix)


class Plan:
    """The targets of a batch, found one folder at a time so that memory stays flat."""

    def __init__(self, inputs: Iterable[PathLike], output: PathLike | None, naming: Naming) -> None:
        paths = list({os.path.abspath(path): Path(path) for path in inputs}.values())  # noqa: PTH100
        self._folders = [path for path in paths if path.is_dir()]
        self._files = [path for path in paths if not path.is_dir()]
        self._output = None if output is None else Path(output)
        self._naming = naming
        self.passed_over = 0
        self.output_file = self._output if output is not None and _names_a_file(output) else None
        if self.output_file and (self._folders or len(self._files) != 1):
            if self.output_file.exists() or self.output_file.suffix.lower() in READABLE:
                raise OptionError(f"several inputs need a folder as output, not the file {output}")
            self.output_file = None

    def __iter__(self) -> Iterator[Target]:
        self.passed_over = 0
        if file := self.output_file:
            yield Target(self._files[0], file.with_suffix(""), file.suffix)
            return
        groups = defaultdict(list)
        roots = [real(folder) for folder in self._folders]
        for path in self._files:
            is_in_a_folder = any(real(path.parent).is_relative_to(root) for root in roots)
            if not (is_in_a_folder and _is_picture(path.name) and path.exists()):
                groups[self._output or path.parent].append(path)
        for destination, sources in groups.items():
            yield from self._targets(sources, destination)
        taken: set[str] = set()
        for folder, root in zip(self._folders, roots, strict=True):
            if any(root.is_relative_to(other) for other in roots if other != root):
                continue
            if self._output and len(self._folders) + len(self._files) > 1:
                yield from self._walk(folder, self._output / _claim([root.name], ("",), taken))
            else:
                yield from self._walk(folder, self._output or folder)

    def count(self) -> int:
        return sum(1 for _ in self.again())

    def again(self) -> "Plan":
        """The same plan, to be walked without disturbing this one."""
        return copy(self)

    def _walk(self, folder: Path, destination: Path) -> Iterator[Target]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Target(folder, destination, problem=error.strerror)
            return
        # Links to folders are not followed: they can loop, or lead out of the tree.
        inner = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        pictures = [Path(e) for e in entries if _is_picture(e.name) and _is_file_or_broken(e)]
        hidden = sum(name.startswith(".") for name in inner)
        self.passed_over += len(entries) - len(inner) - len(pictures) + hidden
        yield from self._targets(pictures, destination)
        output = self._output and real(self._output)
        for name in inner:
            if not name.startswith(".") and real(folder / name) != output:
                yield from self._walk(folder / name, destination / name)

    def _targets(self, sources: list[Path], destination: Path) -> Iterator[Target]:
        naming, mark, taken = self._naming, "", set[str]()
        if naming.writes_beside and self._lies_among_inputs(destination, sources):
            names = {name for source in sources for name in (source.stem, source.name)}
            matches = ((source, OUTPUT_NAME.fullmatch(source.stem)) for source in sources)
            fresh = [
                source
                for source, match in matches
                if not (match and names & {match[1], re.sub(r"-\d+$", "", match[1])})
            ]
            self.passed_over += len(sources) - len(fresh)
            sources = fresh
            mark = naming.mark
            taken = {path.stem.casefold() for path in fresh}
        tags = tuple(mark + tag for tag in naming.tags)
        stems, seen = {}, set()
        # A file that already has the output's suffix keeps its name.
        for source in sorted(sources, key=lambda path: path.suffix.lower() != naming.suffix):
            namesake = source.name.casefold() in seen
            stems[source] = _claim([source.stem, source.name][: 2 - namesake], tags, taken) + mark
            seen.add(source.name.casefold())
        return (Target(source, destination / stems[source]) for source in sources)

    def _lies_among_inputs(self, destination: Path, sources: list[Path]) -> bool:
        place = real(destination)
        if self._output is None or any(real(p) == place for p in {s.parent for s in sources}):
            return True
        output = real(self._output)
        roots = (real(folder) for folder in self._folders)
        return any(place.is_relative_to(root) and root.is_relative_to(output) for root in roots)


def unique_stems(paths: Iterable[Path]) -> list[str]:
    """A stem for each path, for outputs that all lie in one folder."""
    taken: set[str] = set()
    return [_claim([path.stem, f"{path.parent.name}-{path.stem}"], ("",), taken) for path in paths]


def _claim(stems: list[str], tags: tuple[str, ...], taken: set[str]) -> str:
    """The first stem that is free with every tag, also where file names ignore case."""
    for stem in chain(stems, (f"{stems[0]}-{number}" for number in count(2))):
        names = {(stem + tag).casefold() for tag in tags}
        if taken.isdisjoint(names):
            break
    taken |= names
    return stem


def _names_a_file(output: PathLike) -> bool:
    path = Path(output)
    if path.exists():
        return not path.is_dir()
    return path.suffix[1:2].isalpha() and not os.fspath(output).endswith(("/", os.sep))


def _is_picture(name: str) -> bool:
    # macOS leaves a hidden "._" file beside each file on shared drives.
    return not name.startswith("._") and Path(name).suffix.lower() in READABLE


def _is_file_or_broken(entry: os.DirEntry[str]) -> bool:
    """A broken link is reported, but a pipe would block for ever."""
    return not os.path.exists(entry) or entry.is_file()  # noqa: PTH110
