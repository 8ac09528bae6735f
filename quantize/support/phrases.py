"""Notes in English that a report can put into another language."""

from typing import Any


class Phrase(str):
    """Text that keeps the template and the values that it was made from."""

    template: str
    values: dict[str, Any]


def phrase(template: str, **values: Any) -> Phrase:
    made = Phrase(template.format(**values))
    made.template, made.values = template, values
    return made
