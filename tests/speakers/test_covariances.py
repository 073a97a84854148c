"""Other types of covariance, and a size for each speaker, through every interface."""

import numpy as np
import pytest
from typer.testing import CliRunner

from hpso_core import Results, SpeakerID, compare
from hpso_core.cli import app
from hpso_core.speech.bundled import japanese_vowels

TRAIN, TEST = japanese_vowels().split()


@pytest.mark.parametrize(("size", "kind"), [(2, "full"), (2, "tied"), (2, "spherical"), ("bic", "diag")])
def test_a_system_scores_by_its_models_and_survives_its_file(size, kind):
    system = SpeakerID("em", size, covariance_type=kind).enrol(TRAIN)
    loaded, clip = SpeakerID.load(system.to_bytes()), TEST.recordings[0].load()
    assert {model.covariance_type for model in loaded.models.values()} == {kind}
    assert (len({model.n_components for model in loaded.models.values()}) > 1) == (size == "bic")
    by_hand = [np.log(model.density(clip)).mean() for model in system.models.values()]
    np.testing.assert_allclose(loaded.scores(clip).iloc[0], by_hand, atol=1e-3)
    loaded.remove(loaded.speakers[0]).enrol({"new": TRAIN.by_speaker()[system.speakers[0]]})
    assert loaded.identify(clip).speaker[0] == "new"


def test_full_covariances_fit_and_name_better_in_a_comparison():
    diagonal, full = (
        compare(
            "japanese-vowels",
            methods=["em", "hpso+"],
            components=2,
            seeds=1,
            covariance_type=kind,
            options={"max_passes": 60},
        )
        for kind in ("diag", "full")
    )
    assert (full.training.held_out_likelihood > diagonal.training.held_out_likelihood + 1).all()
    assert (full.errors.error < diagonal.errors.error).all()


def test_the_command_line_has_both(tmp_path):
    model, folder = str(tmp_path / "voices.npz"), str(tmp_path / "results")
    for command in (
        ["enrol", "-o", model, "--method", "em", "--components", "bic"],
        ["compare", "-o", folder, "--method", "em,ubm", "--components", "2", "--seeds", "1"],
    ):
        assert (
            CliRunner().invoke(app, [*command, "japanese-vowels", "--covariance-type", "tied"]).exit_code == 0
        )
    assert (SpeakerID.load(model).options["covariance_type"], SpeakerID.load(model).n_components) == (
        "tied",
        "bic",
    )
    assert Results.load(folder).about["method_settings"]["em"]["covariance_type"] == "tied"
