"""Measure work on a two-worker cluster on loopback: benchmark_dask.py [PICTURES]."""

import pickle
import sys
import tempfile
from pathlib import Path

import dask.array as da
import distributed
import numpy as np
from PIL import Image
from timing import seconds

import quantize

SAMPLE = Path(__file__).parents[1] / "images/coffee.png"
WORKER_BYTES = 500_000_000


def batch(client, folder, count):
    source = Path(folder, "large.png")
    Image.open(SAMPLE).resize((1800, 1200), Image.Resampling.LANCZOS).save(source)
    Path(folder, "in").mkdir()
    for number in range(count):
        Path(folder, f"in/{number}.png").symlink_to(source)
    quantize.compress(source)
    for name, where in (("threads", None), ("cluster", client)):
        took = seconds(
            lambda n=name, w=where: quantize.compress_files(
                f"{folder}/in", f"{folder}/{n}", client=w
            )
        )
        print(f"{count} pictures on {name}: {took:.1f} s")


def task_cost(client, folder):
    took = seconds(lambda: client.gather([client.submit(abs, n) for n in range(1000)]))
    print(f"an empty task: {took:.2f} ms")
    sent, submit = [], client.submit

    def counting(*arguments, **options):
        future = submit(*arguments, **options)
        sent.append((len(pickle.dumps(arguments)), len(pickle.dumps(future.result()))))
        return future

    client.submit = counting
    jobs = {
        "a picture": lambda: quantize.compress_files(SAMPLE, f"{folder}/one", client=client),
        "a window": lambda: quantize.classify(SAMPLE.with_name("L7_ETMs.tif"), 8, client=client),
    }
    for name, job in jobs.items():
        sent.clear()
        job()
        out, back = max(sent, key=lambda sizes: sizes[1])
        print(f"{name}: {out:,} bytes out, {back:,} back")
    client.submit = submit


def blobs(rows):
    centers = np.random.default_rng(0).normal(0, 3, (12, 10))

    def chunk(block_id=None):
        rng = np.random.default_rng(block_id[0])
        return centers[rng.integers(12, size=250_000)] + rng.random((250_000, 10)) * 4

    return da.map_blocks(chunk, chunks=((250_000,) * (rows // 250_000), (10,)), dtype=float)


def arrays():
    # Workers import this file too, and must stay small.
    from dask_ml.cluster import KMeans

    points = blobs(2_000_000).persist()
    quantize.kmeans(points[:1000], 12)
    found = {}
    fits = {
        "quantize": lambda: found.update(quantize=quantize.kmeans(points, 12).centers),
        "dask-ml": lambda: found.update(
            {"dask-ml": KMeans(12, random_state=0).fit(points).cluster_centers_}
        ),
    }
    for name, fit in fits.items():
        took = seconds(fit)
        gaps = ((points[::20, None] - found[name]) ** 2).sum(axis=2).min(axis=1)
        print(f"{name}: {took:.2f} s, mean squared distance {gaps.mean().compute():.4f}")


def larger_than_memory():
    large = blobs(4 * 2 * WORKER_BYTES // 80)
    took = seconds(lambda: quantize.kmeans(large, 12))
    print(f"{large.nbytes / 1e9:.0f} GB: {took:.1f} s")


def two_workers(memory):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return distributed.Client(n_workers=2, threads_per_worker=1, memory_limit=memory, **local)


if __name__ == "__main__":
    with two_workers(WORKER_BYTES):
        larger_than_memory()
    with two_workers(0) as client, tempfile.TemporaryDirectory() as scratch:
        task_cost(client, scratch)
        arrays()
        batch(client, scratch, int(sys.argv[1]) if sys.argv[1:] else 240)
