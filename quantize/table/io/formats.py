"""The formats of table files. A new one is a module that reads it, and a line in `FORMATS`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.errors import InputError, QuantizeError, require_choice
from quantize.support.files import PathLike
from quantize.support.inputs import protect
from quantize.support.limits import MAX_TABLE_BYTES
from quantize.table.io import arrays, delimited, workbook
from quantize.table.io.columns import Columns
from quantize.table.io.sheet import ReadOptions, Sheet

if TYPE_CHECKING:
    from pandas import DataFrame

TableLike: TypeAlias = Union[PathLike, "DataFrame", ArrayLike]


@dataclass(frozen=True)
class Format:
    signature: bytes  # how its files start, since their names often lie
    read: Callable[[bytes, ReadOptions], Sheet]
    suffixes: tuple[str, ...] = ()  # of the files that it writes
    write: Callable[[Path, Columns, Array], None] | None = None


# The first whose signature fits reads the file.
FORMATS = (
    Format(b"PK\3\4", workbook.read_xlsx, (".xlsx",), workbook.write),
    Format(b"\xd0\xcf\x11\xe0", workbook.read_xls),
    Format(b"\x93NUMPY", arrays.read_npy),
    Format(b"MATLAB 5.0 MAT", arrays.read_mat),
    Format(b"MATLAB 7.3 MAT", arrays.refuse_hdf5),
    Format(b"", delimited.read, (".csv", ".tsv", ".txt"), delimited.write),
)
WRITERS = {suffix: each.write for each in FORMATS if each.write for suffix in each.suffixes}


def read_table(table: TableLike, options: ReadOptions) -> Columns:
    """The columns of a file in any of the formats, of a DataFrame, or of an array."""
    if not isinstance(table, str | os.PathLike):
        read_values = arrays.read_frame if hasattr(table, "to_csv") else arrays.read_array
        return Columns(read_values(table), options.decimal)
    content = _content(Path(table))
    chosen = next(each for each in FORMATS if content.startswith(each.signature))
    try:
        return Columns(chosen.read(content, options), options.decimal)
    except Exception as error:  # Libraries pass on whatever their zip and XML readers raise.
        if isinstance(error, QuantizeError | MemoryError) or not chosen.signature:
            raise
        raise InputError(f"it is damaged, has a password, or is no table: {error}") from error


def write_table(path: PathLike, table: Columns, labels: Array) -> None:
    """Add a column of clusters, numbered from 1. A label of -1 leaves its cell empty."""
    WRITERS[output_suffix(path)](Path(path), table, labels)


def output_suffix(path: PathLike) -> str:
    """Raises unless a table can be written under this name."""
    return require_choice("the output's suffix", Path(path).suffix.lower(), sorted(WRITERS))


def _content(path: Path) -> bytes:
    protect(path)
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"it is above the limit of {MAX_TABLE_BYTES // 10**9} GB")
        return path.read_bytes()
    except OSError as error:
        # Windows has words of its own, which reports could not translate.
        raise InputError(os.strerror(error.errno) if error.errno else str(error)) from error
