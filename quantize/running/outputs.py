"""The one check of a job's outputs, made before any work."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from quantize.errors import OptionError, OutputError
from quantize.support.files import PathLike, real
from quantize.support.inputs import require_not_input


@dataclass(frozen=True)
class Existing:
    """What to do about outputs that are already there. By default, the job fails."""

    overwrite: bool = False
    skip: bool = False

    def to_keep(self, paths: Iterable[Path]) -> frozenset[Path]:
        """The outputs to leave as they are. Raises if one is an input, or needs `overwrite`."""
        found = [path for path in paths if real(path).is_file()]
        for path in found:
            require_not_input(path)
        if found and not (self.overwrite or self.skip):
            raise OutputError(f"{found[0]} exists; --overwrite replaces it")
        return frozenset(found if self.skip else ())

    def is_done(self, outputs: Iterable[PathLike | None]) -> bool:
        """Whether to skip a job whose outputs are made together. None is an output not wanted."""
        paths = [Path(path) for path in outputs if path]
        places = set()
        for path in paths:
            # Names that differ only in case are one file on Windows and macOS.
            if (place := str(real(path)).casefold()) in places:
                raise OptionError(f"{path} is the name of two outputs")
            places.add(place)
        present = self.to_keep(paths)
        if present and len(present) < len(paths) and not self.overwrite:
            raise OutputError(
                f"{min(present)} exists without the other outputs; --overwrite replaces it"
            )
        return bool(paths) and len(present) == len(paths)
