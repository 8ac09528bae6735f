import os
import threading
from multiprocessing import get_context

import numpy as np
import pytest

from quantize import (
    classify,
)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_classify_after_its_parent(write, fields, tmp_path):
    path = write("scene.tif", np.tile(fields, (5, 5)), compress="deflate", tiled=True)
    classify(path, 3, output=tmp_path / "parent.tif", jobs=2)
    options = {"output": tmp_path / "child.tif", "jobs": 2}
    child = get_context("fork").Process(target=classify, args=(path, 3), kwargs=options)
    child.start()
    child.join(60)
    child.kill()
    assert (tmp_path / "child.tif").read_bytes() == (tmp_path / "parent.tif").read_bytes()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_classifies(write, fields, tmp_path):
    paths = [write(f"B{n}.tif", band, compress="deflate") for n, band in enumerate(fields, 1)]
    classify(paths, 3, output=tmp_path / "parent.tif")
    stop = threading.Event()

    def keep_classifying():
        while not stop.is_set():
            classify(paths, 3, output=tmp_path / "parent.tif", jobs=2)

    thread = threading.Thread(target=keep_classifying)
    thread.start()
    try:
        for _ in range(12):
            options = {"output": tmp_path / "child.tif"}
            child = get_context("fork").Process(target=classify, args=(paths, 3), kwargs=options)
            child.start()
            child.join(30)
            child.kill()
            assert child.exitcode == 0
    finally:
        stop.set()
        thread.join()
    assert (tmp_path / "child.tif").read_bytes() == (tmp_path / "parent.tif").read_bytes()
