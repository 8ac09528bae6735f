"""Draw the manual's two comparisons with pngquant into docs/img."""

import io
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import peers
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from PIL import Image, ImageFilter
from ssimulacra2 import compute_ssimulacra2

import quantize

ROOT = Path(__file__).absolute().parents[1]
PHOTOS = ("chelsea.png", "rocket.jpg", "coffee.png")


def sprite():
    """Glossy balls of vivid colours, on nothing."""
    y, x = np.mgrid[:768, :1024] / 256
    hues = (np.floor(x) * 3 + np.floor(y)) * 5 % 12 / 12
    across, down = x % 1 - 0.5, y % 1 - 0.5
    gloss = np.exp(-((across + 0.15) ** 2 + (down + 0.17) ** 2) / 0.012)
    shade = 1 - 0.9 * ((across + 0.15) ** 2 + (down + 0.17) ** 2)
    colors = hsv_to_rgb(np.dstack([hues, 1 - 0.9 * gloss, shade]))
    pixels = np.dstack([colors, np.hypot(across, down) < 0.46])
    return Image.fromarray(np.rint(255 * pixels).astype(np.uint8)).reduce(3)


def shadow():
    """A photo with a soft shadow."""
    picture = Image.new("RGBA", (440, 340))
    picture.paste((0, 0, 0, 170), (75, 80, 375, 280))
    picture = picture.filter(ImageFilter.GaussianBlur(22))
    picture.paste(sample("coffee.png").reduce(2), (65, 60))
    return picture


def sample(name):
    return Image.fromarray(np.asarray(Image.open(ROOT / "images" / name)))


def ours(quality=None):
    return quantize.compress("input.png", quality=quality).content


def theirs(colors):
    return peers.pngquant("input.png", "peer.png", str(colors)).read_bytes()


def score(content):
    Image.open(io.BytesIO(content)).convert("RGB").save("scored.png")
    return compute_ssimulacra2("input.png", "scored.png")


def draw_details(row, box):
    files = {
        "Original": Path("input.png").read_bytes(),
        "quantize": ours(),
        "pngquant": theirs(256),
    }
    for axes, (name, content) in zip(row, files.items(), strict=True):
        detail = Image.open(io.BytesIO(content)).convert("RGBA").crop(box)
        axes.imshow(detail, interpolation="nearest")
        axes.set_title(f"{name}, {len(content) / 1000:.0f} kB", fontsize=11)
        axes.axis("off")


def draw_curves(axes, name):
    for label, files in {
        "quantize": map(ours, (40, 60, 75, 95, 100)),
        "pngquant": map(theirs, (16, 32, 64, 128, 256)),
    }.items():
        axes.plot(*np.transpose([(len(f) / 1000, score(f)) for f in files]), "o-", label=label)
    axes.set(title=name, xlabel="kB", ylabel="SSIMULACRA 2", xlim=0)
    axes.legend()


if __name__ == "__main__":
    details, curves = (Figure(size, layout="constrained") for size in ((12, 8.8), (11, 3.4)))
    pictures = [sprite(), shadow(), sample("rocket.jpg")]
    boxes = [(85, 65, 225, 160), (300, 220, 440, 315), (330, 60, 470, 155)]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for picture, box, row in zip(pictures, boxes, details.subplots(3, 3), strict=True):
            picture.save("input.png")
            draw_details(row, box)
        for name, axes in zip(PHOTOS, curves.subplots(1, 3), strict=True):
            sample(name).save("input.png")
            draw_curves(axes, name)
    details.savefig(ROOT / "docs/img/compress-details.png")
    curves.savefig(ROOT / "docs/img/compress-curves.png")
