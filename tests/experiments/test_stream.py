from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import soxr
from sklearn.metrics import confusion_matrix, roc_curve

from hpso_core import HPSOError, SpeakerID, fit
from hpso_core.errors import HPSOWarning
from hpso_core.experiments.compare import compare
from hpso_core.experiments.comparison import workers
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing
from tests.corpora import PITCHES, feature_corpus, sound_files
from tests.reference import log_density
from tests.sounds import encode, hum, write_files

TRAIN, TEST = feature_corpus(0), feature_corpus(1, recordings=20, frames=10)
QUICK = {"methods": ["em", "hpso"], "components": 2, "seeds": 2, "options": {"max_iter": 3}}
EM = {"methods": "em", "components": 2, "seeds": 1}


def kept(folder, train=TRAIN, test=TEST, **changes):
    """The counts of reused and of all fits."""
    *_, last = comparing(train, test, settings=Comparison(**QUICK | changes), keep=folder)
    return last.results.about["reused_fits"], last.results.about["fits"]


def test_every_table_matches_a_plain_run_of_the_experiment():
    results = compare(TRAIN, TEST, **QUICK | {"seeds": 1, "first_seed": 7})
    runs = [fit(np.vstack(each), 2, seed=7, max_iter=3) for each in TRAIN.values()]
    scores = np.array(
        [[log_density(x, run.model).mean() for run in runs] for own in TEST.values() for x in own]
    )
    truth, named = np.repeat(range(4), 20), scores.argmax(axis=1)
    hpso = {name: table[table.method == "hpso"] for name, table in results.tables().items()}

    assert 0 < hpso["errors"].error.item() == pytest.approx(100 * np.mean(named != truth))
    assert hpso["by_speaker"].errors.tolist() == (named != truth).reshape(4, 20).sum(axis=1).tolist()
    matrix = hpso["confusion"].pivot_table("clips", "speaker", "named", fill_value=0)
    assert matrix.to_numpy().tolist() == confusion_matrix(truth, named).tolist()
    assert hpso["fits"].train_likelihood.tolist() == [run.log_likelihood for run in runs]
    assert hpso["training"].passes.item() == runs[0].passes
    assert hpso["training"].held_out_likelihood.item() == pytest.approx(
        scores[range(80), truth].mean(), abs=1e-4
    )

    centred = scores - scores.mean(axis=1, keepdims=True)
    false, hits, _ = roc_curve((truth[:, None] == range(4)).ravel(), centred.ravel(), drop_intermediate=False)
    misses = [100 * (1 - hits[false <= limit / 100 + 1e-12].max()) for limit in hpso["det"].false_accept]
    assert hpso["det"].miss.tolist() == pytest.approx(misses)

    gain, differences = (
        results.training.train_likelihood.diff().iloc[-1],
        hpso["tests"].set_index("measure").difference,
    )
    assert hpso["curves"].groupby("axis").gain.last().tolist() == pytest.approx([gain] * 3)
    assert differences["train_likelihood"] == pytest.approx(gain)
    assert differences["error"] == pytest.approx(results.errors.error.diff().iloc[-1])


def test_a_real_difference_is_found_and_its_absence_is_called_noise():
    train, test = feature_corpus(0, "abcdefghijkl"), feature_corpus(1, "abcdefghijkl", recordings=20)
    broken = compare(train, test, **EM, sweep={"variance_floor": [0.01, 0.02, 1000]})
    verdicts = broken.tests.set_index(["variant", "measure"]).verdict
    assert verdicts["variance_floor=1000"].tolist()[1:] == ["worse", "worse"]
    assert set(verdicts["variance_floor=0.02"]) == {"within the noise"}
    assert "training likelihood worse in 1 of 2 tests" in broken.findings()[0]


def test_the_stream_fills_in_stops_when_asked_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(comparing(TRAIN, TEST, settings=Comparison(**QUICK), jobs=1)) as steps:
        first = next(step for step in steps if step.results)
        assert next(steps).results is first.results
    assert (first.done, first.total, first.results.about["complete"]) == (4, 16, False)
    assert (first.results.table() == "…").all(axis=1).to_dict() == {"EM": False, "HPSO": True}
    assert compare(TRAIN, TEST, **QUICK).about["complete"]
    assert not list(tmp_path.iterdir())


def test_one_core_threads_and_processes_agree(monkeypatch):
    runs = [compare(TRAIN, TEST, jobs=jobs, **QUICK) for jobs in (1, 2)]
    monkeypatch.setattr(workers, "FEW_TASKS", 0)
    for other in (runs[1], compare(TRAIN, TEST, jobs=2, **QUICK)):
        pd.testing.assert_frame_equal(runs[0].tests, other.tests, check_exact=True)
        pd.testing.assert_frame_equal(runs[0].by_speaker, other.by_speaker)


def test_a_lone_system_is_tested_on_spare_cores_with_the_same_scores():
    run = {"methods": "ubm", "seeds": 1, "test_seconds": [1, 2], "channel": "room"}
    alone, shared = (compare("voices", jobs=jobs, **run) for jobs in (1, 2))
    assert alone.by_speaker.errors.nunique() > 2
    pd.testing.assert_frame_equal(alone.by_speaker, shared.by_speaker, check_exact=True)


