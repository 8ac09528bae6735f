"""Tables whose cells have types: DataFrames, arrays, and the files of numpy and MATLAB."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from quantize.errors import InputError
from quantize.running.parallel import spans
from quantize.support.csv_text import csv_record
from quantize.support.limits import MAX_TABLE_COLUMNS
from quantize.table.io.records import split_records
from quantize.table.io.sheet import ReadOptions, Sheet, choice_notes, named, require_proportionate

MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+|logical")
CELLS_AT_ONCE = 100_000  # As text, a number takes 128 bytes in an array.
# Beside a matrix, a vector of such a name holds the class of each row.
CLASS_VARIABLE = re.compile(r"y|gnd|gt|truth|species|(?:true_?)?(?:label|class|target)\w*", re.I)


def read_frame(frame: Any) -> Sheet:
    """A DataFrame or a Series as the text that pandas writes for it."""
    table = frame if frame.ndim == 2 else frame.to_frame()
    # A cell with a carriage return is quoted only if lines end in one.
    text = table.to_csv(index=False, header=False, lineterminator="\r\n").replace("\r\n", "\n")
    records, _ = split_records(text.split("\n")[:-1], ",", '"' in text)
    if not records or not len(table.columns):
        raise InputError("the table is empty")
    floats = frozenset(
        at
        for at, (_, column) in enumerate(table.items())
        if column.dtype.kind == "f"
        or (column.dtype == object and any(isinstance(cell, float) for cell in column.dropna()))
    )
    names = [str(name) for name in table.columns]
    return Sheet(names, records, ",", np.arange(len(records)), with_floats=floats, frame=table)


def read_array(values: Any) -> Sheet:
    """A row for each point. A flat array is one column, and fields name the columns."""
    try:
        array = np.ma.asarray(values)
    except ValueError as error:
        raise InputError("the rows of the array differ in length") from error
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"a table has rows and columns, not the shape {array.shape}")
    if names := array.dtype.names:
        return _sheet_of([array[name].ravel() for name in names], list(names))
    return _sheet_of(array.reshape(len(array), -1).T)


def read_npy(content: bytes, _options: ReadOptions) -> Sheet:
    return read_array(np.load(io.BytesIO(content), allow_pickle=False))


def read_mat(content: bytes, options: ReadOptions) -> Sheet:
    """The variable that `sheet` names, or the largest. Vectors of one length are its columns."""
    from scipy.io import loadmat, whosmat

    listed = whosmat(io.BytesIO(content))
    require_proportionate(sum(math.prod(shape) for _, shape, _ in listed), len(content))
    shapes = {name: shape for name, shape, kind in listed if MATLAB_NUMBERS.fullmatch(kind)}
    if not shapes:
        raise InputError("it holds no matrix of numbers")
    title = max(shapes, key=lambda name: math.prod(shapes[name]))
    title = title if options.sheet is None else named(options.sheet, list(shapes))
    wanted = [name for name, *_ in listed if name in shapes or CLASS_VARIABLE.fullmatch(name)]
    variables = loadmat(io.BytesIO(content), variable_names=wanted, squeeze_me=True)
    matrix = np.atleast_1d(variables[title])
    vectors = {
        name: variables[name] for name in wanted if np.shape(variables[name]) == (len(matrix),)
    }
    classes = [vectors[name] for name in vectors if CLASS_VARIABLE.fullmatch(name)]
    if matrix.ndim == 1 and options.sheet is None:
        return _sheet_of(list(vectors.values()), list(vectors))
    sheet = read_array(matrix)
    if matrix.ndim == 2 and classes:
        sheet = _sheet_of([*matrix.T, classes[0]], [*sheet.header, "class"])
    return replace(sheet, notes=choice_notes(title, list(shapes)) if options.sheet is None else [])


def refuse_hdf5(_content: bytes, _options: ReadOptions) -> NoReturn:
    raise InputError("it is a MAT-file of version 7.3; save it with the option -v7")


def _records(columns: list[Any]) -> Iterator[str]:
    texts = [np.ma.filled((c * 1 if c.dtype == bool else c).astype(str), "") for c in columns]
    return map(csv_record, zip(*(text.tolist() for text in texts), strict=True))


def _sheet_of(columns: Any, names: list[str] | None = None) -> Sheet:
    if (width := len(columns)) > MAX_TABLE_COLUMNS:
        raise InputError(f"it has {width:,} columns, above the limit of {MAX_TABLE_COLUMNS:,}")
    records: list[str] = []
    for part in spans(len(columns[0]), max(100, CELLS_AT_ONCE // width)):
        records += _records([column[part] for column in columns])
    header = names or [f"column {at + 1}" for at in range(width)]
    numbers, floats = np.arange(len(records)) + 1, frozenset(range(width))
    return Sheet(header, records, ",", numbers, has_header=bool(names), with_floats=floats)
