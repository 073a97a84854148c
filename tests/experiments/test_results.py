"""The recorded comparisons, and what docs/results.md says of them."""

import pandas as pd
import pytest

from hpso_core import HPSOError
from hpso_core.experiments.results import Results, recorded
from hpso_core.experiments.settings import LABELS
from scripts.record_results import PAGE, STUDIES, filled


def verdicts(method, rival, measure, names=STUDIES):
    tests = pd.concat(recorded(name).tests for name in names)
    return set(tests.verdict[(tests.method == method) & (tests.rival == rival) & (tests.measure == measure)])


def test_the_pages_tables_are_the_recorded_ones():
    page = PAGE.read_text("utf-8")
    assert filled(page) == page
    assert all(recorded(name).table().iloc[0, 0] in page for name in STUDIES)


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_is_whole_and_names_no_speaker(name):
    results = recorded(name)
    assert results.about["complete"]
    assert set(results.errors.method) == set(LABELS) - {
        "ga-em",
        "de",
        "random-swap",
        "annealing",
    }  # those have the league
    assert not any("speaker" in table for table in results.tables().values())


def test_the_pages_claims_follow_from_the_tests():
    large = ["an4", "librispeech"]
    assert verdicts("hpso", "em", "train_likelihood", large) == {"better"}
    assert verdicts("hpso", "restarts", "train_likelihood", large) == {"worse"}
    assert verdicts("hpso", "plain-restarts", "train_likelihood", large) == {"worse"}
    gaps = recorded("an4").tests.query("method == 'hpso' and measure == 'train_likelihood'")
    gaps = gaps.set_index(["rival", "components"]).difference
    assert gaps["restarts"].mean().round(2) == -0.06
    assert (gaps["restarts", 16].round(2), gaps["plain-restarts", 16].round(2)) == (-0.06, -0.03)
    used = recorded("an4").about["method_settings"]
    assert [
        used[name][switch] for name in ("restarts", "plain-restarts") for switch in ("momentum", "racing")
    ] == [True, True, False, False]
    assert {used[name]["max_passes"] for name in ("restarts", "plain-restarts", "hpso+")} == {1810}
    assert verdicts("hpso+", "hpso", "train_likelihood", large) == {"better"}
    assert verdicts("hpso", "em", "error") == {"within the noise"}
    assert "better" not in verdicts("hpso+", "em", "error") | verdicts("restarts", "em", "error")
    assert verdicts("hpso-ensemble", "em-ensemble", "error") == {"within the noise"}
    errors = {name: recorded(name).errors.query("test_seconds == 0.5") for name in STUDIES}
    for name in (*large, "librispeech-other-chapter"):
        assert errors[name].set_index("method").error.idxmin() == "committee"
    for name in large:
        table = errors[name].query("components > 0").pivot_table("error", "method", "components")
        assert (table.loc["hpso-ensemble"] / table.loc["em"]).round(2).between(0.57, 0.66).all()
        singles = table.drop(["hpso-ensemble", "em-ensemble"])
        assert singles[16].max() < singles[8].min()
    assert (errors["librispeech-other-chapter"].error > 2 * errors["librispeech"].error).all()


def test_missing_results_are_named(tmp_path):
    with pytest.raises(HPSOError, match="Choose from: an4"):
        recorded("timit")
    with pytest.raises(HPSOError, match="holds no readable results"):
        Results.load(tmp_path)
