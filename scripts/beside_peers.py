"""Compare quantize with its peers on your own pictures: beside_peers.py PICTURE..."""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import peers
from PIL import Image
from sklearn.cluster import KMeans
from timing import seconds

import quantize


def best_of_three(call):
    return min(seconds(call) for _ in range(3)), call()


def segmenting(image, k):
    pixels = np.asarray(image)
    points = pixels.reshape(-1, 3).astype(np.float32)

    def with_scikit_learn():
        model = KMeans(k, random_state=0).fit(points[:: max(1, len(points) // 100_000)])
        return model.cluster_centers_.round()[model.predict(points)].reshape(pixels.shape)

    ways = {
        "quantize": lambda: quantize.segment(pixels, k).to_array(),
        "libimagequant": lambda: np.asarray(peers.libimagequant(image, k).convert("RGB")),
        "scikit-learn, sampled": with_scikit_learn,
    }
    for name, call in ways.items():
        took, painted = best_of_three(call)
        error = np.square(np.atleast_3d(painted) - pixels.astype(float)).mean()
        print(f"  k={k:<4}{name:24}{took * 1000:9.1f} ms   MSE {error:.2f}")


def compressing(source):
    ways = {
        "quantize": lambda: quantize.compress(source).content,
        "pngquant": lambda: peers.pngquant(source, source.with_name("peer.png")).read_bytes(),
    }
    for name, call in ways.items():
        took, content = best_of_three(call)
        [found] = quantize.compare(source, Image.open(io.BytesIO(content))).differences
        figures = f"{len(content):,} bytes, PSNR {found.psnr:.2f}, SSIM {found.ssim:.4f}"
        print(f"  file  {name:24}{took * 1000:9.1f} ms   {figures}")


if __name__ == "__main__":
    for path in sys.argv[1:] or sys.exit(__doc__):
        print(path)
        picture = Image.open(path)
        for k in (16, 256):
            segmenting(picture.convert("RGB"), k)
        with tempfile.TemporaryDirectory() as scratch:
            # pngquant reads only PNG.
            picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
            picture.save(Path(scratch, "input.png"))
            compressing(Path(scratch, "input.png"))
