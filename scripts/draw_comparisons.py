"""Draw the manual's two comparisons with pngquant into docs/img."""

import io
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import peers
from matplotlib.figure import Figure
from PIL import Image
from ssimulacra2 import compute_ssimulacra2

import quantize

ROOT = Path(__file__).absolute().parents[1]
DETAILS = {
    "chelsea.png": (120, 75, 230, 155),
    "rocket.jpg": (265, 110, 375, 190),
    "coffee.png": (300, 215, 410, 295),
}


def ours(quality):
    return quantize.compress("input.png", quality=quality).content


def theirs(colors):
    return peers.pngquant("input.png", "peer.png", str(colors)).read_bytes()


def score(content):
    Image.open(io.BytesIO(content)).convert("RGB").save("scored.png")
    return compute_ssimulacra2("input.png", "scored.png")


def draw_details(row, box):
    files = {
        "Original": Path("input.png").read_bytes(),
        "quantize": ours(80),
        "pngquant": theirs(256),
        "quantize --quality 40": ours(40),
        "pngquant 16": theirs(16),
    }
    for axes, (name, content) in zip(row, files.items(), strict=True):
        axes.imshow(Image.open(io.BytesIO(content)).convert("RGB").crop(box), interpolation="none")
        axes.set_title(f"{name}, {len(content) / 1000:.0f} kB", fontsize=11)
        axes.axis("off")


def draw_curves(axes, name):
    for label, files in {
        "quantize": map(ours, (20, 40, 60, 80, 100)),
        "pngquant": map(theirs, (16, 32, 64, 128, 256)),
    }.items():
        axes.plot(*np.transpose([(len(f) / 1000, score(f)) for f in files]), "o-", label=label)
    axes.set(title=name, xlabel="kB", ylabel="SSIMULACRA 2", xlim=0)
    axes.legend()


if __name__ == "__main__":
    details, curves = (Figure(size, layout="constrained") for size in ((13, 6.6), (11, 3.4)))
    panels = zip(DETAILS.items(), details.subplots(3, 5), curves.subplots(1, 3), strict=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for (name, box), row, axes in panels:
            Image.fromarray(np.asarray(Image.open(ROOT / "images" / name))).save("input.png")
            draw_details(row, box)
            draw_curves(axes, name)
    details.savefig(ROOT / "docs/img/compress-details.png")
    curves.savefig(ROOT / "docs/img/compress-curves.png")
