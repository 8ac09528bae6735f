import os
import pkgutil
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from quantize.kernels.histogram import mean_colors
from quantize.kernels.jit import cache
from quantize.kernels.jit.processor import host

PROGRAM = """
import logging, sys
import numpy as np
from quantize.kernels.histogram import mean_colors
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
colors = np.zeros((1, 4), np.uint8)
mean_colors(np.array([[2, 4, 6, 8, 2]]), colors)
print(colors.tolist(), "numba" in sys.modules)
"""


def run_with_cache(folder, cwd=None, **settings):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder), **settings}
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


def test_compiles_only_what_is_needed_once_and_again_if_the_cache_is_damaged(tmp_path):
    assert run_with_cache(tmp_path).count("Compiling") == 1
    [cached] = tmp_path.rglob("*.o")
    assert run_with_cache(tmp_path) == "[[1, 2, 3, 4]] False\n"
    cached.write_bytes(cached.read_bytes()[:-40])
    assert run_with_cache(tmp_path).endswith("[[1, 2, 3, 4]] True\n")


def test_runs_where_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert "[[1, 2, 3, 4]]" in run_with_cache(tmp_path / "file" / "cache")


def test_a_strided_array_is_refused_rather_than_misread():
    with pytest.raises(TypeError, match="contiguous"):
        mean_colors(np.ones((4, 5), np.int64)[::2], np.zeros((2, 4), np.uint8))


def test_compiles_though_numbas_jit_is_disabled(tmp_path):
    assert run_with_cache(tmp_path, NUMBA_DISABLE_JIT="1").endswith("[[1, 2, 3, 4]] True\n")
    assert run_with_cache(tmp_path) == "[[1, 2, 3, 4]] False\n"


def test_a_changed_kernel_is_compiled_again(tmp_path):
    shutil.copytree(Path(cache.__file__).parents[2], tmp_path / "quantize")
    assert "[[1, 2, 3, 4]]" in run_with_cache(tmp_path / "cache", cwd=tmp_path)
    source = tmp_path / "quantize/kernels/histogram.py"
    source.write_text(source.read_text().replace("share = 1 / sums", "share = 2 / sums"))
    assert "[[2, 4, 6, 8]]" in run_with_cache(tmp_path / "cache", cwd=tmp_path)


def test_code_is_filed_under_all_that_changes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_build", cache._build.__wrapped__)
    monkeypatch.chdir(tmp_path)
    paths = set()

    def is_new(layout=int, processor=None):
        name, known = cache.entry_name(mean_colors.__wrapped__, layout), len(paths)
        paths.add(cache.path_of(name, processor or host(), tmp_path))
        return len(paths) > known

    assert is_new() and is_new(float)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    assert not is_new()
    for setting in ("NUMBA_OPT", "NUMBA_BOUNDSCHECK", "NUMBA_LOOP_VECTORIZE"):
        monkeypatch.setenv(setting, "0")
        assert is_new()
    Path(".numba_config.yaml").write_text("opt: 0")
    assert is_new()
    Path("_version.py").write_text("version = '9.9'")
    monkeypatch.setattr(cache, "numba_version_file", lambda: Path("_version.py"))
    assert is_new()
    assert is_new(processor=host()._replace(features=host().features[1:]))


@pytest.mark.parametrize(
    "name",
    [
        # An override of a method that has gone would be ignored without a word.
        "numba.core.base:BaseContext.enable_boundscheck",
        "numba.core.base:BaseContext.get_arg_packer",
        "numba.core.base:BaseContext.get_constant_generic",
        "numba.core.codegen:CPUCodegen.create_library",
        "numba.core.cpu:CPUContext.get_executable",
        "numba.core.cpu:CPUContext.load_additional_registries",
        "numba.core.cpu:CPUContext.post_lowering",
        "numba.core.dispatcher:Dispatcher.add_overload",
        "numba.core.lowering:Lower._find_singly_assigned_variable",
        "numba.core.lowering:Lower.lower_binop",
        "numba.core.lowering:Lower.lower_expr",
        "numba.core.lowering:Lower.lower_getitem",
        "numba.core.lowering:Lower.lower_setitem",
        "numba.core.typing.context:Context.resolve_function_type",
        "llvmlite.binding:ExecutionEngine.add_object_file",
        "llvmlite.binding:create_mcjit_compiler",
    ],
)
def test_the_internals_that_kernels_rely_on_exist(name):
    assert pkgutil.resolve_name(name)


def test_numba_keeps_its_version_where_the_cache_reads_it():
    assert version("numba") in cache.numba_version_file().read_text()


def test_an_array_in_foreign_byte_order_is_refused():
    swapped = np.dtype(np.int64).newbyteorder()
    with pytest.raises(TypeError, match="byte order"):
        mean_colors(np.ones((2, 5), swapped), np.zeros((2, 4), np.uint8))
