import io
import sys

import pytest
from ipykernel import iostream

from texwidgets.compute import progress as module
from texwidgets.compute.progress import listen, progress


def work(label, steps=4):
    with progress(label, steps) as report:
        for done in range(1, steps + 1):
            report(done)


def test_a_listener_hears_labelled_work_in_place_of_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", -1)
    heard = []
    with listen(lambda *news: heard.append(news)):
        work("Counting", 2)
        work(None)
    assert heard == [("Counting", 0.5), ("Counting", 1)]
    assert not capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Cell(io.StringIO):
    pass


def test_only_long_and_unfinished_work_gets_a_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(module, "PATIENCE", 1e9)
    work("Quick")
    monkeypatch.setattr(module, "PATIENCE", -1)
    work("Finished", 1)
    assert not sys.stderr.getvalue()


@pytest.mark.parametrize(("stream", "shown"), [(Terminal, True), (Cell, True), (io.StringIO, False)])
def test_a_bar_shows_in_a_terminal_or_a_notebook_but_not_in_a_log(stream, shown, monkeypatch):
    monkeypatch.setattr(iostream, "OutStream", Cell)
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(module, "PATIENCE", -1)
    work("Slow")
    assert ("Slow" in sys.stderr.getvalue()) == shown
