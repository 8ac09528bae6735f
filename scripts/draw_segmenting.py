"""Draws the pictures of docs/segment.md, and makes up the leaf and seeds in docs/samples."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import quantize
from quantize.image.comparing.sheet import Panel, draw_sheet

ROOT = Path(__file__).parents[1]
Y, X = np.mgrid[:300, :400]
RANDOM = np.random.default_rng(1)


def ellipse(y, x, long, short, angle=0):
    """1 at the outline, and less within."""
    along = (X - x) * np.cos(angle) + (Y - y) * np.sin(angle)
    across = (Y - y) * np.cos(angle) - (X - x) * np.sin(angle)
    return np.hypot(along / long, across / short)


def mottle(sigma):
    noise = ndimage.gaussian_filter(RANDOM.normal(size=Y.shape), sigma)
    return noise / noise.std()


def photographed(colors):
    soft = ndimage.gaussian_filter(colors.astype(float), (0.7, 0.7, 0))
    return np.uint8((soft + RANDOM.normal(0, 3, soft.shape)).clip(0, 255))


def keep(name, pixels):
    Image.fromarray(pixels).save(ROOT / "docs/samples" / name, quality=92, subsampling=0)


def save(name, *panels):
    drawn = [Panel(image.convert("RGB"), *texts) for image, *texts in panels]
    draw_sheet(drawn).save(ROOT / "docs/img" / name, quality=88)


def draw_regions():
    photo = np.asarray(Image.open(ROOT / "images/coffee.png"))
    merged = quantize.segment(photo, merge="auto")
    results = {
        "--superpixels 400": quantize.segment(photo, superpixels=400),
        "--merge": merged,
        "--merge 5": merged.recut(5),
    }
    save("regions.jpg", *((Image.fromarray(r.boundaries(photo)), t) for t, r in results.items()))


def draw_classes():
    leaf = np.maximum(ellipse(90, 200, 200, 170), ellipse(210, 200, 200, 170)) < 1
    spots = leaf & ((mottle(5) > 1.3) | (ellipse(150, 260, 22, 18) < 1))
    leaf_colors = np.where(spots[..., None], [150, 110, 50], [60, 130, 50])
    colors = np.where(leaf[..., None], leaf_colors, [70, 110, 190])
    picture = photographed(colors * (1 + 0.08 * mottle(3))[..., None])
    clear = np.unravel_index(ndimage.distance_transform_edt(leaf & ~spots).argmax(), Y.shape)
    middles = {"cloth": (20, 20), "healthy": clear, "diseased": (150, 260)}
    examples = {n: picture[y - 12 : y + 12, x - 12 : x + 12] for n, (y, x) in middles.items()}
    keep("leaf.jpg", picture)
    for name, pixels in examples.items():
        keep(f"{name}.png", pixels)
    result = quantize.segment(picture, example=examples, background="cloth")
    swatches = Image.fromarray(np.hstack([*examples.values()])).resize((315, 105), 0)
    shares = ", ".join(f"{row['name']} {row['share']:.1%}" for row in result.classes[1:])
    save(
        "classes.jpg",
        (Image.fromarray(picture), "A drawn leaf"),
        (swatches, f"Examples: {', '.join(examples)}"),
        (result.to_pil(), shares),
    )


def draw_seeds():
    colors, places = np.full((*Y.shape, 3), [225.0, 222, 215]), []
    while len(places) < 28:
        place = RANDOM.uniform(25, np.subtract(Y.shape, 25))
        if all(np.hypot(*(place - other)) > 31 for other in places):
            places.append(place)
            reach = ellipse(*place, 19, 15, RANDOM.uniform(0, np.pi))
            colors[reach < 1] = np.outer(1 - 0.2 * reach[reach < 1] ** 2, [165, 120, 70])
    picture = photographed(colors * np.exp(-(ellipse(80, 330, 380, 380) ** 2))[..., None])
    keep("seeds.jpg", picture)
    flat = quantize.segment(picture, 2, flatten=True, objects=True)
    save(
        "light.jpg",
        (Image.fromarray(picture), "Drawn seeds"),
        (quantize.segment(picture, 2).to_pil(), "-k 2"),
        (flat.to_pil(), "-k 2 --flatten"),
    )
    save("objects.jpg", (flat.objects.to_pil(), f"-k 2 --flatten --objects: {len(flat.objects)}"))


if __name__ == "__main__":
    draw_regions()
    draw_classes()
    draw_seeds()
