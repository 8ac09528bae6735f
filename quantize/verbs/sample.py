"""`sample` on files."""

import os

from quantize.raster.assessing.sampling import sample, sample_suffix
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import DEFAULT_SEED
from quantize.verbs.map_files import is_done, map_path


def sample_files(
    class_map: PathLike,
    n: int,
    output: PathLike | None = None,
    *,
    seed: int = DEFAULT_SEED,
    overwrite: bool = False,
    jobs: int | None = None,
) -> list[Record]:
    """Write a stratified random sample of a map to label, as `quantize sample` does.

    The parameters that are not listed here are those of `sample`.

    Parameters
    ----------
    class_map : path
        The map.
    output : path, optional
        A .gpkg, .geojson or .csv file, or its folder. By default, NAME-sample.gpkg in the working
        folder.
    overwrite : bool
        Replace an output that exists. An input is never replaced.

    Returns
    -------
    list of dict
        The one record that --json prints, with the points of each class under "classes".

    Examples
    --------
    >>> import quantize
    >>> _ = quantize.classify("images/L7_ETMs.tif", 4, output="land.tif")
    >>> sample_files("land.tif", 500)[0]["written"]
    ['land-sample.gpkg']
    """
    path = map_path(output, [class_map], "sample", ".gpkg")
    sample_suffix(path)
    with guarding_inputs(class_map):
        is_done(Existing(overwrite), [path], None, [class_map])
        points = sample(class_map, n, seed=seed, jobs=jobs)
        points.save(path)
    record: Record = {"input": os.fspath(class_map), "status": "done", "output": str(path)}
    return [record | {"classes": points.classes(), "notes": points.notes, "written": [str(path)]}]
