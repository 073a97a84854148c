import pytest

from hpso_core import HPSOError, compare
from hpso_core.apps.experiment import VIEWS, Experiment
from hpso_core.apps.experiment.form import Form
from hpso_core.apps.experiment.words import sentence
from hpso_core.apps.text import Status
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing

ONLY_EM = {"hpso": False, "components": "2"}


def settings(**typed):
    form = Form(lambda: None, Status())
    form.controls.set(**typed)
    return form.arguments()["settings"]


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


@pytest.mark.parametrize(("name", "content"), [("mine.zip", b"PK cut off"), ("mine.csv", b"a,b\n1,2\n")])
def test_a_bad_upload_is_called_by_its_name(name, content):
    form = Form(lambda: None, Status())
    form._receive([(name, content)])
    with pytest.raises(HPSOError, match=f"^{name}"):
        form.arguments()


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


def test_every_view_answers_and_the_code_repeats_the_run():
    page = Experiment()

    def finish():
        page.worker.wait()
        page.painter.wait()
        assert "hpso-error" not in page.status.value + page.note.value

    page.form.corpus.value = "japanese-vowels"
    page.form.controls.set(components="2", max_iter="1 3")
    finish()
    pictures = set()
    for view in VIEWS:
        page.view.value = view
        finish()
        pictures.add(page.canvas.picture())
    assert len(pictures) == len(VIEWS)
    exec(page.code.text, found := {})
    assert found["results"].errors.equals(page.results.errors)

    page.view.value = "Differences"
    page.form.controls.set(**ONLY_EM)
    finish()
    assert "Sweep" not in page.view.options and "only one method" in page.excuse.text
