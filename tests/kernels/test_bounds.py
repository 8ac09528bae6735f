"""Kernels check no bounds, so here they are compiled with checks and given extreme input."""

import os
import subprocess
import sys
from pathlib import Path


def test_every_kernel_stays_in_bounds_and_results_are_finite_or_refused():
    # A process of its own, since loaded kernels stay loaded. Unoptimised code compiles sooner.
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-m", "tests.kernels.extremes"]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
