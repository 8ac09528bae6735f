"""The class that each feature is labelled with."""

import re
from typing import Any

from quantize.errors import InputError, OptionError
from quantize.raster.geometry.vectors import Vectors
from quantize.support.phrases import phrase
from quantize.support.text import usual_spellings

Label = int | str
LIKELY_FIELDS = (
    "class", "label", "class_name", "classname", "landcover", "name", "class_id", "code", "类别",
)  # fmt: skip
NUMBERING_FIELDS = ("id", "fid", "objectid", "no", "编号", "序号")


def class_labels(vectors: Vectors, field: str | None, notes: list[str]) -> list[Label | None]:
    """For each feature, or None if it has none. By default the field is one with a likely name."""
    field = _class_field(vectors, field)
    labels = [_label(each.get(field)) for each in vectors.properties]
    if labels.count(None) == len(labels):
        raise InputError(f"no feature of {vectors.name} has a class in its field {field!r}")
    notes.append(
        phrase("The classes of {name} are in its field {field!r}.", name=vectors.name, field=field)
    )
    if missing := labels.count(None):
        notes.append(phrase("Features without a class are left out: {count:,}.", count=missing))
    usual = usual_spellings(label for label in labels if isinstance(label, str))
    return [usual[label] if isinstance(label, str) else label for label in labels]


def _class_field(vectors: Vectors, field: str | None) -> str:
    names = list(dict.fromkeys(name for each in vectors.properties for name in each))
    wanted = [field] if field else names if _is_only_field(vectors, names) else LIKELY_FIELDS
    for name in (name for want in wanted for name in names if name.casefold() == want.casefold()):
        return name
    raise OptionError(
        f"say with --field which field of {vectors.name} holds the class; "
        f"there are: {', '.join(names) or 'none'}"
    )


def _is_only_field(vectors: Vectors, names: list[str]) -> bool:
    """Whether there is one field, and it does more than number some points."""
    if len(names) != 1 or vectors.polygons or names[0].casefold() not in NUMBERING_FIELDS:
        return len(names) == 1
    return len({str(each.get(names[0])) for each in vectors.properties}) < len(vectors.properties)


def _label(value: Any) -> Label | None:
    """1, 1.0 and "1" are one class."""
    text = "" if value is None else str(value).strip()
    whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(?:\.0+)?", text)
    return int(whole[1]) if whole else text or None
