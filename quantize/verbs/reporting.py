"""The `report` and `lang` that every verb takes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quantize.errors import OptionError, require_choice
from quantize.running.outputs import Existing
from quantize.support.choices import LANGUAGES, Language
from quantize.support.files import PathLike

if TYPE_CHECKING:
    from quantize.report.page import Report


@dataclass(frozen=True)
class ReportFile:
    """Where a report goes, and in which language."""

    path: Path
    lang: Language

    def write(self, build: Callable[..., "Report"], *results: Any) -> None:
        """Save the report that `build(*results, words)` makes."""
        from quantize.report.words import Words

        build(*results, Words(self.lang)).save(self.path)


def report_file(report: PathLike | None, lang: Language, existing: Existing) -> ReportFile | None:
    """Check a report's options before any work. A resumed run writes its report anew."""
    require_choice("lang", lang, LANGUAGES)
    if report is None:
        return None
    path = Path(report)
    if path.suffix.lower() not in (".html", ".htm"):
        raise OptionError(f"a report's name must end in .html, not {path.name}")
    existing.to_keep([path])
    return ReportFile(path, lang)
