import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from lab_driver import find_browser, running_lab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Playwright keeps an event loop running, so it must end before other modules' tests begin."""
    if find_browser() is None:
        message = "no browser: install Chromium, or set TEXWIDGETS_BROWSER to the path of one"
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(message)
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="module")
def _session(lab):
    with lab.notebook(height=1700, density=2) as notebook:
        notebook.ask("0", after="import numpy as np, texwidgets as tw; from texwidgets.widgets import *")
        yield notebook


@pytest.fixture
def notebook(_session):
    """One notebook in JupyterLab, 1280 pixels wide at double density."""
    yield _session
    assert not [error for error in _session.errors if "blob:" in error]  # anywidget loads our code as a blob
