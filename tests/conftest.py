import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from PIL import Image

from quantize.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[1] / "images"


@pytest.fixture(scope="session")
def samples():
    return SAMPLES


@pytest.fixture(scope="session")
def photo():
    """A read-only 150 x 100 RGB photograph."""
    return np.asarray(Image.open(SAMPLES / "coffee.png").reduce(4))


@pytest.fixture(scope="session")
def cutout(photo):
    """The photograph with an opaque middle, a soft edge, and noise under its clear corners."""
    rows, columns = np.mgrid[-1:1:100j, -1:1:150j]
    alpha = np.clip((1 - np.hypot(rows, columns)) * 900, 0, 255).astype(np.uint8)
    noise = np.random.default_rng(0).integers(256, size=photo.shape, dtype=np.uint8)
    pixels = np.dstack([np.where(alpha[..., None] > 0, photo, noise), alpha])
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, words)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "unexpected" not in result.stderr
        if "--json" in words:
            result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
