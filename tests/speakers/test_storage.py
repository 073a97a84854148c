import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hpso_core import FrontEnd, HPSOError, SpeakerID
from hpso_core.speakers.storage import VERSION

NAMES = ["007", "NA", "José", "李雷", "=1+1", "<b>x</b>", "$x_$", "a, b"]
SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("method", ["committee", "ubm", "hpso"])
def test_a_saved_system_is_the_same_system(method, testing, tmp_path):
    corpus = {name: testing.recordings[9 * index] for index, name in enumerate(NAMES)}
    system = SpeakerID(method, 4, seed=3, front_end=FrontEnd(n_cepstra=9, hop_ms=12)).enrol(corpus)
    system.save(tmp_path / "voices é")
    loaded = SpeakerID.load(tmp_path / "voices é")
    assert sorted(loaded.speakers) == sorted(NAMES)
    assert (loaded.method, loaded.n_components, loaded.seed, loaded.options) == (
        method,
        4,
        3,
        system.options,
    )
    pd.testing.assert_frame_equal(loaded.identify(testing), system.identify(testing), check_exact=True)
    assert [file.name for file in tmp_path.iterdir()] == ["voices é"]


@pytest.mark.parametrize("method", ["committee", "hpso"])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_each_version_gives_the_answers_that_it_gave(version, method, testing):
    expected = pd.read_csv(SAVED / f"v{version}-{method}.csv")
    answers = SpeakerID.load(SAVED / f"v{version}-{method}.npz").identify(testing.recordings[::8])
    pd.testing.assert_frame_equal(answers[list(expected)], expected, atol=1e-3)


@pytest.mark.parametrize("method", ["committee", "hpso"])
def test_a_version_1_file_keeps_its_error_rates_and_can_be_edited_and_saved(method, training, testing):
    system, table = (
        SpeakerID.load(SAVED / f"v1-{method}.npz"),
        np.load(SAVED / f"v1-{method}.npz")["calibration"],
    )
    expected = system.expected_errors()[["enrolled_rejected", "strangers_accepted"]].mean(axis=1)
    np.testing.assert_allclose(expected, table[:, 2:4].mean(axis=1), rtol=0.3, atol=0.02)
    assert system.expected_errors(changed=True).empty
    first = system.speakers[0]
    system = SpeakerID.load(system.remove(first).enrol({first: training[first]}).to_bytes())
    own = [one for one in testing if one.speaker in system.speakers]
    answers = system.identify(own)
    assert (answers.known & (answers.speaker == [one.speaker for one in own])).mean() > 0.7


def rewritten(content, header=None, **arrays):
    found = dict(np.load(io.BytesIO(content)))
    found["header"] = np.array(json.dumps(json.loads(str(found["header"])) | (header or {})))
    file = io.BytesIO()
    np.savez(file, **found | arrays)
    return file.getvalue()


def test_damaged_foreign_and_newer_files_get_a_clear_error(enrolled, tmp_path):
    content, foreign = enrolled("em").to_bytes(), io.BytesIO()
    np.savez(foreign, x=[1])
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    for bad in (
        b"",
        content[: len(content) // 2],
        bytes(flipped),
        foreign.getvalue(),
        rewritten(content, {"speakers": ["only one"]}),
        rewritten(content, {"fingerprints": [[]]}),
        rewritten(content, {"rate": 10**9}),
        rewritten(content, mixtures=np.zeros((5, 16, 49))),
        rewritten(content, trials=np.array([print], object)),
        rewritten(content, trials=np.load(io.BytesIO(content))["trials"][:9]),
    ):
        with pytest.raises(HPSOError, match="not a whole hpso-core model file"):
            SpeakerID.load(bad)
    with pytest.raises(HPSOError, match="Upgrade"):
        SpeakerID.load(rewritten(content, {"version": VERSION + 1}))
    with pytest.raises(HPSOError, match=r"missing\.npz cannot be read"):
        SpeakerID.load(tmp_path / "missing.npz")


def test_a_full_disk_leaves_the_old_file_intact(enrolled, tmp_path, monkeypatch):
    path = tmp_path / "voices.npz"
    enrolled("ubm").save(path)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HPSOError, match="No space left"):
        enrolled("em").save(path)
    assert SpeakerID.load(path).method == "ubm"
    assert list(tmp_path.iterdir()) == [path]


def test_a_model_of_wide_features_grows_with_their_number_and_not_its_square():
    def size(width, **options):
        rng = np.random.default_rng(0)
        corpus = {name: rng.normal(index, 1, (600, width)) for index, name in enumerate("abc")}
        return len(SpeakerID(n_components=4, members=2, **options).enrol(corpus).to_bytes())

    assert size(600) < 2.2 * size(300)
    assert size(300, correlations=True) > 10 * size(300)
