"""Find the inputs of a batch in files and folders, and where the outputs of each belong."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from pathlib import Path

from quantize.errors import OptionError
from quantize.running.targets import OutputNames, Target, free_name, named_targets
from quantize.support.files import PathLike, real
from quantize.support.folders import is_hidden, is_link
from quantize.support.formats import READABLE

# What the verbs add to a picture's name when they write beside it.
OUTPUT_NAME = re.compile(
    r"(.+?)(-k\d+|-superpixels|-merged|-compressed|-palette|-compare)(-[a-z]+\d*)?"
)
# These are never inputs, nor copied: version control, and our own journal and scratch files.
PRIVATE_NAME = re.compile(r"\.(git|hg|svn|quantize-.*)")

Inputs = PathLike | Sequence[PathLike]


class Plan:
    """The targets of a batch, found one folder at a time so that memory stays flat.

    `outputs` names a target's files. `mark` is added to their stems when they lie among the
    inputs; it is None if the job makes no new file. `exclude` holds lines of a .gitignore. With
    `with_others`, the files that are excluded or are no pictures become targets too.
    """

    def __init__(
        self,
        inputs: Inputs,
        output: PathLike | None,
        outputs: OutputNames,
        mark: str | None,
        exclude: str | Sequence[str] = (),
        with_others: bool = False,
    ) -> None:
        listed = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        self.inputs = list({os.path.abspath(path): Path(path) for path in listed}.values())  # noqa: PTH100
        self._folders = [path for path in self.inputs if path.is_dir()]
        self._files = [path for path in self.inputs if not path.is_dir()]
        self._output = None if output is None else Path(output)
        self._outputs, self._mark, self._with_others = outputs, mark, with_others
        self._is_excluded = _matcher([exclude] if isinstance(exclude, str) else exclude)
        self.passed_over = 0
        self.output_file = self._output if output is not None and _names_a_file(output) else None
        if self.output_file and (self._folders or len(self._files) != 1):
            if self.output_file.exists() or self.output_file.suffix.lower() in READABLE:
                raise OptionError(f"several inputs need a folder as output, not the file {output}")
            self.output_file = None
        self.output_folder = None if self.output_file else self._output

    def __iter__(self) -> Iterator[Target]:
        self.passed_over = 0
        if file := self.output_file:
            yield Target(self._files[0], file.with_suffix(""), file.suffix)
            return
        groups: dict[Path, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        roots = [real(folder) for folder in self._folders]
        for path in self._files:
            if re.search(r"[*?]", str(path)) and not os.path.lexists(path):
                yield Target(path, path, problem="no file matches")  # Windows: "Invalid argument"
                continue
            is_in_a_folder = any(real(path.parent).is_relative_to(root) for root in roots)
            if not (is_in_a_folder and _is_picture(path.name) and path.exists()):
                is_other = self._is_excluded(os.path.normpath(path))
                is_other |= self._with_others and not _is_picture(path.name)
                groups[self._output or path.parent][is_other].append(path)
        for destination, (pictures, others) in groups.items():
            yield from self._targets(pictures, others, destination)
        taken: set[str] = set()
        for folder, root in zip(self._folders, roots, strict=True):
            if any(root.is_relative_to(other) for other in roots if other != root):
                continue
            if self._output and len(self.inputs) > 1:
                yield from self._walk(folder, self._output / free_name([root.name], taken))
            else:
                yield from self._walk(folder, self._output or folder)

    def count(self) -> int:
        return sum(1 for _ in self.again())

    def again(self) -> "Plan":
        """The same plan, to be walked without disturbing this one."""
        return copy(self)

    def _walk(
        self, folder: Path, destination: Path, below: str = "", is_left_out: bool = False
    ) -> Iterator[Target]:
        """`below` is the way from the folder that the user named, for matching patterns."""
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Target(folder, destination, problem=error.strerror)
            return
        pictures, others, inner = [], [], []
        for entry in entries:
            # Links to folders are not followed: they can loop, or lead out of the tree.
            is_folder = entry.is_dir(follow_symlinks=False) and not is_link(entry)
            is_unwanted = is_left_out or self._is_excluded(below + entry.name + "/" * is_folder)
            if PRIVATE_NAME.fullmatch(entry.name) or not (is_folder or _is_file_or_link(entry)):
                self.passed_over += 1
            elif is_folder:
                inner.append((entry.name, is_unwanted or is_hidden(entry)))
            elif is_unwanted or not _is_picture(entry.name) or os.path.isdir(entry):  # noqa: PTH112
                others.append(Path(entry))
            else:
                pictures.append(Path(entry))
        yield from self._targets(pictures, others, destination)
        output = self._output and real(self._output)
        for name, is_unwanted in inner:
            if is_unwanted and not self._with_others:
                self.passed_over += 1
            elif real(folder / name) != output:
                way = f"{below}{name}/"
                yield from self._walk(folder / name, destination / name, way, is_unwanted)

    def _targets(self, sources: list[Path], others: list[Path], destination: Path) -> list[Target]:
        mark, reserved = "", others * self._with_others
        if self._mark is not None and self._lies_among_inputs(destination, sources):
            fresh = _without_earlier_outputs(sources)
            self.passed_over += len(sources) - len(fresh)
            sources, mark, reserved = fresh, self._mark, fresh + reserved
        targets = named_targets(sources, destination, self._outputs, mark, reserved)
        if not self._with_others:
            self.passed_over += len(others)
            return targets
        return targets + [Target(path, destination / path.name, is_other=True) for path in others]

    def _lies_among_inputs(self, destination: Path, sources: list[Path]) -> bool:
        place = real(destination)
        if self._output is None or any(real(p) == place for p in {s.parent for s in sources}):
            return True
        output = real(self._output)
        roots = (real(folder) for folder in self._folders)
        return any(place.is_relative_to(root) and root.is_relative_to(output) for root in roots)


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    from pathspec import GitIgnoreSpec, PathSpec

    try:
        files = GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        raise OptionError(f"exclude takes patterns as in .gitignore: {error}") from error
    # GitIgnoreSpec takes every path for a file's. For a folder, the last pattern to match decides.
    folders = PathSpec(files.patterns)
    return lambda path: (folders if path.endswith("/") else files).match_file(path)


def _without_earlier_outputs(sources: list[Path]) -> list[Path]:
    """An earlier output has the name of another source, and a verb's mark after it."""
    names = {name for source in sources for name in (source.stem, source.name)}
    matches = ((source, OUTPUT_NAME.fullmatch(source.stem)) for source in sources)
    return [
        source
        for source, match in matches
        if not (match and names & {match[1], re.sub(r"-\d+$", "", match[1])})
    ]


def _names_a_file(output: PathLike) -> bool:
    path = Path(output)
    if path.exists():
        return not path.is_dir()
    return path.suffix[1:2].isalpha() and not os.fspath(output).endswith(("/", os.sep))


def _is_picture(name: str) -> bool:
    # macOS leaves a hidden "._" file beside each file on shared drives.
    return not name.startswith("._") and Path(name).suffix.lower() in READABLE


def _is_file_or_link(entry: os.DirEntry[str]) -> bool:
    """A broken link is reported, but a pipe would block for ever."""
    return not os.path.exists(entry) or entry.is_file() or entry.is_dir()  # noqa: PTH110
