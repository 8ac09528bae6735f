"""The figures that follow from a mean squared error of 8-bit colours."""

import math


def psnr(mse: float) -> float:
    return 10 * math.log10(255**2 / mse) if mse else math.inf


def error_figures(mse: float) -> dict[str, float | None]:
    """For JSON, which has no infinity."""
    return {"mse": mse, "psnr": psnr(mse) if mse else None}