def test_a_rerun_keeps_exactly_the_fits_whose_inputs_are_unchanged(tmp_path):
    assert kept(tmp_path) == (0, 16)
    assert kept(tmp_path, test=feature_corpus(2)) == (16, 16)
    next(tmp_path.iterdir()).write_bytes(b"PK\x03\x04 cut off")
    assert kept(tmp_path) == (15, 16)
    assert kept(tmp_path, seeds=3) == (16, 24)
    assert kept(tmp_path, options={"max_iter": 4}) == (8, 16)
    assert kept(tmp_path, train=TRAIN | {"a": TRAIN["a"][1:]}) == (12, 16)
    assert kept(tmp_path, train_seconds=1) == (0, 16)
    assert kept(tmp_path, components=3) == (0, 16)


def test_a_changed_file_or_front_end_is_fitted_again(tmp_path):
    corpus = write_files(tmp_path / "train", sound_files([0, 1]))
    test = write_files(tmp_path / "test", sound_files([2]))
    settings = {"methods": ["em", "ubm"], "seeds": 1, "options": {}}
    assert kept(tmp_path / "fits", corpus, test, **settings) == (0, 4)
    assert kept(tmp_path / "fits", corpus, test, **settings) == (4, 4)
    (corpus / "Ann/0.wav").write_bytes(sound_files([5])["Ann/5.wav"])
    assert kept(tmp_path / "fits", corpus, test, **settings) == (2, 4)
    assert kept(tmp_path / "fits", corpus, test, **settings, snr_db=5) == (3, 4)
    assert kept(tmp_path / "fits", corpus, test, **settings, front_end={"deltas": 0}) == (0, 4)


def test_an_adapted_system_errs_as_it_does_outside_a_comparison():
    results = compare(TRAIN, TEST, methods="ubm", seeds=1)
    named = SpeakerID("ubm").enrol(TRAIN).identify(list(TEST.values())).speaker
    assert 0 < results.errors.error.item() == pytest.approx(100 * np.mean(named != np.repeat(list(TEST), 20)))


def test_bad_and_leaked_files_are_named_and_change_nothing_else(tmp_path):
    train, test = (
        write_files(tmp_path / name, sound_files(takes)) for name, takes in [("a", [0, 1]), ("b", [2])]
    )
    clean = compare(train, test, **EM)
    write_files(train, {"Ann/cut.wav": b"RIFF", "Mute/0.wav": encode(np.zeros(8000), 8000)})
    write_files(test, {"Bob/copy.wav": (train / "Bob/1.wav").read_bytes(), **sound_files([3], {"Zed": 300})})
    with pytest.warns(HPSOWarning, match="Skipped 5"):
        results = compare(train, test, **EM)
    skipped = "\n".join(results.about["skipped"])
    assert all(words in skipped for words in ("cut.wav", "Mute: No training", "copy.wav: The same as", "Zed"))
    pd.testing.assert_frame_equal(results.errors, clean.errors)


def test_feature_tables_are_matched_by_column_name():
    def table(corpus):
        rows = [
            (name, take, *frame) for name, own in corpus.items() for take, x in enumerate(own) for frame in x
        ]
        return pd.DataFrame(rows, columns=["speaker", "recording", "x", "y", "z"])

    train, test = table(TRAIN).eval("x = x + 10"), table(TEST).eval("x = x + 10")
    straight, turned = (
        compare(train, each, **EM | {"methods": ["em", "ubm"]}) for each in (test, test.iloc[:, ::-1])
    )
    pd.testing.assert_frame_equal(straight.errors, turned.errors)


@pytest.mark.parametrize("stated_rate", [8000, 16000])
@pytest.mark.filterwarnings("ignore:.*the treble of the others is not used")
def test_one_telephone_speaker_narrows_the_band_for_all(stated_rate):
    sounds = {
        name: [(hum(pitch, 1.5, seed=take), 16000) for take in range(3)] for name, pitch in PITCHES.items()
    }
    sounds["Cy"] = [
        (soxr.resample(soxr.resample(x, 16000, 8000), 8000, stated_rate), stated_rate)
        for x, _ in sounds["Cy"]
    ]
    about = compare(sounds, **EM).about
    assert (about["rate"], about["train"]["speakers"], about["skipped"]) == (8000, 3, [])


def test_noise_and_less_training_raise_the_error_on_real_speech():
    results = compare(
        **EM | {"components": 8}, test_seconds=0.5, snr_db=["clean", 5], train_seconds=["all", 2]
    )
    errors = results.errors.set_index(["train_seconds", "snr_db"]).error
    assert 2 * errors[np.inf, np.inf] < min(errors[2, np.inf], errors[np.inf, 5])
    assert results.errors.clips.nunique() == 1


@pytest.mark.parametrize(
    ("train", "settings", "message"),
    [
        ({"a": TRAIN["a"]}, {}, "needs at least 2"),
        (TRAIN, {"test_seconds": 100}, "No speaker has 100 s"),
        (TRAIN, {"components": 1000}, "a has 240 frames"),
        (TRAIN, {"snr_db": 10}, "noise is added to sound"),
        (TRAIN | {"e": np.ones((50, 3))}, {}, "Could not train e by em"),
        (TRAIN, {"jobs": 0}, "jobs is 0"),
        (TRAIN, {"seed": 1}, "no setting 'seed'"),
    ],
)
def test_impossible_comparisons_say_why(train, settings, message):
    with pytest.raises(HPSOError, match=message):
        compare(train, TEST, **EM | settings)
