import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import kstest

from hpso_core import fit, train
from hpso_core.training.problem import Problem
from hpso_core.training.settings import HPSOSettings
from tests import reference


def plain_hpso(X, seed_model, rng, iterations, w, c1, c2, em_steps):
    """Figure 2 on flat particles. Yields the positions, their fitness and the swarm's best fitness."""
    M, L = seed_model.means.shape
    floor = seed_model.weights @ seed_model.variances / (30 * M)

    def pack(weights, means, variances):
        return np.concatenate([[weights[i], *means[i], *variances[i]] for i in range(M)])

    def unpack(particle):
        rows = particle.reshape(M, 2 * L + 1)
        return rows[:, 0], rows[:, 1 : L + 1], rows[:, L + 1 :]

    def repaired(weights, means, variances):
        weights = np.maximum(weights, 1e-4)
        return pack(weights / weights.sum(), means, np.maximum(variances, floor))

    low = np.tile([1e-4, *X.min(axis=0), *floor], M)
    high = np.tile([1, *X.max(axis=0), *np.ptp(X, axis=0) ** 2], M)
    first = pack(seed_model.weights, seed_model.means, seed_model.variances)
    deviations = np.sqrt(np.tile([0.2] + [0.2] * L + [0.3] * L, M))
    z = [first] + [first * rng.normal(1, deviations) for _ in range(9)]
    z = np.array([repaired(*unpack(np.clip(particle, low, high))) for particle in z])
    v, own, own_fitness = np.zeros_like(z), z.copy(), np.full(10, -np.inf)
    for _ in range(iterations + 1):
        fitness = np.array(
            [logsumexp(reference.joint(X, *unpack(particle)), axis=1).mean() for particle in z]
        )
        for i in range(10):
            if fitness[i] > own_fitness[i]:
                own[i], own_fitness[i] = z[i], fitness[i]
        yield z.copy(), fitness, own_fitness.max()
        r1, r2 = rng.random(z.shape), rng.random(z.shape)
        v = w * v + c1 * r1 * (own - z) + c2 * r2 * (own[own_fitness.argmax()] - z)
        v = np.clip(v, low - high, high - low)
        for i in range(10):
            z[i] = repaired(*unpack(np.clip(z[i] + v[i], low, high)))
            for _ in range(em_steps):
                z[i] = repaired(*reference.em_step(X, *unpack(z[i])))


@pytest.mark.parametrize(
    "options",
    [
        {"w": 0.1, "c1": 0.5, "c2": 0.5, "em_steps": 5},
        {"w": 0.9, "c1": 2.0, "c2": 3.0, "em_steps": 0},
        {"w": 0.7, "c1": 1.0, "c2": 1.5, "em_steps": 1},
    ],
)
def test_it_agrees_with_a_plain_loop_given_the_same_draws(options):
    X = reference.clusters(3, frames=400, centres=12, spread=1.5) + 2
    seed_model = fit(X, 5, method="em", max_iter=0, seed=4).model
    expected = plain_hpso(X, seed_model, np.random.default_rng(4).spawn(2)[1], 4, **options)
    for snapshot, (z, fitness, best) in zip(
        train(X, 5, seed=4, max_iter=4, **options), expected, strict=True
    ):
        np.testing.assert_allclose(snapshot.particles.values.reshape(10, -1), z, rtol=2e-3, atol=2e-3)
        np.testing.assert_allclose(snapshot.fitness, fitness, rtol=2e-5)
        assert snapshot.log_likelihood == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(("reading", "power"), [("variance", 0.5), ("deviation", 1)])
def test_perturbations_have_the_stated_distribution(reading, power):
    X = reference.clusters(0) + 50
    seed, perturbed, _ = next(train(X, 6, population=400, spread_is=reading)).stages
    np.testing.assert_array_equal(perturbed.particles.values[0], seed.particles.values[0])
    for part, spread in [("weights", 0.2), ("means", 0.2), ("variances", 0.3)]:
        factors = getattr(perturbed.particles, part)[1:] / getattr(seed.particles, part)
        assert kstest((factors.ravel() - 1) / spread**power, "norm").pvalue > 0.01


