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


def test_only_long_and_unfinished_work_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 1e9)
    work("Quick")
    monkeypatch.setattr(module, "PATIENCE", -1)
    work("Finished", 1)
    assert not capsys.readouterr().err
    work("Slow")
    assert "Slow" in capsys.readouterr().err
