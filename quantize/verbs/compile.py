"""`compile`: machine code for every verb, made ahead of time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from quantize.errors import OutputError
from quantize.kernels.jit.cache import installations_folder
from quantize.kernels.jit.portable import save_kernels_of
from quantize.support.files import PathLike
from quantize.verbs import rehearsal


def compiling_steps(output: PathLike | None = None) -> tuple[Path, list[Callable[[], None]]]:
    """The folder, and the steps that fill it, to be run in a process that has called no kernel."""
    folder = installations_folder() if output is None else Path(output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror}; try -o") from error
    return folder, [partial(save_kernels_of, job, folder) for job in rehearsal.jobs()]
