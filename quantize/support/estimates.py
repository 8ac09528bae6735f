"""Estimates with their margins as text, for the command and the reports alike."""

from typing import Any


def with_margin(value: float | None, margin: float | None, style: str) -> str | None:
    if value is None:
        return None
    return format(value, style) + ("" if margin is None else f" ± {margin:{style}}")


def estimate_rows(figures: dict[str, Any]) -> list[list[str | None]]:
    """From `Assessment.to_dict`: class, mapped and corrected hectares, share and accuracies."""
    largest = max(area["hectares"] or 0 for area in figures["areas"])
    style = ",.0f" if largest >= 10_000 else ",.2f"
    return [
        [
            area["class"],
            with_margin(area["mapped_hectares"], None, style),
            with_margin(area["hectares"], area["hectares_margin"], style),
            with_margin(area["share"], area["share_margin"], ".1%"),
            *(
                with_margin(figures[name][at], figures[f"{name}_margin"][at], ".3f")
                for name in ("users", "producers")
            ),
        ]
        for at, area in enumerate(figures["areas"])
    ]
