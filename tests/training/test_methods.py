"""A user's own `Method` in `fit` and the estimator."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from hpso_core import HPSOError, HPSOMixture, Method, fit, train
from tests import reference
from tests.own_methods import RING, SHAKE, WOLVES, shake, wolves

X = reference.clusters(0, 400, 3)


def test_equation_8_written_as_a_move_is_hpso():
    def pso(swarm, rng):
        z, (r1, r2) = swarm.positions, rng.random((2, *swarm.positions.shape))
        v = 0.1 * swarm.velocities + 0.5 * r1 * (swarm.best_positions - z) + 0.5 * r2 * (swarm.leader - z)
        swarm.velocities = v.clip(swarm.low - swarm.high, swarm.high - swarm.low)
        return z + swarm.velocities

    ours, papers = fit(X, 5, method=Method(move=pso), seed=3), fit(X, 5, seed=3)
    np.testing.assert_array_equal(ours.model.batch.values, papers.model.batch.values)
    assert (ours.passes, len(ours.history)) == (1810, 31)


def test_a_move_sees_the_true_swarm_and_cannot_spoil_it():
    seen = []

    def vandal(swarm, rng):
        seen.append((swarm.progress, swarm.best_fitness.copy(), swarm.positions.copy(), len(swarm.memory)))
        assert swarm.low.shape == swarm.high.shape == (4 * 7,)
        swarm.memory[swarm.progress] = True
        swarm.best_positions[:] = swarm.best_fitness[:] = swarm.fitness[:] = 0
        swarm.positions -= 1e9
        return swarm.positions

    steps = list(train(X, 4, method=Method(move=vandal), max_iter=5))
    assert [each[0] for each in seen] == [0, 0.25, 0.5, 0.75, 1]
    for count, (step, (_, best_fitness, positions, remembered)) in enumerate(zip(steps, seen, strict=False)):
        np.testing.assert_array_equal(best_fitness, step.particle_best_fitness)
        np.testing.assert_array_equal(positions, step.particles.values.reshape(10, -1))
        assert remembered == count
    assert steps[-1].log_likelihood == pytest.approx(
        reference.log_density(X, steps[-1].model).mean(), abs=1e-4
    )


@pytest.mark.parametrize("kind", ["diag", "full", "tied", "spherical"])
@pytest.mark.parametrize("method", [WOLVES, SHAKE, RING, "de", "ga-em", "random-swap", "annealing"], ids=str)
def test_any_method_reports_the_truth_within_its_budget(method, kind):
    run = fit(X, 4, method=method, max_passes=123, covariance_type=kind)
    assert 60 < run.passes <= 123
    assert run.stop_reason == "max_passes"
    assert run.log_likelihood == pytest.approx(run.model.score(X), abs=1e-4)
    assert run.log_likelihood > fit(X, 4, method="em", max_iter=0, covariance_type=kind).log_likelihood


def test_an_endless_trainer_gets_the_papers_work():
    assert 1810 - 7 < fit(X, 3, method=SHAKE).passes <= 1810


def test_a_functions_own_parameters_are_settings():
    def ends(method, **options):
        return fit(X, 6, method=method, max_passes=100, **options).history.mean_fitness.tolist()

    assert (
        ends(WOLVES, pull=2)
        == ends(Method(move=wolves, pull=2))
        == ends(Method(WOLVES, pull=2))
        != ends(WOLVES)
    )
    assert ends(Method(move=wolves, pull=2), pull=1.0) == ends(WOLVES)
    with pytest.raises(HPSOError, match=r"no setting 'w'.*pull"):
        ends(WOLVES, w=0.5)


def yields(change):
    def trainer(problem, settings):
        yield change(problem, *problem.refine(problem.start, 1)[-1])

    return Method(trainer=trainer)


def idle(problem, settings):
    fitness = problem.evaluate(problem.start).fitness
    while True:
        yield problem.start, fitness


def heavy(problem, models, fitness):
    models.weights[:] *= 2
    return models, problem.evaluate(models).fitness


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: Method(move=lambda swarm, rng: swarm.positions[0]),
            r"shape \(21,\), but must have \(10, 21\)",
        ),
        (lambda: Method(move=lambda swarm, rng: swarm.positions.T), r"shape \(21, 10\)"),
        (lambda: Method(move=lambda swarm, rng: swarm.positions * np.nan), "NaN"),
        (lambda: Method(move=lambda swarm, rng: None), "return"),
        (lambda: Method(move=lambda swarm: None), r"move\(swarm, rng\)"),
        (lambda: Method(move=lambda swarm, rng, seed=1: None), "cannot be called seed"),
        (lambda: Method(trainer=lambda problem, settings: problem.start), "must `yield`"),
        (lambda: yields(lambda problem, models, fitness: models), "a pair"),
        (lambda: yields(lambda problem, models, fitness: (models, [1, 2])), r"must be \(P, 3, 7\)"),
        (lambda: yields(lambda problem, models, fitness: (models, fitness * np.nan)), "NaN"),
        (lambda: yields(lambda problem, models, fitness: (models, fitness + 0.01)), "shared floors"),
        (lambda: yields(heavy), "shared floors"),
        (lambda: Method(trainer=idle), "without counted work"),
        (lambda: Method(trainer=shake, max_passes=3), "nothing within its 3 passes"),
        (lambda: wolves, r"Method\(move="),
        (lambda: Method("hpso", move=wolves), "just one"),
        (lambda: Method("hpso", topology="star"), "one of"),
        (lambda: Method("hpso", name="=1+1"), "start with a letter"),
        (lambda: Method("hpso", colour="red"), "#rrggbb"),
    ],
)
def test_a_faulty_method_is_named(make, message):
    with pytest.raises(HPSOError, match=message):
        fit(X, 3, method=make())


@pytest.mark.parametrize("method", [WOLVES, SHAKE, RING, Method("em", name="Brief", max_iter=900)], ids=str)
def test_the_estimator_takes_a_method_and_is_still_an_estimator(method):
    made = HPSOMixture(3, method=method, max_passes=150, random_state=1)
    fitted = pickle.loads(pickle.dumps(clone(made).fit(X)))
    np.testing.assert_array_equal(fitted.means_, fit(X, 3, method=method, max_passes=150, seed=1).model.means)
    assert GridSearchCV(made, {"n_components": [1, 3]}, cv=2).fit(X).best_params_ == {"n_components": 3}
