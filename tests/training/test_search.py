"""HPSO+ and restarts: the methods that search until their budget is spent."""

from itertools import pairwise, product

import numpy as np
import pytest

from hpso_core import Mixture, fit, train
from hpso_core.training.beyond import momentum, restarts
from hpso_core.training.beyond.settings import RestartsSettings
from hpso_core.training.methods import METHODS
from hpso_core.training.problem import Problem
from tests import reference

X = reference.clusters(0, frames=1500, features=6, centres=20)
both = pytest.mark.parametrize("method", ["hpso+", "restarts"])
SWITCHES = [
    (method, name)
    for method in ["hpso+", "restarts"]
    for name, spec in METHODS[method].specs().items()
    if spec.kind is bool
]


@both
@pytest.mark.parametrize("budget", [1, 1.5, 2, 5, 6, 14, 23.7, 43, 60, 181])
@pytest.mark.parametrize("M", [1, 2, 9])
def test_any_budget_ends_with_a_reason_and_no_worse_than_the_seed(method, budget, M):
    *earlier, last = train(X, M, method=method, max_passes=budget)
    assert not any(snapshot.stop_reason for snapshot in earlier)
    assert last.stop_reason == ("max_passes" if budget - last.passes < 1 else "converged")
    assert 1 <= last.passes <= budget
    assert last.log_likelihood >= fit(X, M, method="em", max_iter=0).log_likelihood - 1e-5


@both
def test_one_gaussian_is_solved_at_once(method):
    run = fit(X, 1, method=method, seeding="random", max_passes=10**6)
    np.testing.assert_allclose(run.model.variances[0], X.var(axis=0), rtol=1e-4)
    assert run.passes < 20


@both
def test_every_density_and_distance_is_charged(method, monkeypatch):
    work = []

    def evaluate(models, frames, real=momentum.evaluate, **wanted):
        work.append(models.weights.size * len(frames))
        return real(models, frames, **wanted)

    def k_means_plus_plus(x, M, rng, real=restarts.k_means_plus_plus):
        work.append(restarts.greedy_trials(M) * M * len(x))
        return real(x, M, rng)

    monkeypatch.setattr(momentum, "evaluate", evaluate)
    monkeypatch.setattr(restarts, "k_means_plus_plus", k_means_plus_plus)
    assert fit(X, 8, method=method, max_passes=400).passes == pytest.approx(sum(work) / (8 * len(X)))


@both
def test_kept_snapshots_stay_true(method):
    snapshots = list(train(X, 6, method=method, max_passes=300))
    for each in snapshots:
        for models, fitness in (
            (each.particles, each.fitness),
            (each.particle_best, each.particle_best_fitness),
        ):
            fresh = [reference.log_density(X, Mixture.from_batch(model)).mean() for model in models]
            np.testing.assert_allclose(fitness, fresh, atol=1e-4)
        assert (each.fitness <= each.particle_best_fitness).all()
        assert each.particle_best_fitness.max() <= each.log_likelihood
    assert min(len(each.particles) for each in snapshots) < len(snapshots[0].particles)


@pytest.mark.parametrize(("method", "switch"), SWITCHES)
def test_the_budget_is_kept_without_any_one_switch(method, switch):
    assert 500 < fit(X, 8, method=method, max_passes=600, **{switch: False}).passes <= 600


@pytest.mark.parametrize("move", ["split_merge", "crossover"])
def test_new_components_are_halves_of_a_particles_own_or_copies_of_anothers(move):
    other = {"split_merge": "crossover", "crossover": "split_merge"}[move]
    before, after, *_ = train(X, 8, method="hpso+", racing=False, max_passes=600, **{other: False})
    p_i, grown = before.particle_best, after.stages[0].particles
    copied = (grown.means[:, 8:, None, None] == p_i.means).all(axis=-1).any(axis=-1)  # particle, new, donor
    if move == "crossover":
        assert copied.any(axis=2).all() and not copied.diagonal(axis1=0, axis2=2).any()
    else:
        assert not copied.any()
        assert (2 * grown.weights[:, 8:, None] == p_i.weights[:, None]).any(axis=2).all()


