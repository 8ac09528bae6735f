"""Text: CSV, TSV and columns with spaces, or else ARFF or typed points."""

import re
from itertools import chain
from pathlib import Path

from quantize._typing import Array
from quantize.errors import InputError
from quantize.running.parallel import spans
from quantize.support.csv_text import FORMULA_SIGNS, csv_encoding, csv_record, defused
from quantize.support.files import replacing
from quantize.support.phrases import phrase
from quantize.support.text import decode_text, find_encoding
from quantize.table.io import arff, points
from quantize.table.io.columns import ROWS_AT_ONCE, Columns
from quantize.table.io.delimiter import find_delimiter, with_plain_commas
from quantize.table.io.records import split_records
from quantize.table.io.sheet import ReadOptions, Sheet, sheet_of_records

# Excel's way to name the delimiter, in the first line.
DELIMITER_HINT = re.compile(r'"?sep=([^"])"?[,;\t ]*')
# A sign that may start a formula. One before plain digits does not.
SUSPECT = re.compile(
    rf"(?![+-][0-9.,]++(?:[eE][+-]?[0-9]++)?(?:\n|$))[\t{re.escape(FORMULA_SIGNS)}]"
)


def read(content: bytes, options: ReadOptions) -> Sheet:
    encoding = options.encoding or find_encoding(content)
    sheet = sheet_of_text(decode_text(content, encoding), options)
    if not options.encoding and not encoding.lower().startswith(("ascii", "utf")):
        sheet.notes.append(
            phrase("Read as {encoding}; if letters look wrong, set --encoding.", encoding=encoding)
        )
    return sheet


def sheet_of_text(text: str, options: ReadOptions) -> Sheet:
    if "\0" in text:
        raise InputError("it holds a NUL character, so it is not a text file")
    lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    if arff.is_arff(lines):
        return arff.read(lines)
    if points.are_points(lines):
        return points.read(lines, options.header)
    if hint := DELIMITER_HINT.fullmatch(lines[0]):
        delimiter, lines[0] = hint[1], ""
    else:
        lines = with_plain_commas(lines) if "，" in text else lines
        delimiter = find_delimiter(lines, options.decimal)
    records, numbers = split_records(lines, delimiter, '"' in text)
    return sheet_of_records(records, numbers, delimiter, options.header)


def write(path: Path, table: Columns, labels: Array) -> None:
    sheet = table.sheet
    # Where commas are decimal marks, spreadsheets expect semicolons.
    delimiter = "\t" if path.suffix.lower() != ".csv" else ";" if sheet.delimiter == ";" else ","
    header = [*sheet.header, sheet.cluster_heading]
    endings = [f"{delimiter}{number or ''}\n" for number in range(int(labels.max()) + 2)]
    encoding = csv_encoding(all(map(str.isascii, chain(header, sheet.records))))
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        file.write(csv_record(map(defused, header), delimiter) + "\n")
        for part in spans(len(labels), ROWS_AT_ONCE):
            records = _defused_records(sheet, part, delimiter)
            pairs = zip(records, (labels[part] + 1).tolist(), strict=True)
            file.write("".join([record + endings[number] for record, number in pairs]))


def _defused_records(sheet: Sheet, part: slice, delimiter: str) -> list[str]:
    records = sheet.records[part]
    if delimiter == sheet.delimiter and not _may_hold_formula("\n".join(records), delimiter):
        return records
    # The added cell keeps a lone empty one from being quoted.
    return [csv_record([*map(defused, row), ""], delimiter)[:-1] for row in sheet.rows(records)]


def _may_hold_formula(text: str, delimiter: str) -> bool:
    """A quick search that spares most tables from being split into cells."""
    text = text.replace(delimiter, "\n")
    if not any(sign in text for sign in f"\t{FORMULA_SIGNS}" if sign != "-"):
        # In a table of numbers without its digits, each minus ends a cell.
        rest = text.encode(errors="replace").translate(None, b"0123456789.,") + b"\n"
        if rest.count(b"-") == rest.count(b"-\n"):
            return False
    starts = (match.start() for match in SUSPECT.finditer(text))
    return any(not text[max(0, at - 1) : at].isalnum() for at in starts)
