"""The swarm's variants and the published rivals, each against a plain reading of its equations."""

from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from hpso_core import Batch, HPSOSettings, Swarm, fit, preset, train
from hpso_core.mixture import engine
from hpso_core.training.beyond.variants import informants, matching, scheduled
from hpso_core.training.hpso import paper_move
from hpso_core.training.rivals.annealing import tempered
from tests import reference

X = reference.clusters(0, 500, 3)


@pytest.mark.parametrize(
    ("options", "w", "c1", "c2", "reach"),
    [
        ({}, 0.1, 0.5, 0.5, range(9)),
        ({"w": 0.9, "w_end": 0.5, "c1_end": 2.5, "c2_end": 0}, 0.8, 1, 0.375, range(9)),
        ({"constriction": True}, 0.72984, 1.49618, 1.49618, range(9)),  # Clerc and Kennedy's values
        ({"constriction": True, "c1": 4, "c2": 1}, 0.38197, 1.52786, 0.38197, range(9)),
        ({"topology": "ring"}, 0.1, 0.5, 0.5, (-1, 0, 1)),
        ({"topology": "von-neumann"}, 0.1, 0.5, 0.5, (-3, -1, 0, 1, 3)),
    ],
)
def test_a_move_follows_its_equation(options, w, c1, c2, reach):
    rng = np.random.default_rng(0)
    (z, p_i, v), fitness, wide = rng.normal(size=(3, 9, 5)), rng.normal(size=9), np.full(5, 99.0)
    moved = paper_move(
        Swarm(z, p_i, fitness, fitness, -wide, wide, 0.25, 1, v),
        np.random.default_rng(1),
        HPSOSettings(**options),
    )
    r1, r2 = np.random.default_rng(1).random((2, 9, 5))
    p_g = p_i[[max(((i + step) % 9 for step in reach), key=fitness.__getitem__) for i in range(9)]]
    np.testing.assert_allclose(moved, z + w * v + c1 * r1 * (p_i - z) + c2 * r2 * (p_g - z), atol=1e-4)


def test_a_schedule_runs_from_its_first_value_to_its_last():
    assert [scheduled(HPSOSettings(w=0.9, w_end=0.4), at).w for at in (0, 1)] == [0.9, 0.4]


@pytest.mark.parametrize("topology", ["ring", "von-neumann"])
@pytest.mark.parametrize("population", [1, 2, 3])
def test_a_tiny_swarm_is_all_neighbours(topology, population):
    assert set(informants(np.arange(population), topology)) == {population - 1}


def test_matching_finds_the_closest_of_all_orders():
    rng = np.random.default_rng(0)
    models = Batch.of(
        np.full((6, 5), 0.2), 100 + rng.normal(size=(6, 5, 2)) * [1, 50], np.tile([1, 2500], (6, 5, 1))
    )
    for own, matched in zip(models.means, models.means[matching(models, models[0])], strict=True):
        best = min(permutations(own), key=lambda order: np.sum(((order - models.means[0]) / [1, 50]) ** 2))
        np.testing.assert_array_equal(matched, best)


def test_without_a_pull_matching_only_reorders_components():
    still = {"w": 0, "c1": 0, "c2": 0, "max_iter": 3}
    plain, matched = (list(train(X, 5, match_components=each, **still))[-1] for each in (False, True))
    np.testing.assert_allclose(matched.fitness, plain.fitness, atol=1e-4)
    assert not np.allclose(matched.particles.values, plain.particles.values)


@pytest.mark.parametrize("kind", ["diag", "full"])
def test_tempered_posteriors_are_the_powers_of_the_joint_densities(kind):
    model = fit(X, 4, method="em", covariance_type=kind).model
    parts = zip(model.weights, model.means, model.covariances, strict=True)
    joint = np.array(
        [np.log(weight) + multivariate_normal(mean, cov).logpdf(X) for weight, mean, cov in parts]
    )
    found = engine.posteriors(tempered(model.batch, np.array([[0.3]])), X)
    np.testing.assert_allclose(found, softmax(0.3 * joint.T, axis=1), atol=1e-4)


@pytest.mark.parametrize("method", ["ga-em", "de", "random-swap", "annealing"])
def test_each_rival_leaves_the_optimum_that_traps_em(method):
    points = preset("crowded")

    def ends(name):
        return np.array(
            [fit(points.X, points.n_components, method=name, seed=seed).log_likelihood for seed in range(3)]
        )

    assert (ends(method) - ends("em-converged")).mean() > 0.02
