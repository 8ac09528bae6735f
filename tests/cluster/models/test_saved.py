import numpy as np
import pytest

from quantize import OptionError, kmeans
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.support.inputs import guarding_inputs


def test_a_loaded_model_is_an_input_and_is_never_replaced(tmp_path):
    points, path = np.eye(2), tmp_path / "model.json"
    scaling = Scaling.fitted("none", points, "ab")
    SavedModel("table", ("a", "b"), scaling, kmeans(points, 2).model).save(path)
    with guarding_inputs(), pytest.raises(OptionError, match="is an input"):
        SavedModel.load(path, "table").save(path)
