"""What people use today, each from file to file."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import imagequant
import numpy as np
import pandas as pd
import rasterio
from PIL import Image, ImageSequence
from rasterio import features
from rasterio.warp import transform_geom
from scipy import ndimage
from skimage import color, measure, metrics, morphology, segmentation
from sklearn import cluster, kernel_approximation, preprocessing
from sklearn import metrics as scores

PNGQUANT = shutil.which("pngquant") or Path(sys.executable).with_name("pngquant")


def pngquant(source, output="peer.png", *options):
    subprocess.run([PNGQUANT, "--force", "-o", output, *options, "--", source], check=True)
    return Path(output)


def pngquant_within(source, size):
    """Its quality, halved six times towards a size."""
    quality = 50
    for step in (25, 12, 6, 3, 2, 1):
        is_over = pngquant(source, "peer.png", f"--quality=0-{quality}").stat().st_size > size
        quality += -step if is_over else step


def libimagequant(image, k):
    return imagequant.quantize_pil_image(image, dithering_level=0, max_colors=k)


def repaint(source, k=16):
    indexed = libimagequant(Image.open(source), k)
    indexed.save("peer.png")
    return indexed


def pillow_animation(source):
    first, *rest = (
        frame.convert("RGB").quantize(256) for frame in ImageSequence.Iterator(Image.open(source))
    )
    first.save("peer.gif", save_all=True, append_images=rest)


def standardized(points):
    return preprocessing.StandardScaler().fit_transform(points)


def sampled_kmeans(points, k):
    """scikit-learn as a careful user runs it: fitted on a sample, applied to all."""
    model = cluster.KMeans(k, random_state=0).fit(points[:: max(1, len(points) // 100_000)])
    return model.predict(points)


def in_lab(source):
    lab = color.rgb2lab(np.asarray(Image.open(source), np.float32) / 255)
    labels = sampled_kmeans(lab.reshape(-1, 3), 16).reshape(lab.shape[:2])
    Image.fromarray(labels.astype(np.uint8)).save("peer.png")


def regions(source):
    np.save("peer.npy", measure.label(np.asarray(repaint(source, 8)), -1, connectivity=1))


def superpixels(source):
    labels = segmentation.slic(np.asarray(Image.open(source)), 400)
    Image.fromarray(labels.astype(np.uint16)).save("peer.png")


def merged(source):
    labels = segmentation.felzenszwalb(np.asarray(Image.open(source)), 300, 0.8, 2000)
    Image.fromarray(labels.astype(np.uint16)).save("peer.png")


def objects(source):
    mask = np.asarray(repaint(source, 2)) > 0
    depths = ndimage.distance_transform_edt(mask)
    peaks = measure.label(morphology.h_maxima(depths, 2))
    labels = segmentation.watershed(-depths, peaks, mask=mask)
    columns = "area", "axis_major_length", "axis_minor_length", "centroid"
    pd.DataFrame(measure.regionprops_table(labels, properties=columns)).to_csv("peer.csv")


def compare(*sources):
    a, b = (np.asarray(Image.open(source).convert("RGB")) for source in sources)
    metrics.structural_similarity(a, b, channel_axis=2)
    color.deltaE_ciede2000(color.rgb2lab(a), color.rgb2lab(b))


def _save_map(labels, like):
    with rasterio.open("peer.tif", "w", **like.profile | {"count": 1, "dtype": "uint8"}) as file:
        file.write(labels.astype(np.uint8), 1)


def classify(source, smooth=0, majority=0, min_size=0, polygons=False):
    with rasterio.open(source) as scene:
        bands = scene.read().astype(np.float32)
        bands = ndimage.gaussian_filter(bands, (0, smooth, smooth)) if smooth else bands
        points = standardized(bands.reshape(len(bands), -1).T)
        labels = sampled_kmeans(points, 8).reshape(scene.shape).astype(np.uint8)
        if majority:
            votes = [ndimage.uniform_filter(np.float32(labels == n), majority) for n in range(8)]
            labels = np.argmax(votes, axis=0).astype(np.uint8)
        labels = features.sieve(labels, min_size) if min_size else labels
        _save_map(labels, scene)
        if polygons:
            shapes = [shape for shape, _ in features.shapes(labels, transform=scene.transform)]
            # As one geometry, since each call sets the transformation up anew.
            whole = {
                "type": "MultiPolygon",
                "coordinates": [shape["coordinates"] for shape in shapes],
            }
            Path("peer.json").write_text(json.dumps(transform_geom(scene.crs, "EPSG:4326", whole)))


def grass(source, k=8, output="peer.tif"):
    """GRASS's usual pair, i.cluster and i.maxlik, on a file that is linked and not copied."""
    with rasterio.open(source) as scene:
        bands = ",".join(f"scene.{number}" for number in scene.indexes)
    group = "group=all subgroup=all"
    steps = [
        f"r.external input={shlex.quote(str(source))} output=scene",
        "g.region raster=scene.1",
        f"i.group {group} input={bands}",
        f"i.cluster {group} signaturefile=classes classes={k}",
        f"i.maxlik {group} signaturefile=classes output=map",
        f"r.out.gdal -c --overwrite input=map output={shlex.quote(str(output))} type=Byte nodata=0",
    ]
    command = ["grass", "--tmp-location", source, "--exec", "sh", "-ec", "\n".join(steps)]
    subprocess.run(command, check=True, capture_output=True)


def change(before, after):
    """Change vectors and two-means, which is less work than IR-MAD."""
    with rasterio.open(before) as first, rasterio.open(after) as second:
        a, b = (standardized(np.float32(f.read()).reshape(f.count, -1).T) for f in (first, second))
        lengths = np.linalg.norm(a - b, axis=1, keepdims=True)
        _save_map(sampled_kmeans(lengths, 2).reshape(first.shape), first)


def assess(*sources):
    scores.confusion_matrix(*(rasterio.open(source).read(1).ravel() for source in sources))


def table(source, fit=lambda points: cluster.KMeans(8, random_state=0).fit_predict(points)):
    is_csv = source.endswith(".csv")
    frame = pd.read_csv(source) if is_csv else pd.read_excel(source)
    frame["cluster"] = fit(standardized(frame))
    frame.to_csv("peer.csv", index=False) if is_csv else frame.to_excel("peer.xlsx", index=False)


def minibatch(points):
    return cluster.MiniBatchKMeans(8, random_state=0).fit_predict(points)


def bisecting(points):
    return cluster.BisectingKMeans(8, random_state=0).fit_predict(points)


def kernel(points):
    mapped = kernel_approximation.Nystroem(n_components=256, random_state=0).fit_transform(points)
    return cluster.KMeans(8, random_state=0).fit_predict(mapped)


def sweep(points):
    for k in range(2, 11):
        labels = cluster.KMeans(k, random_state=0).fit_predict(points)
        scores.silhouette_score(points, labels, sample_size=3000, random_state=0)
        scores.calinski_harabasz_score(points, labels)
        scores.davies_bouldin_score(points, labels)
    return labels
