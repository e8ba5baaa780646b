"""However many cores there are, only a few tiles are in memory."""

import threading

import pytest

import texwidgets as tw
from texwidgets.compute.threads import run_parallel
from texwidgets.recognition.segmenter import memory, room


def test_large_results_leave_room_for_two_threads(monkeypatch):
    monkeypatch.setenv("TEXWIDGETS_THREADS", "8")
    together = threading.Barrier(2, timeout=30)

    def work(item):
        together.wait()
        return item, threading.get_ident()

    items, threads = zip(*run_parallel(room.within_budget(work, (8192, 8192)), range(32)), strict=True)
    assert items == tuple(range(32)) and len(set(threads)) == 2


def test_an_error_in_a_tile_comes_through(monkeypatch):
    monkeypatch.setenv("TEXWIDGETS_THREADS", "8")
    with pytest.raises(ZeroDivisionError):
        run_parallel(room.within_budget(lambda item: 1 / item, (8192, 8192)), range(8))


def test_the_budget_changes_no_result(scene, strokes, monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setenv("TEXWIDGETS_THREADS", "4")

    def segment():
        return tw.TextureSegmenter().fit([scene, scene], [strokes, strokes]).segment(scene, alpha=0.01)

    free = segment()
    monkeypatch.setattr(room, "BUDGET", 0)
    assert segment().identical(free)
