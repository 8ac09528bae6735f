"""Clusters beside known classes, from the plain values of an `Agreement`."""

from typing import Any

from quantize.report.words import Words


def confusion_rows(agreement: dict[str, Any], words: Words) -> list[list[Any]]:
    matrix = agreement["matrix"]
    clusters = [words("Cluster {number}", number=at + 1) for at in range(len(matrix[0]))]
    rows = zip(agreement["classes"], matrix, strict=True)
    return [[agreement["column"], *clusters], *([name, *counts] for name, counts in rows)]


def describe_agreement(agreement: dict[str, Any], words: Words) -> str:
    return words(
        "Against the known classes ({column}), the accuracy is {accuracy:.2%} "
        "and the adjusted Rand index is {adjusted_rand:.4f}.",
        **agreement,
    )
