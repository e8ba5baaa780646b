import os
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import colormaps
from playwright.sync_api import expect

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from lab_driver import PATIENCE, find_browser, running_lab

expect.set_options(timeout=500 * PATIENCE)


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    """Playwright keeps an event loop running, so it must end before other folders' tests begin."""
    if find_browser() is None:
        message = "no browser: install Chromium, or set TEXWIDGETS_BROWSER to the path of one"
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(message)
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="package")
def _session(lab):
    with lab.notebook(height=720, density=2) as notebook:
        yield notebook


@pytest.fixture
def notebook(_session):
    """One notebook in JupyterLab, 1280 x 720 pixels at double density."""
    _session.ask("0", after="import numpy as np, texwidgets as tw; from texwidgets.widgets import *")
    yield _session
    assert not [error for error in _session.errors if "blob:" in error]  # anywidget loads our code as a blob


@pytest.fixture
def colour_of():
    """The colour of a value on a logarithmic scale, to within the rounding of a table of colours."""

    def colour(value, low, high, name):
        fraction = np.log(np.clip(value, low, high) / low) / np.log(high / low)
        return pytest.approx([int(c) for c in colormaps[name](float(fraction), bytes=True)[:3]], abs=5)

    return colour
