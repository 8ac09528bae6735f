"""Draws the pictures of the guides on scenes, tables and k-means, from their first tasks."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from rasterio.warp import transform

import quantize
from quantize.image.comparing.sheet import Panel, draw_sheet, on_checkers

ROOT = Path(__file__).parents[1]
SCENE, SAMPLES, PICTURES = ROOT / "images/L7_ETMs.tif", ROOT / "docs/samples", ROOT / "docs/img"


def shown(rgba):
    return on_checkers(Image.fromarray(rgba)).convert("RGB")


def scene_panel(result, title, date=0):
    return Panel(shown(result.quicklooks[date].picture()), title)


def map_panel(result, title):
    rows = result.classes()
    lines = [f"{row['name']}: {row['hectares']:,.0f} ha" for row in rows]
    colors = [row["color"] for row in rows]
    return Panel(shown(result.thumbnail()), title, lines, line_colors=colors)


def save(name, *panels):
    draw_sheet(panels).save(PICTURES / name, quality=80, optimize=True)


def save_figure(name, figure):
    figure.savefig(PICTURES / name, dpi=80)
    quantize.compress_files(PICTURES / name, in_place=True)


def in_pixels(longitudes, latitudes):
    with rasterio.open(SCENE) as scene:
        places = np.array(transform("EPSG:4326", scene.crs, list(longitudes), list(latitudes)))
        return ~scene.transform * places


def outlined(panel, name):
    pen = ImageDraw.Draw(panel.image)
    for feature in json.loads((SAMPLES / name).read_text())["features"]:
        [ring] = feature["geometry"]["coordinates"]
        pen.line(list(zip(*in_pixels(*np.transpose(ring)), strict=True)), "yellow", 2)
    return panel


def draw_maps():
    clusters = quantize.classify(SCENE, 6)
    named = quantize.classify(
        SCENE, model=clusters.model, classes=SAMPLES / "classes.csv", min_size=10
    )
    scene = scene_panel(clusters, "The scene")
    save("classify.jpg", scene, map_panel(clusters, "-k 6"), map_panel(named, "--classes"))

    plots = SAMPLES / "plots.geojson"
    trained = quantize.classify(SCENE, train=plots)
    save(
        "train.jpg",
        outlined(scene_panel(trained, "The plots"), plots.name),
        map_panel(trained, "--train"),
        Panel(shown(np.uint8(255 * trained.confidence())), "--confidence", ["Dark is doubtful"]),
    )
    within = quantize.classify(SCENE, train=plots, mask=SAMPLES / "districts.geojson", min_size=10)
    districts = outlined(scene_panel(trained, "The districts"), "districts.geojson")
    save("zones.jpg", districts, map_panel(within, "--mask"))


def draw_indices():
    with tempfile.TemporaryDirectory() as folder, rasterio.open(SCENE) as scene:
        for number, name in [(2, "green"), (3, "red"), (4, "nir")]:
            with rasterio.open(f"{folder}/{name}.tif", "w", **scene.profile | {"count": 1}) as file:
                file.write(scene.read(number), 1)
        bands = scene_panel(quantize.classify(folder, 2, bands="nir,red,green"), "nir, red, green")
        result = quantize.classify(folder, 4, bands="ndvi,ndwi,nir")
    save("indices.jpg", bands, map_panel(result, "--bands ndvi,ndwi,nir"))


def draw_change():
    result = quantize.detect_change(SCENE, SAMPLES / "flooded.tif")
    panels = scene_panel(result, "Before"), scene_panel(result, "After", 1)
    panels += (map_panel(result, "Change"),)
    save("change.jpg", *(replace(p, image=p.image.resize((324, 324), 0)) for p in panels))


def draw_accuracy():
    result, points = quantize.classify(SCENE, 3), pd.read_csv(SAMPLES / "labelled.csv")
    areas = pd.DataFrame(quantize.assess(result, SAMPLES / "labelled.csv").areas)
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.imshow(result.thumbnail(), alpha=0.35)
    for name, color in {"town": "#7b4fa3", "vegetation": "#1b6b3a", "water": "#1f78b4"}.items():
        own = points[points["class"] == name]
        left.scatter(*in_pixels(own.longitude, own.latitude), 12, color, label=name)
    left.legend(loc="upper right", bbox_to_anchor=(0, 1), frameon=False)
    left.set_axis_off()
    places = np.arange(len(areas))
    right.bar(places - 0.2, areas.mapped_hectares, 0.4, color="#b9b9b9", label="mapped")
    corrected = {"yerr": areas.hectares_margin, "label": "corrected, with its 95% interval"}
    right.bar(places + 0.2, areas.hectares, 0.4, color="#f08c1d", capsize=4, **corrected)
    right.set(xticks=places, xticklabels=areas["class"], ylabel="Hectares", ylim=(0, 7000))
    right.legend(frameon=False)
    save_figure("accuracy.png", figure)


def draw_clusters():
    save_figure("table.png", quantize.cluster_table(SAMPLES / "customers.csv", 5).plot())
    clouds = np.array([[0, 0], [7, 1], [2, 7], [9, 8], [14, 3]])
    points = clouds.repeat(200, axis=0) + np.random.default_rng(0).normal(size=(1000, 2))
    save_figure("kmeans.png", quantize.kmeans(points, 5).plot(points))


if __name__ == "__main__":
    draw_maps()
    draw_indices()
    draw_change()
    draw_accuracy()
    draw_clusters()
