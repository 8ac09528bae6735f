"""One table for a batch of measured pictures, with a row for each."""

from collections.abc import Iterable
from typing import Any

from quantize.running.batch import Record
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike

TABLE_NAME = "classes.csv"
FIGURES = ("share", "pixels", "mm2", "mm3")


def table_row(record: Record, has_classes: bool) -> dict[str, Any]:
    """Classes get columns only if they are the same in every picture."""
    row = {"picture": record["input"]}
    classes = record.get("classes", []) if has_classes else []
    for figure in FIGURES:
        row |= {
            f"{each['name']} {figure}": each[figure]
            for each in classes
            if figure in each and not (figure == "share" and each.get("background"))
        }
    if "objects" in record:
        row["objects"] = len(record["objects"])
    return row | {name: record[name] for name in ("unmatched", "error") if name in record}


def save_class_table(rows: Iterable[dict[str, Any]], path: PathLike) -> None:
    rows = list(rows)
    names = dict.fromkeys(["picture", *(name for row in rows for name in row)])
    header = sorted(names, key=lambda name: name == "error")
    write_csv(path, [header, *([row.get(name) for name in header] for row in rows)])