@pytest.mark.parametrize(("wide_start", "components"), [(True, 16), (False, 8)])
@pytest.mark.parametrize(("subsample", "frames"), [(True, 512), (False, 1500)])
def test_the_first_steps_have_the_stated_size(wide_start, components, subsample, frames, monkeypatch):
    sizes = []

    def evaluate(models, frames, real=momentum.evaluate, **wanted):
        sizes.append((models.n_components, len(frames)))
        return real(models, frames, **wanted)

    monkeypatch.setattr(momentum, "evaluate", evaluate)
    next(train(X, 8, method="hpso+", wide_start=wide_start, subsample=subsample))
    assert (sizes[0], sizes[-1]) == ((components, frames), (8, 1500))


def test_racing_keeps_the_best_particles_and_without_it_all_stay():
    raced, whole = (
        list(train(X, 8, method="hpso+", max_passes=1810, racing=racing)) for racing in (True, False)
    )
    assert len({len(each.particles) for each in whole}) == 1
    assert len(raced[-1].particles) <= 4 < len(raced[0].particles)
    for before, after in pairwise(raced):
        best = np.sort(before.particle_best_fitness)[-len(after.particles) :]
        assert (np.sort(after.particle_best_fitness) >= best).all()


@pytest.mark.parametrize("racing", [True, False])
def test_a_cut_halves_the_restarts_only_in_a_race(racing):
    sizes = [len(each.particles) for each in train(X, 8, method="restarts", racing=racing, max_passes=500)]
    assert sizes[1] == ((sizes[0] + 1) // 2 if racing else sizes[0])


def test_momentum_adds_its_share_of_the_last_step_to_the_means():
    job = Problem(X, 8, RestartsSettings(), 0, None)
    _, second, third, _ = momentum.ascent(job.start, job.frames, job.floors, 4, 0.8)
    step = second.stepped.means - second.models.means
    np.testing.assert_allclose(third.models.means, second.stepped.means + 0.8 * step)


def test_with_every_switch_off_one_particle_is_plain_em():
    off = {name: False for method, name in SWITCHES if method == "hpso+"}
    run = fit(X, 8, method="hpso+", max_passes=5, population=1, **off)
    expected = fit(X, 8, method="em", tol=0, max_iter=4).model
    np.testing.assert_allclose(run.model.batch.values, expected.batch.values)


def test_momentum_reaches_further_in_the_same_passes():
    overlapping = reference.clusters(0, frames=3000, spread=1)
    slow, fast = (
        fit(overlapping, 6, method="restarts", seeding="random", max_passes=16, momentum=on)
        for on in (False, True)
    )
    assert fast.log_likelihood > slow.log_likelihood + 1e-3


def test_one_particle_escapes_an_optimum_that_traps_em():
    centres = np.array(list(product([0, 10, 20], repeat=2)), float)
    points = np.random.default_rng(0).normal(np.repeat(centres, 100, axis=0))
    trap = Mixture(np.full(9, 1 / 9), [*centres[:7], [20, 15], [0.5, 0.5]], np.ones((9, 2)))
    truth = Mixture(trap.weights, centres, trap.variances).score(points)
    assert fit(points, 9, method="em", init=trap, tol=0, max_iter=150).log_likelihood < truth - 0.1
    assert fit(points, 9, method="hpso+", init=trap, population=1, max_passes=150).log_likelihood > truth


def test_more_search_finds_better_optima():
    order = [("em", {"tol": 1e-6}), ("restarts", {"max_passes": 400}), ("hpso+", {"max_passes": 400})]
    data = [reference.clusters(seed, frames=1000, features=8, centres=40, spread=1.2) for seed in range(4)]
    means = [np.mean([fit(x, 16, method=m, **options).log_likelihood for x in data]) for m, options in order]
    assert all(worse + 0.01 < better for worse, better in pairwise(means))


def test_a_large_budget_buys_more_heats_of_restarts():
    snapshots = list(train(X[:200], 4, method="restarts", max_passes=12_000))
    sizes = [len(snapshot.particles) for snapshot in snapshots]
    assert max(sizes) <= 257
    assert sum(after > 100 + before for before, after in pairwise(sizes)) >= 2
    assert 11_900 < snapshots[-1].passes <= 12_000
