import threading

from hpso_core import HPSOError
from hpso_core.apps.text import Status
from hpso_core.apps.worker import Worker


def test_the_newest_job_cancels_the_running_one_and_replaces_those_waiting():
    worker, log = Worker(Status()), []
    begun, release = threading.Event(), threading.Event()

    def endless():
        try:
            begun.set()
            release.wait()
            while True:
                yield
        finally:
            log.append("cancelled")

    worker.start(endless)
    begun.wait()
    for number in range(200):
        worker.start(lambda number=number: log.append(number))
    release.set()
    worker.wait()
    assert log == ["cancelled", 199]


def test_an_error_is_shown_as_text_and_the_worker_goes_on():
    worker = Worker(Status())

    def bad():
        raise HPSOError("<b>x</b> is empty.")

    worker.start(bad)
    worker.wait()
    assert "&lt;b&gt;x&lt;/b&gt; is empty." in worker.status.value
    worker.start(lambda: worker.status.say("Fine."))
    worker.wait()
    worker.stop()  # with nothing running, the result stays
    worker.wait()
    assert worker.status.text == "Fine."


def test_errands_are_all_done_in_order_while_a_job_goes_on():
    worker, log, done = Worker(Status()), [], threading.Event()

    def endless():
        while True:
            yield

    worker.start(endless)
    worker.errand(lambda: log.append("last"), ready=lambda: False)
    for number in range(50):
        worker.errand(lambda number=number: log.append(number))
        worker.start(endless)
    worker.errand(done.set)
    done.wait()
    assert log == list(range(50))
    worker.stop()
    worker.wait()
    assert log[50:] == ["last"]
