"""Time and kappa of `quantize classify` beside GRASS: beside_grass.py LABELS K BAND_FILE...

LABELS is a raster in which 0 is unlabelled. Clusters are matched to its classes one to one. Both
programs get the bands as one file. GRASS must be on the path; Debian's package is grass-core.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import peers
import rasterio
from timing import seconds

import quantize


def stack(sources, path):
    bands = np.ma.concatenate([rasterio.open(source).read(masked=True) for source in sources])
    with rasterio.open(sources[0]) as first:
        grid = first.width, first.height, len(bands), first.crs, first.transform
    with rasterio.open(path, "w", "GTiff", *grid, "float32", np.nan) as file:
        file.write(bands.astype(np.float32).filled(np.nan))


def main(labels, k, *sources):
    with tempfile.TemporaryDirectory() as scratch:
        scene, output = str(Path(scratch, "scene.tif")), str(Path(scratch, "map.tif"))
        stack(sources, scene)
        words = ["classify", scene, "-k", k, "-o", output, "--overwrite"]
        command = [sys.executable, "-m", "quantize", *words]
        programs = {
            "quantize": lambda: subprocess.run(command, check=True, capture_output=True),
            "GRASS": lambda: peers.grass(scene, k, output),
        }
        print("| Program | Seconds | Kappa |\n|---|---|---|")
        for name, run in programs.items():
            time = min(seconds(run) for _ in range(2))  # The first run may compile.
            kappa = quantize.assess(output, labels, matching="one-to-one").kappa
            print(f"| {name} | {time:.2f} | {kappa:.3f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
