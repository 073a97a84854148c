"""Run a page's work off the thread that serves its controls, so that the newest change always wins."""

import inspect
import threading
from collections.abc import Callable
from contextlib import closing

from hpso_core.apps.text import Status

Job = Callable[[], object]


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
        self._running = False
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, name="hpso-page", daemon=True).start()

    @property
    def busy(self) -> bool:
        return self._running or self._next is not None

    def start(self, job: Job) -> None:
        """Cancel the job in progress, drop any that is waiting, and run this one."""
        with self._changed:
            self._next = job
            self.status.add_class("hpso-busy")
            self._changed.notify_all()

    def stop(self, then: Job | None = None) -> None:
        """Cancel the job in progress, if any, and say so. `then` may show how far it came instead."""
        if self.busy:
            self.status.say("Stopping…")
            self.start(then or (lambda: self.status.say("Stopped.")))

    def wait(self) -> None:
        """Return when all work is done. A page calls this once, so that it opens on a finished result."""
        with self._changed:
            self._changed.wait_for(lambda: not self.busy)

    def _serve(self) -> None:
        while True:
            with self._changed:
                while (job := self._next) is None:
                    self._changed.wait()
                self._running, self._next = True, None
            with self.status.catching():
                self._run(job)
            with self._changed:
                self._running = False
                if not self.busy:
                    self.status.remove_class("hpso-busy")
                    self._changed.notify_all()

    def _run(self, job: Job) -> None:
        steps = job()
        if inspect.isgenerator(steps):
            with closing(steps):
                for _ in steps:
                    if self._next is not None:
                        return
