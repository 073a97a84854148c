import io

import pandas as pd
import pytest

from hpso_core import HPSOError, compare
from hpso_core.apps.experiment import Experiment
from hpso_core.apps.experiment.result import KINDS
from hpso_core.apps.experiment.words import sentence
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing
from tests.apps.visitor import download, is_stale, upload
from tests.sounds import zip_bytes

ONLY_EM = {"hpso": False, "components": "2"}


def settings(**typed):
    page = Experiment()
    page.controls.set(**typed)
    return page.form.inputs()["settings"]


@pytest.fixture
def page():
    page = Experiment()
    page.form.corpus.value = "japanese-vowels"
    page.controls.set(components="2", max_iter="1 3")
    page.build()
    return page


def test_the_form_opens_on_the_papers_comparison():
    assert settings() == Comparison(methods=("em", "hpso"), components=(8, 16), seeds=1)


def test_a_box_takes_several_values_and_words():
    found = settings(components="2,4; 8", snr_db="Clean, 10", w="0.1 0.7", c1="1", test_share="0.5")
    assert (found.components, found.snr_db, found.test_share) == ((2, 4, 8), (float("inf"), 10), 0.5)
    assert (found.sweep, found.options) == ({"w": (0.1, 0.7)}, {"c1": 1})


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"components": "0"}, "Components is 0"),
        ({"components": "eight"}, "Components is 'eight'"),
        ({"test_seconds": "0,5"}, "decimals with a point"),
        ({"w": "nan"}, "Inertia is nan"),
        ({"first_seed": "1 2"}, "First seed is '1 2'"),
        ({"em": False, "hpso": False}, "Tick at least one"),
    ],
)
def test_impossible_settings_are_named(typed, message):
    with pytest.raises(HPSOError, match=message):
        settings(**typed)


def test_a_bad_upload_is_called_by_its_name_and_the_old_run_is_not_handed_out(page):
    for name, content in [("mine.zip", b"PK cut off"), ("mine.csv", b"a,b\n1,2\n")]:
        upload(page.form.upload, name, content)
        page.worker.wait()
        assert page.status.text.startswith(name) and is_stale(page)
        assert [download(page, label) for label in ("Report", "All files", "CSV", "PNG")] == [None] * 4


def test_advice_names_a_control_and_not_a_command_line_option(page):
    deep = {f"{top}/{top}{low}/1.wav": b"sound" for top in "xy" for low in "pq"}
    upload(page.form.upload, "speaker_level.zip", zip_bytes(deep))
    page.worker.wait()
    assert "Set Speaker level (in More settings) to" in page.status.text and "--" not in page.status.text
    assert page.status.text.startswith("speaker_level.zip")


def test_the_table_keeps_a_place_for_what_is_to_come():
    steps = comparing("japanese-vowels", settings=Comparison(components=(1, 2), seeds=1), jobs=1)
    results = next(step.results for step in steps if step.results)
    html = results.table_html(results.errors.iloc[0].to_dict())
    assert html.count("…") == 4 * 2 - 1 and f'"hpso-marked">{results.errors.error[0]:.1f}<' in html


def test_the_sentence_sets_the_best_rival_against_the_baseline():
    chosen = {"methods": ["em", "hpso", "restarts"], "options": {"max_iter": 2}}
    results = compare("japanese-vowels", components=[1, 2], seeds=1, **chosen)
    errors = results.errors.query("components == 2").set_index("method").error
    said = sentence(results, {"components": 2})
    assert f"EM errs on {errors['em']:.1f}%" in said and f"on {errors.drop('em').min():.1f}%, for" in said
    assert said.endswith("within the noise.")


def test_every_view_has_its_own_picture_and_its_own_table(page):
    columns = {"Table 2": "error", "Differences": "difference", "Figure 3": "gain", "Confusion": "named"}
    columns |= {"DET": "false_accept", "Sweep": "held_out_likelihood"}
    pictures = set()
    for view, kind in KINDS.items():
        page.view.kind.value = view
        name, content = download(page, "CSV")
        assert name == f"{kind}.csv" and columns[view] in pd.read_csv(io.BytesIO(content))
        pictures.add(page.canvas.picture())
    assert len(pictures) == len(KINDS)

    page.view.kind.value = "Differences"
    page.controls.set(**ONLY_EM)
    page.result()
    assert "Sweep" not in page.view.kind.options and "only one method" in page.panels["errors"].value
    assert download(page, "PNG") is None and download(page, "CSV") is None
