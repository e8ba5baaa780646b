import ipywidgets
import pytest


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
