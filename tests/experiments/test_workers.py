"""Real processes: a Dask cluster on loopback, and `hpso compare` stopped part-way."""

import json
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest

from hpso_core import HPSOError
from hpso_core.experiments import stream
from hpso_core.experiments.compare import compare
from hpso_core.experiments.comparison import tasks, workers
from hpso_core.experiments.folder import FITS
from tests.corpora import feature_corpus, sound_files
from tests.sounds import write_files

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def same(one, other):
    pd.testing.assert_frame_equal(one.by_speaker, other.by_speaker)
    pd.testing.assert_frame_equal(
        one.fits.drop(columns="seconds"), other.fits.drop(columns="seconds"), check_exact=True
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the processes of its two workers."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOCAL, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        file = folder / "scheduler.json"
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with workers.connect(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_without_the_files_and_after_losing_a_worker(
    cluster, tmp_path, monkeypatch
):
    address, (doomed, _) = cluster
    corpus = write_files(tmp_path / "corpus", sound_files(range(3)))
    settings = {"methods": ["em", "hpso", "ubm"], "components": 2, "seeds": 3}
    local = compare(corpus, **settings)

    def hide_the_files(left, client):
        corpus.rename(tmp_path / "hidden")
        return workers.on_cluster(left, client)

    def lose_a_worker(step):
        if (step.stage, step.done) == ("Training", 3):
            doomed.kill()

    monkeypatch.setattr(stream, "on_cluster", hide_the_files)
    same(compare(corpus, scheduler=address, progress=lose_a_worker, **settings), local)
    assert doomed.wait(10) != 0


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(tasks, "code_hash", lambda _: "another version")
    with pytest.raises(HPSOError, match="another version of hpso-core"):
        compare(feature_corpus(0), methods="em", components=2, scheduler=cluster[0])


def test_losing_every_worker_keeps_the_finished_fits(cluster, tmp_path, monkeypatch):
    address, processes = cluster
    corpus, settings = feature_corpus(0), {"methods": "em", "components": 2, "seeds": 20}

    def lose_all(step):
        if (step.stage, step.done) == ("Training", 5):
            monkeypatch.setattr(workers, "WORKER_SECONDS", 0.5)
            for process in processes:
                process.kill()

    with pytest.raises(HPSOError, match="no workers"):
        compare(corpus, folder=tmp_path, scheduler=address, progress=lose_all, **settings)
    *_, last = stream.comparing(corpus, settings=stream.Comparison(**settings), keep=tmp_path / FITS)
    assert 5 <= last.results.about["reused_fits"] < 80
    same(last.results, compare(corpus, **settings))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(HPSOError, match="No Dask scheduler answers"):
            compare(scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_command_leaves_no_worker_and_goes_on_from_its_finished_fits(stop, tmp_path):
    corpus, fits = write_files(tmp_path / "corpus", sound_files(range(3))), tmp_path / "out" / FITS
    options = ["--method", "hpso", "--components", "2", "--seeds", "100", "--jobs", "2"]
    command = [sys.executable, "-m", "hpso_core", "compare", corpus, "-o", fits.parent, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as process:
        until(lambda: len(list(fits.glob("*.npz"))) >= 6)
        process.send_signal(getattr(signal, stop))
        # The workers share this pipe, so it closes only when they have all ended.
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}[stop]
    settings = {"methods": "hpso", "components": 2, "seeds": 4}
    *_, last = stream.comparing(corpus, settings=stream.Comparison(**settings), keep=fits)
    assert last.results.about["reused_fits"] >= 3
    same(last.results, compare(corpus, **settings))


def hear_ctrl_c():
    """Tests that run in the background would pass on a deaf ear."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