def test_the_defaults_are_table_1_and_cost_1810_passes():
    snapshots = list(train(reference.clusters(0), 4))
    assert (HPSOSettings().w, HPSOSettings().c1, HPSOSettings().c2) == (0.1, 0.5, 0.5)
    assert [snapshot.passes for snapshot in snapshots] == list(range(10, 1811, 60))
    assert [stage.name for stage in snapshots[1].stages] == ["move", "repair"] + ["em"] * 5
    assert snapshots[-1].diversity < snapshots[0].diversity
    assert [snapshot.stop_reason for snapshot in snapshots] == [None] * 30 + ["max_iter"]


def test_a_wild_swarm_stays_valid():
    X = reference.clusters(5, frames=200)
    floors = Problem(X, 4, HPSOSettings(), 0, None).floors
    for snapshot in train(X, 4, w=1.2, c1=4, c2=4, max_iter=200):
        particles = snapshot.particles
        assert np.isfinite(particles.values).all() and np.isfinite(snapshot.fitness).all()
        np.testing.assert_allclose(particles.weights.sum(axis=1), 1)
        assert (particles.variances >= floors.variance).all() and (particles.weights > 0).all()


def first_move(**options):
    """The first swarm, how far each number then moves, and the best particle. The box is very wide."""
    X = reference.clusters(0) + 5
    start, after = train(X, 4, max_iter=1, **{"population": 200, "margin": 10} | options)
    z, moved = start.particles, after.stages[0].particles
    return z.means, moved.means - z.means, start.best.means, np.ptp(X, axis=0) * 21


@pytest.mark.parametrize("draws", ["dimension", "particle"])
def test_the_pull_is_uniform_and_drawn_as_often_as_asked(draws):
    z, step, p_g, _ = first_move(draws=draws, c2=1)
    others = (z != p_g).all(axis=(1, 2))  # at first p_i is z, so only the swarm's best pulls
    r2 = (step[others] / (p_g - z[others])).reshape(others.sum(), -1)
    assert kstest(r2[:, 0], "uniform").pvalue > 0.01
    assert np.allclose(r2, r2[:, :1]) == (draws == "particle")
    if draws == "dimension":
        assert abs(np.corrcoef(r2[:, :2].T)[0, 1]) < 0.2


def test_first_velocities_are_uniform_within_their_share_of_the_speed_limit():
    _, step, _, width = first_move(first_velocity=0.1, max_velocity=0.5, w=1, c2=0)
    assert kstest((step / (0.05 * width)).ravel(), "uniform", (-1, 2)).pvalue > 0.01


def test_the_speed_limit_cuts_only_the_faster_moves():
    _, free, _, width = first_move()
    _, limited, _, _ = first_move(max_velocity=0.001)
    assert 0.1 < np.mean(np.abs(free) > width / 1000) < 0.9
    np.testing.assert_allclose(limited, free.clip(-width / 1000, width / 1000), atol=1e-12)


@pytest.mark.parametrize("margin", [0, 0.5])
def test_means_reach_the_edges_of_the_data_widened_by_the_margin(margin):
    X = reference.clusters(0) + 50
    means, extra = (
        next(train(X, 4, population=200, margin=margin)).particles.means,
        margin * np.ptp(X, axis=0),
    )
    np.testing.assert_allclose(means.min(axis=(0, 1)), X.min(axis=0) - extra)
    np.testing.assert_allclose(means.max(axis=(0, 1)), X.max(axis=0) + extra)


def test_a_random_start_has_equal_weights_and_its_means_on_different_frames():
    X = reference.clusters(0)
    start = next(train(X, 4, seeding="random")).stages[0].particles
    assert (X[:, None] == start.means[0]).all(axis=2).any(axis=1).sum() == 4
    np.testing.assert_allclose(start.weights, 0.25)
