"""Write the benchmark's inputs into the current folder: make_inputs.py SCALE."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio.raw
import rasterio
import shapely
from PIL import Image
from scipy.io import savemat

import quantize

SAMPLES = Path(__file__).parents[1] / "images"
PIXELS, ROWS, WORKBOOK_ROWS = 400_000, 20_000, 2_000
FILES, ZONES, POINTS, PAGES = 30, 200, 2_000, 16
rng = np.random.default_rng(0)


def grown(planes, side):
    """Mirrored out to a square, with noise so that no part repeats."""
    padded = np.pad(planes, [(0, 0), (0, side), (0, side)], "symmetric")[:, :side, :side]
    return (padded + rng.normal(0, 1.5, padded.shape)).clip(1, 255)


def pictures(side):
    planes = grown(np.asarray(Image.open(SAMPLES / "chelsea.png")).transpose(2, 0, 1), side)
    photo = Image.fromarray(planes.transpose(1, 2, 0).astype(np.uint8))
    photo.save("photo.png")
    photo.save("photo.jpg", quality=90)
    photo.quantize(16).save("few.png")
    photo.convert("L").save("grey.png")
    Image.fromarray((planes[1] * 257).astype(np.uint16)).save("deep.png")
    Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).save("noise.png")
    frames = [photo.crop((4 * n, 0, 4 * n + side // 3, side // 3)) for n in range(9)]
    frames[0].save("frames.png", save_all=True, append_images=frames[1:], duration=80)
    frames[0].save("frames.gif", save_all=True, append_images=frames[1:], duration=80)
    Path("folder").mkdir()
    for number, frame in enumerate(frames):
        frame.save(f"folder/{number}.png")
    photo.putalpha(Image.radial_gradient("L").resize(photo.size))
    photo.save("alpha.png")


def site(count):
    """Many small pictures, among other files."""
    photo = Image.open("photo.png")
    for number in range(count):
        folder = Path("site", str(number // 10))
        folder.mkdir(parents=True, exist_ok=True)
        photo.crop((number, number, number + 96, number + 96)).save(folder / f"{number}.png")
        (folder / f"{number}.txt").write_text("text")


def balls(shape):
    """Bright on dark, one in each cell of a lattice, so that their number grows with the size."""
    offsets = (np.square(axis % 16 - 7.5) for axis in np.indices(shape, sparse=True))
    return np.uint8(np.where(sum(offsets) < 36, 200, 60) + rng.integers(20, size=shape))


def objects(side):
    Image.fromarray(balls((side, side))).convert("RGB").save("seeds.png")
    first, *rest = map(Image.fromarray, balls((PAGES, side // 4, side // 4)))
    first.save("stack.tif", save_all=True, append_images=rest)


def write_scene(path, bands, row=0, column=0, coarseness=1, **layout):
    """On the sample's grid, from that row and column."""
    with rasterio.open(SAMPLES / "L7_ETMs.tif") as sample:
        place = sample.transform * rasterio.Affine(coarseness, 0, column, 0, coarseness, row)
        size = bands.shape[2], bands.shape[1], len(bands), sample.crs, place, bands.dtype
    layout = layout or {"driver": "GTiff", "tiled": True, "compress": "deflate"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", layout.pop("driver"), *size, **layout) as file:
        file.write(bands)


def scenes(side):
    with rasterio.open(SAMPLES / "L7_ETMs.tif") as sample:
        for name in ("before", "after"):
            bands = (grown(sample.read(), side) * 40).astype(np.uint16)
            bands[3, : side // 5, : side // 5] //= 1 + (name == "after")
            write_scene(f"{name}.tif", bands)
            quantize.classify(f"{name}.tif", 8, output=f"{name}-map.tif")
    for row, column in 320 * np.argwhere(np.ones((-(-side // 320),) * 2)):
        tile = bands[:, row : row + 320, column : column + 320]
        write_scene(f"tiles/{row}-{column}.tif", tile, row, column)
    clouds = np.kron(rng.random((6, side // 32 + 1, side // 32 + 1)) < 0.2, np.ones((32, 32), bool))
    clouds = clouds[:, :side, :side]
    write_scene("series.tif", np.where(clouds, np.nan, bands).astype(np.float32))
    write_scene("flags.tif", np.uint16(clouds[:1]) << 3)
    landsat(bands + 7300)
    sentinel(bands[:, : side // 2 * 2, : side // 2 * 2] + 1000, clouds[:1, 1::2, 1::2])


def landsat(bands):
    """A Level-2 product of Landsat 7, with no more metadata than is read."""
    contents = {"LANDSAT_PRODUCT_ID": "LE07", "PROCESSING_LEVEL": "L2SP"}
    scaling = {}
    for n, band in zip("123457", bands, strict=True):
        write_scene(f"landsat/LE07_SR_B{n}.TIF", band[None])
        contents[f"FILE_NAME_BAND_{n}"] = f"LE07_SR_B{n}.TIF"
        scaling |= {f"REFLECTANCE_MULT_BAND_{n}": 2.75e-5, f"REFLECTANCE_ADD_BAND_{n}": -0.2}
    shutil.copy("flags.tif", "landsat/LE07_QA_PIXEL.TIF")
    image = {"SPACECRAFT_ID": "LANDSAT_7", "SENSOR_ID": "ETM", "DATE_ACQUIRED": "2000-01-01"}
    groups = {
        "PRODUCT_CONTENTS": contents | {"FILE_NAME_QUALITY_L1_PIXEL": "LE07_QA_PIXEL.TIF"},
        "IMAGE_ATTRIBUTES": image,
        "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": scaling,
    }
    Path("landsat/LE07_MTL.json").write_text(json.dumps({"LANDSAT_METADATA_FILE": groups}))
    shutil.make_archive("landsat", "tar", "landsat")


def sentinel(bands, clouds):
    """Likewise of Sentinel-2 at Level 2A, with bands of 10 and 20 m."""
    layers = dict(zip(["B02", "B03", "B04", "B08"], bands[:4, None], strict=True))
    layers |= {"B11": bands[4:5, ::2, ::2], "SCL": np.uint8(4 + 5 * clouds)}
    for name, layer in layers.items():
        step = bands.shape[1] // layer.shape[1]
        path = f"S2.SAFE/GRANULE/L2A/IMG_DATA/R{step}0m/T25LHM_20200101T000000_{name}_{step}0m.jp2"
        write_scene(path, layer, coarseness=step, driver="JP2OpenJPEG", reversible=1, quality=100)
    texts = {
        "PRODUCT_URI": "S2.SAFE",
        "SPACECRAFT_NAME": "Sentinel-2A",
        "PRODUCT_START_TIME": "2020-01-01T00:00:00Z",
        "PROCESSING_BASELINE": "02.13",
        "BOA_QUANTIFICATION_VALUE": 10000,
    }
    body = "".join(f"<{key}>{text}</{key}>" for key, text in texts.items())
    root = "Level-2A_User_Product"
    Path("S2.SAFE/MTD_MSIL2A.xml").write_text(f"<{root}>{body}</{root}>")
    shutil.make_archive("sentinel", "zip", base_dir="S2.SAFE")


def field_data(scale):
    """Labelled points and small plots, and zones that cover the scene."""
    with rasterio.open("after-map.tif") as classes:
        rows, columns = rng.integers(classes.height, size=(2, POINTS * scale))
        x, y = classes.xy(rows, columns)
        labels, crs, frame = (
            classes.read(1)[rows, columns],
            classes.crs,
            shapely.box(*classes.bounds),
        )
    points = pd.DataFrame({"x": x, "y": y, "epsg": crs.to_epsg(), "class": labels})
    points.to_csv("points.csv", index=False)
    sites = shapely.points(x, y)[: ZONES * scale]
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=frame))
    for name, shapes in (("plots", shapely.buffer(sites, 60)), ("zones", cells)):
        columns = shapely.to_wkb(shapes), [labels[: len(shapes)]], ["class"]
        pyogrio.raw.write(f"{name}.gpkg", *columns, geometry_type="Polygon", crs=crs.to_wkt())


def tables(scale):
    points = rng.normal(0, 2, (12, 10))[rng.integers(12, size=ROWS * scale)]
    frame = pd.DataFrame(points + rng.normal(size=points.shape), columns=list("abcdefghij")).round(
        4
    )
    frame.to_csv("table.csv", index=False)
    (frame > 0).astype(int).to_csv("codes.csv", index=False)
    frame[: WORKBOOK_ROWS * scale].to_excel("table.xlsx", index=False)
    frame.assign(label=np.sign(frame.a)).to_csv("known.csv", index=False)
    np.save("table.npy", frame)
    savemat("table.mat", {"X": frame.to_numpy()})
    head = ["@relation table", *(f"@attribute {name} numeric" for name in frame), "@data", ""]
    Path("table.arff").write_text("\n".join(head) + frame.to_csv(index=False, header=False))
    few = frame[: WORKBOOK_ROWS * scale]
    few.to_csv("few.csv", index=False)
    Path("typed.txt").write_text(", ".join(f"P{p.Index}({p.a}, {p.b})" for p in few.itertuples()))
    labels = quantize.kmeans(few, 3, init="first").labels
    np.savetxt("labels.txt", labels, "%d")


if __name__ == "__main__":
    scale = int(sys.argv[1])
    side = round((PIXELS * scale) ** 0.5)
    pictures(side)
    site(FILES * scale)
    objects(side)
    scenes(side)
    field_data(scale)
    tables(scale)
