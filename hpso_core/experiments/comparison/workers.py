"""Run tasks on this machine's cores or on a Dask cluster. A task carries all that it needs."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import suppress
from itertools import islice
from typing import Any

import psutil
lazy from distributed import Client, KilledWorker
lazy from joblib import Parallel, delayed

from hpso_core.errors import HPSOError
from hpso_core.mixture.engine import thread_count
from hpso_core.mixture.engine.threads import limit_threads

FEW_TASKS = 200  # up to here, threads have finished before processes would repay their start
FEW_THREADS = 4  # more would queue for the interpreter
CONNECT_SECONDS = 10
WORKER_SECONDS = 60

# joblib replaces a worker whose memory has grown, as a committee's does. No task is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")

Tasks = Mapping[str, Callable[[], Any]]
Finished = Generator[tuple[str, Any]]


def _follow_parent(process_id: int) -> None:
    """Make a worker process leave Ctrl-C to its parent, and end if the parent is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # os.getppid() would not do: on Windows it never changes
            parent = psutil.Process(process_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _run(key: str, task: Callable[[], Any]) -> tuple[str, Any]:
    with limit_threads(1):
        return key, task()


def on_cores(tasks: Tasks, jobs: int | None) -> Finished:
    """Yield each key and result as it finishes. Closing the generator drops the tasks not yet started."""
    jobs = jobs or thread_count()
    # Without max_nbytes=None, joblib would hand large arrays over through files.
    backend: dict[str, Any] = {
        "backend": "loky",
        "max_nbytes": None,
        "initializer": _follow_parent,
        "initargs": (os.getpid(),),
    }
    if len(tasks) <= FEW_TASKS and jobs <= FEW_THREADS:
        backend = {"backend": "threading"}
    parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1, **backend)
    results = parallel(delayed(_run)(key, task) for key, task in tasks.items())
    try:
        for result in results:  # noqa: UP028 - `yield from` would close it before the warning is silenced
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the results that nobody took
            results.close()


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`."""
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise HPSOError("A scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    except (OSError, ValueError) as error:
        raise HPSOError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address "
            "that it prints."
        ) from error


def on_cluster(tasks: Tasks, client: Any) -> Finished:
    """As `on_cores`. The scheduler gives a lost worker's tasks to the others."""
    waiting, executor = iter(tasks.items()), client.get_executor(pure=False)
    running: set[Future] = set()
    try:
        while True:
            # A short queue keeps the whole corpus from piling up in the scheduler.
            room = max(0, 4 * sum(client.nthreads().values()) + 4 - len(running))
            with warnings.catch_warnings(action="ignore"):  # Dask warns of tasks that carry their own data
                running |= {executor.submit(_run, *item) for item in islice(waiting, room)}
            if not running:
                return
            finished, running = wait(running, WORKER_SECONDS, FIRST_COMPLETED)
            if not finished and not client.nthreads():
                raise HPSOError(
                    "The Dask cluster has no workers. Start some with `dask worker ADDRESS`, then run again."
                )
            for future in finished:
                yield future.result()
    except (KilledWorker, CancelledError, OSError) as error:
        raise HPSOError(
            "The Dask cluster lost its scheduler, or one fit killed several workers. "
            "Check their logs and memory, then run again."
        ) from error
