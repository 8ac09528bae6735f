"""The reports' wording in English and Chinese. The English text is the key."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from quantize.errors import require_choice
from quantize.support.choices import LANGUAGES
from quantize.support.phrases import Phrase

LONGEST_ERROR = 4000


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

    def error(self, message: str) -> str:
        """An error's message in this language, as far as it is known.

        It is matched as finished text, since many come from libraries. So are the parts in it.
        """
        for pattern, chinese in () if self.language == "en" else _chinese_errors():
            if match := pattern.search(message[:LONGEST_ERROR]):
                return message[: match.start()].replace(": ", "：") + chinese.format(
                    *map(self.error, match.groups())
                )
        return message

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

    def listed(self, items: Iterable[Any], most: int | None = None) -> str:
        texts = [str(item) for item in items]
        texts = texts if most is None or len(texts) <= most else [*texts[:most], "…"]
        return ("、" if self.language == "zh" else ", ").join(texts)

    def joined(self, *sentences: str) -> str:
        return ("" if self.language == "zh" else " ").join(sentences)

    def marks(self, marks: list[dict[str, str]]) -> str:
        """What marks a cluster, as in "high income, low score"."""
        phrases = {"high": "high {column}", "low": "low {column}"}
        parts = (self(phrases.get(mark["value"], "{column} is {value}"), **mark) for mark in marks)
        return self.listed(parts) or self("near the average")


@cache
def _chinese() -> dict[str, str]:
    return json.loads(files(__package__).joinpath("chinese.json").read_bytes())


@cache
def _chinese_errors() -> list[tuple[re.Pattern[str], str]]:
    """In the file's order. A message may follow the name of what it is about, and a colon."""
    known = json.loads(files(__package__).joinpath("chinese_errors.json").read_bytes())
    patterns = ("(.*?)".join(map(re.escape, english.split("{}"))) for english in known)
    return [
        (re.compile(rf"(?:^|(?<=: )){pattern}$", re.DOTALL), chinese)
        for pattern, chinese in zip(patterns, known.values(), strict=True)
    ]
