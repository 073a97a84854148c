import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numba import int64
from numba.experimental import jitclass
from threadpoolctl import threadpool_info, threadpool_limits

from hpso_core.mixture.engine.threads import limit_threads, serial_blas, thread_count, thread_map


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_results_keep_their_order_when_maps_nest():
    with limit_threads(4):
        assert thread_map(lambda n: sum(thread_map(abs, range(n))), range(50)) == [
            n * (n - 1) // 2 for n in range(50)
        ]


def test_workers_share_the_threads_until_the_last_has_them_all():
    together = threading.Barrier(2, timeout=60)

    def job(stays):
        together.wait()
        counts = [thread_count()]
        together.wait()
        deadline = time.monotonic() + 60
        while stays and thread_count() < 4 and time.monotonic() < deadline:
            time.sleep(0.001)
        return counts + [thread_count()] * stays

    with limit_threads(4):
        assert thread_map(job, [False, True]) == [[2], [2, 4]]


def test_an_error_reaches_the_caller_and_blas_is_restored():
    with threadpool_limits(2, "blas"), limit_threads(3):
        with pytest.raises(ZeroDivisionError):
            thread_map(lambda n: 1 / (n - 7), range(20))
        assert blas_threads() == {2}


def test_blas_is_serial_for_any_thread_and_is_restored_after_overlapping_holders():
    before = blas_threads()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for one, other in ((first, second), (second, first)):
            one.submit(serial_blas.__enter__).result()
            other.submit(serial_blas.__enter__).result()
            one.submit(serial_blas.__exit__).result()
            assert min(blas_threads()) == 1
            other.submit(serial_blas.__exit__).result()
            assert blas_threads() == before


def test_other_peoples_jitclasses_still_compile():
    @jitclass([("count", int64)])
    class Counter:
        def __init__(self):
            self.count = 3

    assert Counter().count == 3
