"""The files on disk that lie behind a dataset."""

import os
import re
from pathlib import Path
from typing import Any

from quantize.errors import InputError
from quantize.raster.io.gdal import open_raster, reading
from quantize.raster.io.truncation import require_complete

ARCHIVE_PREFIX = re.compile(r"(/vsi(zip|tar|gzip|7z|rar)/\{?)+")


def checked_files(dataset: Any, seen: set[str] | None = None) -> list[str]:
    """The dataset's file, sidecars and archive, and those of a VRT's sources. None is cut short."""
    seen = set() if seen is None else seen
    require_complete(dataset)
    files = [_on_disk(name) for name in dataset.files]
    for name in dataset.files if dataset.driver == "VRT" else ():
        if name not in seen and name != dataset.name and _is_local(name):
            seen.add(name)
            try:
                source = open_raster(name, stack_pages=False)
            except InputError:
                continue  # Raw bytes, which only the VRT describes; or reading will report it.
            with reading(name), source:
                files += checked_files(source, seen)
    return files


def absolute_paths(*sources: object) -> tuple[str, ...]:
    """Of those sources that are paths, and not arrays or objects."""
    return tuple(str(Path(s).absolute()) for s in sources if isinstance(s, str | os.PathLike))


def _is_local(name: str) -> bool:
    return "://" not in name and not ARCHIVE_PREFIX.sub("", name).startswith("/vsi")


def _on_disk(name: str) -> str:
    """The absolute path of a file, or of the archive that holds it."""
    if not ARCHIVE_PREFIX.match(name):
        return str(Path(name).absolute())
    member = Path(ARCHIVE_PREFIX.sub("", name).replace("}", "")).absolute()
    return str(next((path for path in member.parents if path.is_file()), member))
