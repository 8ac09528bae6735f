"""Write the benchmark's inputs into the current folder: make_inputs.py SCALE."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from PIL import Image

import quantize

SAMPLES = Path(__file__).parents[1] / "images"
PIXELS, ROWS, WORKBOOK_ROWS = 400_000, 20_000, 2_000
rng = np.random.default_rng(0)


def grown(planes, side):
    """Mirrored out to a square, with noise so that no part repeats."""
    padded = np.pad(planes, [(0, 0), (0, side), (0, side)], "symmetric")[:, :side, :side]
    return (padded + rng.normal(0, 1.5, padded.shape)).clip(1, 255)


def pictures(side):
    planes = grown(np.asarray(Image.open(SAMPLES / "chelsea.png")).transpose(2, 0, 1), side)
    photo = Image.fromarray(planes.transpose(1, 2, 0).astype(np.uint8))
    photo.save("photo.png")
    photo.quantize(16).save("few.png")
    photo.convert("L").save("grey.png")
    Image.fromarray((planes[1] * 257).astype(np.uint16)).save("deep.png")
    Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).save("noise.png")
    frames = [photo.crop((4 * n, 0, 4 * n + side // 3, side // 3)) for n in range(9)]
    frames[0].save("frames.png", save_all=True, append_images=frames[1:], duration=80)
    Path("folder").mkdir()
    for number, frame in enumerate(frames):
        frame.save(f"folder/{number}.png")
    photo.putalpha(Image.radial_gradient("L").resize(photo.size))
    photo.save("alpha.png")


def scenes(side):
    with rasterio.open(SAMPLES / "L7_ETMs.tif") as sample:
        layout = {
            "crs": sample.crs,
            "transform": sample.transform,
            "tiled": True,
            "compress": "deflate",
        }
        for name in ("before", "after"):
            bands = (grown(sample.read(), side) * 40).astype(np.uint16)
            bands[3, : side // 5, : side // 5] //= 1 + (name == "after")
            with rasterio.open(
                f"{name}.tif", "w", "GTiff", side, side, 6, dtype="uint16", **layout
            ) as file:
                file.write(bands)
            quantize.classify(f"{name}.tif", 8, output=f"{name}-map.tif")


def tables(scale):
    points = rng.normal(0, 2, (12, 10))[rng.integers(12, size=ROWS * scale)]
    frame = pd.DataFrame(points + rng.normal(size=points.shape), columns=list("abcdefghij")).round(
        4
    )
    frame.to_csv("table.csv", index=False)
    (frame > 0).astype(int).to_csv("codes.csv", index=False)
    frame[: WORKBOOK_ROWS * scale].to_excel("table.xlsx", index=False)


if __name__ == "__main__":
    scale = int(sys.argv[1])
    pictures(round((PIXELS * scale) ** 0.5))
    scenes(round((PIXELS * scale) ** 0.5))
    tables(scale)
