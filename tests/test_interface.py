"""What a notebook user expects: short displays, figures, help, progress, and arguments in any usual form."""

import inspect
import io
import pickle
import re
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import pytest

import hpso_core
from hpso_core import (
    Race,
    Results,
    SpeakerID,
    compare,
    extract_features,
    fit,
    load_audio,
    plots,
    train,
    voices,
)
from hpso_core.apps import Player
from hpso_core.errors import HPSOError
from hpso_core.speech.decoding import read_audio
from hpso_core.training.methods import METHODS
from tests import reference
from tests.corpora import feature_corpus

X = reference.clusters(0)
QUICK = {"methods": ["em", "hpso"], "components": 2, "seeds": 1, "options": {"max_iter": 2}}


@pytest.fixture(scope="module")
def results():
    return compare(feature_corpus(0), **QUICK)


def test_a_run_is_shown_briefly_and_plots_its_history():
    snapshot, run = next(train(X, 16)), fit(X, 16, max_iter=3)
    assert (
        max(len(repr(each)) for each in (snapshot, snapshot.stages[0], snapshot.particles, run.model)) < 130
    )
    assert f"{run.log_likelihood:.3f}"[:-1] in run._repr_html_() and len(run._repr_html_()) < 1000
    best = run.plot("iteration").axes[0].lines[0]
    np.testing.assert_array_equal(best.get_xydata(), run.history[["iteration", "log_likelihood"]])
    assert pickle.loads(pickle.dumps(run)).history.equals(run.history)
    with pytest.raises(HPSOError, match="against is 'time'"):
        run.plot("time")


def test_a_race_has_the_history_of_a_run_and_shows_every_runner():
    race = Race(X[:400], X[400:], 4, max_iter=2).run()
    own = race.history().query("method == 'hpso'").drop(columns=["method", "held_out", "seconds"])
    assert own.reset_index(drop=True).equals(fit(X[:400], 4, max_iter=2).history.drop(columns="seconds"))
    assert race._repr_html_().count("<tr") == 1 + 5 and "Converged EM" in repr(race)
    assert race.plot().axes[0].get_xlabel() == "Work (passes)"


def test_results_are_shown_plotted_and_saved_afterwards(results, tmp_path, monkeypatch):
    assert f"<strong>{results.errors.error[0]:.1f}</strong>" in results._repr_html_()
    assert results.plot().axes[0].lines[1].get_xdata()[0] == results.errors.error[0]
    with pytest.raises(HPSOError, match="Choose from: errors"):
        results.plot("pie")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    for _ in range(2):
        results.save("~/new/results")
    assert (tmp_path / "new/results/report.html").exists()
    assert Results.load("~/new/results").table().equals(results.table())


@pytest.mark.parametrize(
    "name", sorted(set(hpso_core.__all__) - {"train", "Comparison", "Problem", "Results"})
)
def test_help_names_every_parameter(name):
    public = getattr(hpso_core, name)
    methods = [each for key, each in vars(public).items() if name == "SpeakerID" and key[0] != "_"]
    for each in (
        [public, *filter(inspect.isfunction, methods)] if name not in ("HPSOError", "HPSOWarning") else []
    ):
        parameters = set(inspect.signature(each).parameters) - {"self", "progress", "records"}
        assert parameters <= set(re.findall(r"\w+", each.__doc__)), each


def test_help_on_fit_lists_every_option_with_its_default():
    for settings in METHODS.values():
        for name, spec in settings.specs().items():
            assert re.search(rf"^{name} : .*, default {spec.default!r}$", fit.__doc__, re.M)


def test_progress_reaches_its_total_in_the_same_form_everywhere():
    corpus, system = feature_corpus(0), SpeakerID("ubm")
    jobs = {
        "Training": lambda progress: compare(corpus, progress=progress, **QUICK),
        "Reading": lambda progress: system.enrol(corpus, progress=progress),
        "Scoring": lambda progress: system.identify(corpus["a"], progress=progress),
    }
    for stage, job in jobs.items():
        job((seen := []).append)
        done = [now.done / now.total for now in seen if now.stage == stage]
        assert done == sorted(done) and done[-1] == 1


@pytest.mark.parametrize(("in_notebook", "progress", "shown"), [(1, True, 1), (1, False, 0), (0, True, 0)])
def test_a_bar_is_drawn_in_a_notebook_but_not_into_a_file(in_notebook, progress, shown, monkeypatch, capsys):
    monkeypatch.setattr("hpso_core.progress.QUIET_SECONDS", 0)
    output = type(
        "OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream" if in_notebook else "io"}
    )()
    with redirect_stdout(output):
        SpeakerID("ubm").enrol(feature_corpus(0), progress=progress)
    assert bool(output.getvalue() + capsys.readouterr().err) == shown


def test_a_front_end_is_an_object_or_a_dictionary_everywhere():
    changes, sound = {"n_cepstra": 9}, load_audio(voices().recordings[0])
    assert SpeakerID("em", front_end=changes).front_end == replace(SpeakerID("em").front_end, **changes)
    assert SpeakerID(front_end=changes).front_end == replace(SpeakerID().front_end, **changes)
    assert extract_features(sound.signal, sound.rate, changes).shape[1] == 18
    assert len(plots.plot_speech(sound, {"n_mels": 30}).axes[0].images[0].get_array()) == 30
    with pytest.raises(HPSOError, match="front_end must be a FrontEnd, or a dictionary"):
        SpeakerID(front_end="mfcc")


def test_one_recording_is_given_in_any_form(tmp_path):
    system, recording = SpeakerID("em", 2).enrol("voices"), voices().recordings[0]
    sound = load_audio(recording)
    (tmp_path / "a.wav").write_bytes(sound.wav_bytes())
    for form in (str(tmp_path / "a.wav"), sound.wav_bytes(), (sound.signal, sound.rate), recording):
        assert system.evidence(form).equals(system.evidence(sound))
        assert Player(form).wav == sound.wav_bytes()
    with pytest.raises(HPSOError, match="the sound of one recording"):
        system.evidence([sound, sound])


@pytest.mark.parametrize(
    "read", [hpso_core.load_corpus, hpso_core.SpeakerID.load, hpso_core.Results.load, read_audio]
)
def test_a_missing_relative_path_says_where_it_was_sought(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HPSOError, match=re.escape(f" in {tmp_path}")):
        read("absent")
