"""GA-EM (Pernkopf and Bouchaffra 2005): a genetic algorithm whose children take a few EM steps."""

from collections.abc import Iterator

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.training.beyond.momentum import FINAL_PASSES, climb, finish
from hpso_core.training.beyond.settings import GeneticSettings
from hpso_core.training.beyond.variants import matching
from hpso_core.training.problem import Problem
from hpso_core.training.rivals.swap import swapped

TWINS = 1e-3  # nats per frame: two models as close as this are taken for the same optimum


def child(problem: Problem, mother: Batch, father: Batch) -> Batch:
    """Single-point crossover. Components are paired and ordered by distance, so the cut is in space."""
    M, rng = mother.n_components, problem.rng
    gaps = mother.means[0] - mother.means[0, rng.integers(M)]
    from_father = np.argsort((gaps**2 / problem.reference).sum(axis=1))[: rng.integers(1, max(M, 2))]
    values = mother.values.copy()
    values[:, from_father] = father.values[matching(father, mother)][:, from_father]
    return mother.like(values)


def survivors(fitness: np.ndarray, count: int) -> np.ndarray:
    """The fittest, best first. Twins come last, so that one optimum does not fill the population."""
    order = np.argsort(-fitness)
    is_twin = np.diff(fitness[order], prepend=np.inf) > -TWINS
    return order[np.argsort(is_twin, kind="stable")][:count]


def ga_em(problem: Problem, settings: GeneticSettings) -> Iterator[tuple[Batch, np.ndarray]]:
    rng, passes = problem.rng, settings.em_steps + 1
    models, fitness = problem.start, problem.evaluate(problem.start).fitness
    yield models, fitness
    new = Batch.join([problem.start, problem.random_models(settings.population - 1)])
    while affordable := int(max(0, problem.passes_left - FINAL_PASSES) // passes):
        reached = climb(problem, new[:affordable], passes, settings.inertia)
        models, fitness = Batch.join([models, reached.models]), np.r_[fitness, reached.fitness]
        kept = survivors(fitness, settings.population)
        models, fitness = models[kept], fitness[kept]
        yield models, fitness
        couples = (rng.choice(len(models), 2, replace=False) for _ in range(settings.children))
        new = Batch.join([child(problem, models[mother], models[father]) for mother, father in couples])
        mutated = rng.random(len(new)) < settings.mutation
        new.values[mutated] = swapped(problem, new).values[mutated]
        new = problem.repair(new)
    yield from finish(problem, models[0], settings.inertia)
