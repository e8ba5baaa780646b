import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import texwidgets as tw
from texwidgets.compute import threads
from texwidgets.compute.threads import contiguous, run_parallel, single_blas, split, thread_count

IMAGE = np.random.default_rng(0).integers(0, 256, (800, 800), np.uint8)


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("TEXWIDGETS_THREADS", "3")


def test_work_is_shared_and_results_keep_their_order():
    together = threading.Barrier(3, timeout=30)
    results = run_parallel(lambda i: (together.wait(), i, thread_count())[1:], range(6))
    assert results == [(i, 1) for i in range(6)]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_stops_the_work_and_leaves_the_pool_usable(error, in_caller):
    caller, failed, started = threading.current_thread(), threading.Event(), []

    def task(item):
        started.append(item)
        if (threading.current_thread() is caller) == in_caller:
            failed.set()
            raise error
        failed.wait(30)
        threading.Event().wait(0.01)

    with pytest.raises(error):
        run_parallel(task, range(1000))
    assert len(started) < 500
    assert thread_count() == 3 and run_parallel(abs, [-1, -2]) == [1, 2]


def test_spans_cover_the_range_within_their_limits():
    assert split(9) == [(0, 3), (3, 6), (6, 9)]
    assert split(9, least=5) == [(0, 9)]
    assert split(12, most=2) == [(i, i + 2) for i in range(0, 12, 2)]


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("TEXWIDGETS_THREADS", "many")
    with pytest.raises(ValueError, match="TEXWIDGETS_THREADS='many'"):
        thread_count()


@pytest.mark.parametrize(("outer", "nested"), [(3, 64), (64, 3)])
def test_the_tighter_quota_counts(outer, nested, monkeypatch):
    pytest.importorskip("dask")
    monkeypatch.setattr("joblib.cpu_count", lambda: outer)
    monkeypatch.setattr("dask.system.cpu_count", lambda: nested)
    assert threads._usable_cores.__wrapped__() == 3


def test_contiguous_copies_only_what_a_kernel_cannot_take():
    assert contiguous(IMAGE) is IMAGE
    copy = contiguous(np.broadcast_to(IMAGE.T, IMAGE.shape))
    assert copy.flags.c_contiguous and copy.flags.writeable


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_blas_gets_its_threads_back_whichever_thread_leaves_last():
    with single_blas:
        pass
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        with single_blas:
            other.submit(single_blas.__enter__).result()
        assert set(blas_threads()) <= {1}
        other.submit(single_blas.__exit__).result()
        assert blas_threads() == before
        with threadpool_limits(1):  # users keep control of it too
            assert set(blas_threads()) <= {1}


def test_calls_from_many_threads_agree():
    expected = tw.two_point_pdf(IMAGE, method="maxent")
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda _: tw.two_point_pdf(IMAGE, method="maxent"), range(6)))
    assert all(pdf.identical(expected) for pdf in found)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_a_pool_of_its_own():
    expected = tw.two_point_pdf(IMAGE)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(tw.two_point_pdf, [IMAGE]).get(60).identical(expected)
