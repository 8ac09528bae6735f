"""An input of a batch, and names for its outputs that no other input can take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """An input, and the stem that its outputs' names start with."""

    source: Path
    stem: Path
    named_suffix: str | None = None  # if the user named the output file
    problem: str | None = None
    present: frozenset[Path] = frozenset()  # outputs of an earlier run, to be left as they are
    is_other: bool = False  # excluded or no picture, so it is only to be copied

    @property
    def files(self) -> tuple[str, ...]:
        """All that the outputs are made from."""
        return (str(self.source),)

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


# For each file that a job writes for a target, the names that it may get.
OutputNames = Callable[[Target], list[list[Path]]]


def named_targets(
    sources: list[Path], folder: Path, outputs: OutputNames, mark: str, reserved: Iterable[Path]
) -> list[Target]:
    """Targets whose outputs in `folder` differ from each other and from the `reserved` files.

    They differ where file names ignore case too. `mark` is added to each stem.
    """
    taken = {path.name.casefold() for path in reserved}

    def names_of(source: Path, stem: str) -> set[str]:
        paths = chain.from_iterable(outputs(Target(source, folder / stem)))
        return {path.name.casefold() for path in paths}

    def priority(source: Path) -> tuple[bool, int]:
        """A file that can keep its own name chooses first."""
        names = names_of(source, source.stem)
        return source.name.casefold() not in names, len(names)

    stems, seen = {}, set()
    for source in sorted(sources, key=priority):
        wanted = [source.stem] if source.name.casefold() in seen else [source.stem, source.name]
        seen.add(source.name.casefold())
        for stem in _numbered(wanted):
            if taken.isdisjoint(names := names_of(source, stem + mark)):
                break
        taken |= names
        stems[source] = stem + mark
    return [Target(source, folder / stems[source]) for source in sources]


def unique_stems(paths: Iterable[Path]) -> list[str]:
    """A stem for each path, for outputs that all lie in one folder."""
    taken: set[str] = set()
    return [free_name([path.stem, f"{path.parent.name}-{path.stem}"], taken) for path in paths]


def free_name(wanted: list[str], taken: set[str]) -> str:
    """Take the first of these names that is free, whatever its case, or else a numbered one."""
    name = next(name for name in _numbered(wanted) if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


def _numbered(names: list[str]) -> Iterable[str]:
    return chain(names, (f"{names[0]}-{number}" for number in count(2)))
