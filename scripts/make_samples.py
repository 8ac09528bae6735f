"""Write the tables, shapes and second date in docs/samples, which the guides' tasks read."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio.warp import transform_geom
from rasterio.windows import Window
from scipy import ndimage

import quantize

ROOT = Path(__file__).parents[1]
SCENE, SAMPLES = ROOT / "images/L7_ETMs.tif", ROOT / "docs/samples"
RANDOM = np.random.default_rng(0)
# The row and column at which each plot starts.
PLOTS = {
    "water": [(300, 320), (200, 335), (330, 250), (250, 305), (70, 338), (20, 342)],
    "vegetation": [(30, 30), (20, 300), (120, 150), (20, 140)],
    "town": [(280, 50), (320, 130), (100, 290), (210, 170)],
}
PLOT_SIDE = 6
# The row and column of each corner.
DISTRICTS = {
    "North": [(10, 10), (10, 335), (150, 310), (190, 10)],
    "South": [(190, 10), (150, 310), (255, 280), (340, 200), (340, 10)],
}


def save_polygons(name, field, rings, scene):
    features = []
    for value, ring in rings:
        corners = [scene.transform * (column, row) for row, column in [*ring, ring[0]]]
        shape = {"type": "Polygon", "coordinates": [corners]}
        geometry = transform_geom(scene.crs, "EPSG:4326", shape, precision=6)
        features.append({"type": "Feature", "properties": {field: value}, "geometry": geometry})
    lines = ",\n".join(map(json.dumps, features))
    (SAMPLES / name).write_text(f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n')


def shapes(scene):
    square = PLOT_SIDE * np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    plots = [(name, square + start) for name, starts in PLOTS.items() for start in starts]
    save_polygons("plots.geojson", "cover", plots, scene)
    save_polygons("districts.geojson", "name", DISTRICTS.items(), scene)


def labelled_points(scene):
    """A random sample of a map of three clusters, labelled by thresholds on two indices."""
    _, green, red, nir, swir, _ = scene.read().astype(float)
    is_water, is_green = green > 1.5 * swir, nir > 1.25 * red
    truth = np.select([is_water, is_green], ["water", "vegetation"], "town")
    with tempfile.TemporaryDirectory() as folder:
        quantize.classify(SCENE, 3, output=Path(folder, "map.tif"))
        points = quantize.sample(Path(folder, "map.tif"), 200)
        points.save(SAMPLES / "labelled.csv")
    table = pd.read_csv(SAMPLES / "labelled.csv", dtype=str)
    table["class"] = truth[points.rows, points.columns]
    table.to_csv(SAMPLES / "labelled.csv", index=False)


def flood(scene):
    """Part of the scene with another gain and noise, and water over a ragged patch of land."""
    window = Window(150, 150, 180, 180)
    bands, sea = scene.read(window=window).astype(float), scene.read()[:, 300, 320]
    rows, columns = np.indices(bands.shape[1:])
    shore = 120 * ndimage.gaussian_filter(RANDOM.normal(size=rows.shape), 5)
    bands[:, np.hypot(rows - 60, (columns - 60) / 1.4) + shore < 30] = 0.8 * sea[:, None]
    bands = 0.9 * bands + 6 + RANDOM.normal(0, 1.5, bands.shape)
    size = window.width, window.height, scene.count, scene.crs, scene.window_transform(window)
    path = SAMPLES / "flooded.tif"
    with rasterio.open(path, "w", "GTiff", *size, "uint8", compress="deflate") as file:
        file.write(np.uint8(bands.clip(1, 255)))


def customers():
    means = np.array([(24, 28, 75), (45, 30, 22), (41, 58, 50), (33, 92, 82), (52, 95, 18)])
    values = means[RANDOM.integers(len(means), size=120)] + RANDOM.normal(0, (4, 7, 7), (120, 3))
    table = pd.DataFrame(values.round().clip(1).astype(int), columns=["age", "income", "score"])
    table.insert(0, "id", [f"{number:04}" for number in range(1, len(table) + 1)])
    table.to_csv(SAMPLES / "customers.csv", index=False)


if __name__ == "__main__":
    customers()
    with rasterio.open(SCENE) as sample:
        shapes(sample)
        labelled_points(sample)
        flood(sample)
