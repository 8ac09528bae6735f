"""The reports' wording in English and Chinese. The English text is the key."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from quantize.errors import require_choice
from quantize.support.choices import LANGUAGES
from quantize.support.phrases import Phrase


@dataclass(frozen=True)
class Words:
    language: str = "en"

    def __post_init__(self) -> None:
        require_choice("the language", self.language, LANGUAGES)

    def __call__(self, text: str, **values: Any) -> str:
        return (text if self.language == "en" else _chinese()[text]).format(**values)

    def note(self, text: Any) -> Any:
        """A note of the library's in this language. Other values stay as they are."""
        if not isinstance(text, Phrase):
            return text
        return self(text.template, **{name: self.note(part) for name, part in text.values.items()})

    def each(self, *texts: str) -> list[Any]:
        return [self(text) for text in texts]

    def stop_reason(self, reason: str) -> str:
        return {
            "converged": self("nothing changed any more"),
            "tol": self("no centre moved further than the threshold"),
            "max_iter": self("the pass limit was reached"),
            "min_gain": self("the error had all but stopped falling"),
            "min_moved": self("few points changed cluster"),
        }[reason]

    def listed(self, items: Any) -> str:
        return ("、" if self.language == "zh" else ", ").join(map(str, items))

    def marks(self, marks: list[dict[str, str]]) -> str:
        """What marks a cluster, as in "high income, low score"."""
        phrases = {"high": "high {column}", "low": "low {column}"}
        parts = (self(phrases.get(mark["value"], "{column} is {value}"), **mark) for mark in marks)
        return self.listed(parts) or self("near the average")


@cache
def _chinese() -> dict[str, str]:
    return json.loads(files(__package__).joinpath("chinese.json").read_bytes())
