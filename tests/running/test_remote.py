"""Against a real scheduler and two worker processes on loopback."""

import os
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import quantize
from quantize.running import remote
from quantize.running.parallel import ordered_map
from tests.reference import blobs

distributed = pytest.importorskip("distributed", reason="the extra `dask` is not installed")
da = pytest.importorskip("dask.array")


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def pictures(cli, photo):
    Path("in/sub").mkdir(parents=True)
    for number in range(24):
        Image.fromarray(np.roll(photo, 5 * number, axis=1)).save(
            f"in/{'sub/' * (number % 2)}{number}.png"
        )


def contents(folder):
    return {
        p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("[!.]*") if p.is_file()
    }


@pytest.mark.parametrize("words", ["segment -k 5 --table", "compress --shared-palette"])
def test_batches_print_and_write_the_same_as_local_runs(cli, client, pictures, words):
    Path("in/bad.png").write_text("words")
    command = *words.split(), "in", "-o", "out", "--json"
    local = cli(*command, status=1)
    Path("out").rename("local")
    far = cli(*command, "--scheduler", client.scheduler.address, status=1)
    assert (far.stdout, far.stderr) == (local.stdout, local.stderr)
    assert contents("out") == contents("local")
    Path("out/0.png").unlink()
    resumed = cli(*command, "--skip-existing", "--scheduler", client.scheduler.address, status=1)
    assert "1 done, 1 failed, 23 skipped" in resumed.stderr


def test_scenes_and_tiles_give_the_same_bytes(cli, client, samples):
    scene = samples / "L7_ETMs.tif"
    Path("tiles").mkdir()
    for name in "ab":
        Path(f"tiles/{name}.tif").write_bytes(scene.read_bytes())
    for folder, words in {"local": (), "far": ("--scheduler", client.scheduler.address)}.items():
        cli(
            "classify",
            "tiles/a.tif",
            "-k",
            4,
            "--smooth",
            1,
            "--window",
            64,
            "-o",
            f"{folder}/m.tif",
            *words,
        )
        cli("change", "tiles/a.tif", "tiles/b.tif", "-k", 3, "-o", f"{folder}/c.tif", *words)
        cli("classify", "tiles", "--tiles", "-k", 4, "-o", f"{folder}/tiles", *words)
    assert len(contents("far")) == 10
    assert contents("far") == contents("local")


def test_work_in_flight_is_bounded(client):
    drawn = []
    with remote.using_cluster(client):
        items = (drawn.append(number) or number for number in range(3000))
        for number, text in enumerate(ordered_map(str, items, portable=True)):
            assert text == str(number)
            assert len(drawn) <= number + 1 + 2 * remote.TASKS_PER_THREAD * remote.MOST_ITEMS


@pytest.mark.parametrize("init", ["auto", "first", "k-means++"])
@pytest.mark.parametrize("weighted", [False, True])
def test_kmeans_on_a_dask_array(client, init, weighted):
    points = blobs(0, 5000, 3)
    weights = np.arange(5000) % 3 + 1 if weighted else None
    local = quantize.kmeans(points, 5, weights, init)
    with client.as_current():
        result = quantize.kmeans(da.from_array(points, (1200, 2)), 5, weights, init)
        np.testing.assert_array_equal(result.labels.compute(), local.labels)
    np.testing.assert_allclose(result.centers, local.centers)
    np.testing.assert_array_equal(result.sizes, local.sizes)
    assert result.sse == pytest.approx(local.sse)


def test_faults_in_a_dask_array_are_named():
    points = blobs(0, 100, 2)
    points[73, 1] = np.nan
    with pytest.raises(quantize.InputError, match="starts at row 70: points has NaN at row 3"):
        quantize.kmeans(da.from_array(points, 10), 2)
    few = quantize.kmeans(da.from_array(np.arange(100.0) % 2, 10), 5)
    assert (few.centers.tolist(), few.stop_reason) == ([[0], [1]], "few_points")


@pytest.mark.parametrize("lazy", [False, True])
def test_a_data_array_gives_a_data_array(lazy):
    xr = pytest.importorskip("xarray")
    values = np.arange(2).repeat(30)[:, None, None] * [5, 9] + np.random.default_rng(0).random(
        (60, 40, 2)
    )
    values[0, 0] = -1
    coords = {
        "y": 9000 - 10.0 * np.arange(60),
        "x": 5e5 + 10.0 * np.arange(40),
        "band": ["B04", "B08"],
    }
    scene = xr.DataArray(
        values, coords, ("y", "x", "band"), attrs={"nodata": -1, "crs": "EPSG:32650"}
    )
    result = quantize.classify(scene.chunk(y=25) if lazy else scene, 2)
    assert result.dims == ("y", "x")
    assert result.y.equals(scene.y)
    assert result.values[[0, 1, 59], 0].tolist() == [0, 1, 2]
    assert result.attrs["classes"][1]["hectares"] == 12


def test_another_version_and_an_unseen_path_are_named(cli, client, pictures, monkeypatch):
    words = "segment", "in", "-k", 2, "-o", "out", "--scheduler", client.scheduler.address
    client.run(lambda: setattr(sys.modules["quantize"], "__version__", "0.0.1"))
    assert "has quantize 0.0.1" in cli(*words, status=1).stderr
    client.run(
        lambda: setattr(
            sys.modules["quantize"],
            "__version__",
            sys.modules["quantize.running.remote"].__version__,
        )
    )
    if Path("/proc/self/fd").exists():
        with Path("in/0.png").open("rb") as file:  # A path that only this process has.
            os.dup2(file.fileno(), 900)
        assert (
            "cannot see /proc/self/fd/900"
            in cli("segment", "/proc/self/fd/900", *words[2:], status=1).stderr
        )
        os.close(900)
    assert not Path("out").exists()


def test_an_unreachable_scheduler_is_named(cli, pictures, monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert (
            f"cannot reach the scheduler at {address}"
            in cli("compress", "in", "--scheduler", address, status=1).stderr
        )


@pytest.mark.parametrize("in_place", [False, True])
def test_a_killed_worker_costs_only_time(client, pictures, in_place):
    expected = quantize.compress_files("in", "local", effort="best")
    victim = min(client.run(os.getpid).values())

    def kill_after_the_first(plan, records):
        yield next(records)
        os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
        yield from records

    where = {"in_place": True} if in_place else {"output": "out"}
    records = quantize.compress_files(
        "in", effort="best", client=client, progress=kill_after_the_first, **where
    )
    for key in ("status", "input_bytes", "bytes"):
        assert [record[key] for record in records] == [record[key] for record in expected]
    assert contents("in" if in_place else "out") == contents("local")


def test_an_item_that_kills_workers_fails_alone(client):
    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    items = ["1", "2", "__import__('os')._exit(1)", "4", "5"]
    with remote.using_cluster(client):
        found = list(ordered_map(eval, items, portable=True, if_fatal=lambda _, error: error))
    assert isinstance(found.pop(2), quantize.ClusterError)
    assert found == [1, 2, 4, 5]
