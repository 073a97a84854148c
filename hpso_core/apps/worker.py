"""Run a page's work off the thread that serves its controls, so that the newest change always wins."""

import inspect
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

from hpso_core.apps.text import Status

Job = Callable[[], object]
_background = ThreadPoolExecutor(1, "hpso-background")  # one, so that abandoned runs cannot pile up


class Worker:
    """One job at a time on one thread. Errors go to `status`, which also shows that work is going on.

    A job takes no arguments. If it is a generator it can be cancelled at each `yield`, so yield often.
    Leave all drawing to jobs: then no two threads ever touch a figure.

        def job():
            for snapshot in train(X):
                ...
                canvas.pace()
                canvas.update()
                yield

        controls.on_change(lambda: worker.start(job))
    """

    def __init__(self, status: Status) -> None:
        self.status = status
        self._next: Job | None = None
        self._errands: list[tuple[Job, Callable[[], bool]]] = []
        self._running = False
        self._changed = threading.Condition()

    @property
    def busy(self) -> bool:
        return self._running

    def start(self, job: Job) -> None:
        """Cancel the job in progress, drop any that is waiting, and run this one."""
        with self._changed:
            self._next = job
            self._wake()

    def errand(self, action: Job, ready: Callable[[], bool] = lambda: True) -> None:
        """Do `action` between a job's steps, once it is `ready` or no job is left. It is never dropped."""
        with self._changed:
            self._errands.append((action, ready))
            self._wake()

    def stop(self, then: Job | None = None) -> None:
        """Cancel the job in progress, if any, and say so. `then` may show how far it came instead."""
        if self.busy:
            self.start(then or (lambda: self.status.say("Stopped.")))

    def wait(self) -> None:
        """Return when all work is done. A page calls this once, so that it opens on a finished result."""
        with self._changed:
            self._changed.wait_for(lambda: not self.busy)

    def _wake(self) -> None:
        if not self._running:
            self._running = True
            self.status.add_class("hpso-busy")
            threading.Thread(target=self._serve, name="hpso-page", daemon=True).start()

    def _serve(self) -> None:
        while True:
            self._run_errands(jobs_left=self._next is not None)
            with self._changed:
                job, self._next = self._next, None
                if job is None and not self._errands:
                    self._running = False
                    self.status.remove_class("hpso-busy")
                    return self._changed.notify_all()
            with self.status.catching():
                if job and inspect.isgenerator(steps := job()):
                    self._step_through(steps)

    def _step_through(self, steps: Generator[Any, Any, Any]) -> None:
        with closing(steps):
            for _ in steps:
                self._run_errands(jobs_left=True)
                if self._next is not None:
                    return

    def _run_errands(self, jobs_left: bool) -> None:
        for errand in list(self._errands):
            action, ready = errand
            if ready() or not (jobs_left or self._next):
                self._errands.remove(errand)
                with self.status.catching():
                    action()


def in_background[Item](steps: Generator[Item]) -> Generator[Any]:
    """Take slow `steps` on another thread. Yields the newest of them, or None, at short intervals.

    It ends on their last. Closing it answers at once, and the step in hand ends unseen.
    """
    newest: deque[Item] = deque(maxlen=1)
    abandoned = threading.Event()

    def take() -> None:
        with closing(steps):
            while not abandoned.is_set() and (step := next(steps, None)) is not None:
                newest.append(step)

    work, seen = _background.submit(take), None
    try:
        while not wait([work], 0.02).done:
            step = newest[0] if newest else None
            yield step if step is not seen else None
            seen = step
    finally:
        abandoned.set()
    work.result()
    yield from newest
