import ipywidgets
import numpy as np
import pytest

import texwidgets as tw
from texwidgets.plots.marks import Raster


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Explorers write beside the notebook, and widgets live until they are closed."""
    monkeypatch.chdir(tmp_path)
    yield
    ipywidgets.Widget.close_all()


@pytest.fixture
def event():
    """Deliver a message to an explorer's canvas, as the browser would."""

    def deliver(explorer, kind, key, **details):
        panel = [panel.key for panel in explorer.canvas.scene.panels].index(key)
        explorer.canvas._handle_custom_msg({"type": kind, "key": key, "panel": panel, **details}, [])

    return deliver


@pytest.fixture
def reproduces():
    """Run an explorer's code, given the user's own variables, and require exactly its result."""

    def check(explorer, **variables):
        assert explorer.error == ""
        exec(explorer.code, variables)
        assert variables["result"].identical(explorer.result), explorer.code

    return check


@pytest.fixture
def rasters():
    """Return the arrays that one of an explorer's panels shows."""

    def find(explorer, key):
        (panel,) = (panel for panel in explorer.canvas.scene.panels if panel.key == key)
        return [mark.values for mark in panel.marks if isinstance(mark, Raster)]

    return find


@pytest.fixture
def sent_by():
    """Change settings, and count the pictures that go to the browser."""

    def count(explorer, **settings):
        changed = set()
        explorer.canvas.observe(lambda change: change.new and changed.add(change.name))
        explorer.set(**settings)
        return sum(name.startswith("slot") for name in changed)

    return count


@pytest.fixture(scope="session")
def large():
    return np.tile(tw.datasets.texture("gravel").values, (10, 10))[:5000, :5000]
