import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

from hpso_core import fit
from hpso_core.experiments.landscape import CLUSTERS, FLOOR, LIMIT, density, height, landscape, points
from hpso_core.experiments.trajectories import swarm_trajectories, swarm_trajectory


def best_by_scipy(means):
    def loss(z):
        return -np.log(norm.pdf(points(), means, np.sqrt(z[1:])) @ [z[0], 1 - z[0]] + 1e-300).mean()

    bounds = [(1e-4, 1 - 1e-4), *[(FLOOR["variance_floor"], 100)] * 2]
    return -min(minimize(loss, [0.5, *v], bounds=bounds).fun for v in ((0.3, 9), (9, 0.3), (3, 3)))


def test_heights_agree_with_a_general_optimiser():
    ground = landscape()
    for row, column in np.random.default_rng(0).integers(len(ground.means), size=(8, 2)):
        wanted = best_by_scipy(ground.means[[column, row]])
        assert ground.heights[row, column] == pytest.approx(wanted, abs=0.02)


def test_em_ends_on_the_surface_and_mostly_on_the_lower_peak():
    runs = [fit(points(), 2, method="em-converged", seed=seed, **FLOOR) for seed in range(100, 140)]
    ends = np.array([run.log_likelihood for run in runs])
    np.testing.assert_allclose(height([run.model.means[:, 0] for run in runs]), ends, atol=2e-3)
    assert np.mean(ends < landscape().heights.max() - 0.1) > 0.6


def test_density_is_the_weighted_sum_of_gaussians():
    x = np.linspace(-6, 6, 50)
    parts = norm.pdf(x[:, None], CLUSTERS.means[:, 0], np.sqrt(CLUSTERS.variances[:, 0]))
    np.testing.assert_allclose(density(CLUSTERS.batch, x)[0], parts @ CLUSTERS.weights, rtol=1e-4)


def test_each_swarm_remembers_the_best_place_that_it_visited_itself():
    for trajectory in swarm_trajectories(3, seed=1, w=1.1, c1=2, c2=2, population=4, max_iter=8):
        heights = height(trajectory.positions).reshape(9, 4)
        np.testing.assert_allclose(trajectory.record, np.maximum.accumulate(heights.max(axis=1)), rtol=1e-5)
        np.testing.assert_allclose(height(trajectory.best), trajectory.record, rtol=1e-5)
        assert np.abs(trajectory.positions).max() <= LIMIT


def test_each_particle_has_its_own_draw():
    settings = {"draws": "particle", "w": 0, "c1": 0, "c2": 0.1, "max_iter": 1}
    for swarm in swarm_trajectories(2, **settings):
        before, after = swarm.positions
        pulled = (before != swarm.best[0]).all(axis=1)
        shares = (after - before)[pulled] / (swarm.best[0] - before)[pulled]
        np.testing.assert_allclose(shares[:, 0], shares[:, 1])
        assert len(np.unique(shares[:, 0].round(9))) == pulled.sum()


@pytest.mark.parametrize(
    ("function", "summit"),
    [
        ("rastrigin", (0, 0)),
        ("rosenbrock", (1, 1)),
        ("ackley", (0, 0)),
        (lambda x, y: -abs(x - 2) - y**2, (2, 0)),
    ],
)
def test_a_swarm_finds_the_known_summit_of_any_function(function, summit):
    found = swarm_trajectory(
        0, function, constriction=True, topology="von-neumann", population=30, max_iter=300
    )
    np.testing.assert_allclose([*found.best[-1], found.record[-1]], [*summit, 0], atol=0.02)
