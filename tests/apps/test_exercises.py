import numpy as np
import pytest

from hpso_core.apps.exercises import check

X = np.array([1.5, 2.0, 4.0])


def tried(function, expected=X):
    return check(function, ((X,), expected), hint="Think again.")


def test_a_right_answer_passes_in_any_container_and_gets_no_hint():
    for function in (np.copy, list, lambda x: x.astype(np.float32) + 1e-5):
        assert tried(function)
        assert "Think again" not in repr(tried(function))


@pytest.mark.parametrize("nothing", [None, ...])
def test_an_unsolved_exercise_neither_passes_nor_gives_the_hint(nothing):
    feedback = tried(lambda x: nothing)
    assert not feedback
    assert repr(feedback).startswith("Your turn") and "Think again" not in repr(feedback)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda x: x[5], "raised IndexError"),
        (np.sum, "one number, but an array of shape (3,)"),
        (lambda x: x[:, None], "shape (3, 1)"),
        (lambda x: {"a": x}, "a dict"),
        (lambda x: np.log(x - 2), "nan or inf"),
        (np.negative, "sign"),
        (np.exp, "logarithm is missing"),
        (np.log, "one logarithm too many"),
        (np.sqrt, "square root of the answer"),
        (np.square, "square of the answer"),
        (lambda x: 3 * x, "3 times"),
        (lambda x: x - 1, "off by -1"),
        (lambda x: x * [1, 1, 2], "8 at [2], but 4"),
    ],
)
def test_a_wrong_answer_is_diagnosed(function, said):
    feedback = tried(function)
    assert not feedback
    assert said in repr(feedback) and repr(feedback).endswith("Hint: Think again.")


def test_several_results_and_cases_are_told_apart():
    assert "return 2 things" in repr(tried(np.copy, (X, 1)))
    assert "result 2" in repr(tried(lambda x: (x, 7), (X, 1)))
    assert "passes 1 of 2" in repr(check(abs, ((1,), 1), ((-1,), 5), hint=""))


def test_an_attempt_cannot_spoil_the_data():
    tried(lambda x: x.fill(0))
    assert X.tolist() == [1.5, 2.0, 4.0]


def test_a_students_text_stays_text():
    assert tried(lambda x: "French", "French")
    assert "<script>" not in tried(lambda x: "<script>", "French")._repr_html_()


def test_a_diagnosis_must_hold_on_every_case():
    cases = ((1.0, 0.5), 16), ((2.0, 0.25), 256), ((1.0, 0.3), 45)
    assert "It returned 4, but 16" in repr(check(lambda s, reach: np.ceil((s / reach) ** 2), *cases))
    assert "square root" in repr(check(lambda s, reach: np.ceil((2 * s / reach) ** 2) ** 0.5, *cases))
    assert "It returned 4, but 16" in repr(check(lambda s, reach: 4, cases[0]))
    assert "result 2. The sign" in repr(check(lambda x: (x, -x), ((1,), (1, 1)), ((2,), (2, 2))))
