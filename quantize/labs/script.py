"""The source code in a lab's report: a program that prints what the lab printed."""

import os
from typing import Any

from quantize._typing import Array
from quantize.labs.choices import Choices
from quantize.labs.outcome import DECIMALS

PRINT_SIZES = 'print("sizes", np.bincount(last.labels, minlength=len(start)).tolist())'
TEMPLATE = """import numpy as np
import quantize
from quantize import labs
{imports}
points = labs.load({loading})


def cluster(start):
    return quantize.kmeans(points, len(start), init=start, {rules})


start = np.array([
{start}])
result = cluster(start)
print("start", start.tolist())
for number, step in enumerate(result.history, 1):
    print("pass", number, step.centers.round({decimals}).tolist())
last = result.history[-1]  # The last assignment, and the centres computed from it.
{ending}
"""


def script_of(
    choices: Choices,
    start: Array,
    rules: dict[str, Any],
    ending: str,
    imports: str = "",
    **loading: Any,
) -> str:
    """`ending` prints the lab's own results. Users' names appear only as Python literals."""
    source = [] if choices.data is None else [repr(os.fspath(choices.data))]
    reading = {"columns": choices.columns, **vars(choices.reading)}
    return TEMPLATE.format(
        imports=imports and f"{imports}\n",
        loading=", ".join([repr(choices.name), *source, *_keywords(loading | reading)]),
        rules=", ".join(_keywords(rules)),
        start="".join(f"    {row},\n" for row in start.tolist()),
        decimals=DECIMALS,
        ending=ending,
    )


def _keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items() if value is not None]
