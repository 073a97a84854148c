import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hpso_core.mixture.engine.threads import limit_threads, thread_map


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_results_keep_their_order_when_maps_nest():
    with limit_threads(4):
        assert thread_map(lambda n: sum(thread_map(abs, range(n))), range(50)) == [
            n * (n - 1) // 2 for n in range(50)
        ]


def test_an_error_reaches_the_caller_and_blas_is_restored():
    with threadpool_limits(2, "blas"), limit_threads(3):
        with pytest.raises(ZeroDivisionError):
            thread_map(lambda n: 1 / (n - 7), range(20))
        assert blas_threads() == {2}
