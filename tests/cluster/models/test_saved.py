import json
from pathlib import Path

import numpy as np
import pytest

from quantize import InputError, OptionError, kmeans
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.models.training import train_classes
from quantize.support.inputs import guarding_inputs


def test_a_loaded_model_is_an_input_and_is_never_replaced(tmp_path):
    points, path = np.eye(2), tmp_path / "model.json"
    scaling = Scaling.fitted("none", points, "ab")
    SavedModel("table", ("a", "b"), scaling, kmeans(points, 2).model).save(path)
    with guarding_inputs(), pytest.raises(OptionError, match="is an input"):
        SavedModel.load(path, "table").save(path)


def test_a_model_of_version_1_opens_and_is_saved_whole(tmp_path):
    """The file was written by release 0.1.0."""
    old = Path(__file__).with_name("scene-version-1.json")
    SavedModel.load(old, "scene").save(tmp_path / "new.json")
    before, after = (json.loads(path.read_bytes()) for path in (old, tmp_path / "new.json"))
    assert (before.pop("version"), after.pop("version")) == (1, 2)
    assert before.items() <= after.items()
    assert SavedModel.load(tmp_path / "new.json", "scene").gaussians is None


@pytest.fixture
def trained(tmp_path):
    points = np.random.default_rng(0).normal(size=(60, 2))
    gaussians = train_classes(points, (points[:, 0] > 0).astype(int))
    parts = Scaling.fitted("none", points, "ab"), kmeans(points, 2).model
    SavedModel("table", ("a", "b"), *parts, gaussians=gaussians).save(tmp_path / "model.json")
    return tmp_path / "model.json", points, gaussians


def test_gaussians_score_alike_after_saving(trained):
    path, points, gaussians = trained
    loaded = SavedModel.load(path, "table").gaussians
    assert (loaded.scores(points) == gaussians.scores(points)).all()


@pytest.mark.parametrize(
    "damage",
    [
        {"owners": [0, -1]},
        {"priors": [0, 0]},
        {"means": [[0], [1]]},
        {"covariances": [[[1, 2], [2, 1]]] * 2},
    ],
)
def test_damaged_gaussians_are_refused(trained, damage):
    path = trained[0]
    document = json.loads(path.read_bytes())
    document["gaussians"] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="not a usable model"):
        SavedModel.load(path, "table")


@pytest.mark.parametrize(("version", "cause"), [(99, "upgrade quantize"), ("1", "whole number")])
def test_only_a_newer_version_calls_for_an_upgrade(tmp_path, version, cause):
    document = json.loads(Path(__file__).with_name("scene-version-1.json").read_bytes())
    (path := tmp_path / "model.json").write_text(json.dumps(document | {"version": version}))
    with pytest.raises(InputError, match=cause):
        SavedModel.load(path, "scene")
