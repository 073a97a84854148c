"""Spread work over the cores. Callers fix how work is cut up, so no result depends on the thread count."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401 - the kernels' BLAS must be loaded before it can be limited
from threadpoolctl import ThreadpoolController

# NUMBA_NUM_THREADS sets the first, and joblib lowers it inside its workers. The second holds the workers of
# a `thread_map` that are still busy, and so share those threads.
_threads = ContextVar[tuple[int, Sized]](
    "threads",
    default=(numba.config.NUMBA_NUM_THREADS, ()),  # type: ignore[attr-defined]
)


@contextmanager
def limit_threads(count: int, shared_by: Sized = ()) -> Iterator[None]:
    """Use at most `count` threads for the work that this thread starts, or its share of them."""
    token = _threads.set((count, shared_by))
    try:
        yield
    finally:
        _threads.reset(token)


def thread_count() -> int:
    count, shared_by = _threads.get()
    return count // max(len(shared_by), 1)


class _SerialBlas:
    """Holds BLAS at one thread while any of our threads needs it: they already fill the cores."""

    def __init__(self) -> None:
        self._libraries: list[Any] = ThreadpoolController().select(user_api="blas").lib_controllers
        self.architectures = {getattr(library, "architecture", None) for library in self._libraries}
        self._lock = threading.Lock()
        self._holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._counts = [library.get_num_threads() for library in self._libraries]
                self._set([1] * len(self._libraries))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._set(self._counts)

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            # Under threadpoolctl, OpenBLAS obeys one thread until that lets go. Ours take turns.
            let_go = getattr(library, "clear_controlling_thread", lambda force: None)
            let_go(force=True)
            library.set_num_threads(count)
            let_go(force=True)


serial_blas = _SerialBlas()


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process, because threads do not survive a fork."""
    return ThreadPoolExecutor(2 * (os.cpu_count() or 1), "hpso")


def thread_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]` on all cores.

    Work that `function` starts gets an equal share of the threads, which grows as other workers finish.
    """
    threads = thread_count()
    workers = min(threads, len(items))
    with serial_blas:
        if workers < 2:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        waiting, busy, errors = iter(range(len(items))), list(range(workers)), {}

        def drain() -> None:
            with limit_threads(threads, shared_by=busy):
                for index in waiting:
                    try:
                        results[index] = function(items[index])
                    except BaseException as error:  # Ctrl-C too: leave the other threads nothing more to take
                        errors[index] = error
                        list(waiting)
            busy.pop()

        futures = [_pool(os.getpid()).submit(drain) for _ in range(workers - 1)]
        drain()
        for future in futures:
            if not future.cancel():
                future.result()
        if errors:
            raise errors[min(errors)]  # the one that a single thread would have met
        return results


def thread_ranges(function: Callable[[int, int], object], count: int, parallel: bool) -> None:
    """Call `function(first, last)` on ranges that cover `count` equal tasks, one range per thread."""
    parts = min(thread_count(), count) if parallel else 1
    if parts == 1:
        with serial_blas:
            function(0, count)
    else:
        thread_map(lambda part: function(count * part // parts, count * (part + 1) // parts), range(parts))


def batches(items: Sequence[Any] | np.ndarray, size: int) -> list[Any]:
    """Slices of `size` items. Mapping one slice at a time bounds the memory, and gives progress."""
    return [items[first : first + size] for first in range(0, len(items), size)]
