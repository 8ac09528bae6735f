"""Machine code made ahead of time, for every processor of this architecture."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

from quantize.kernels.jit import cache, loader
from quantize.kernels.jit.arguments import generalized
from quantize.kernels.jit.processor import family


def save_kernels_of(job: Callable[[], object], folder: Path) -> None:
    """Run a job, and compile into `folder` the kernels that it is the first to call.

    Each is also compiled in its general form, which serves any `Fixed` values and any columns.
    """
    known = len(loader.called)
    job()
    for function, called in loader.called[known:]:
        for layout, processor in product((called, generalized(called)), family()):
            name = cache.entry_name(function, layout)
            path = cache.path_of(name, processor, folder)
            if cache.read_code(path) is None:
                cache.write_code(path, loader.compile_for(processor, function, layout, name))
