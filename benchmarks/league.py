"""The league of optimisers: `python -m benchmarks.league [CORPUS...] [--speakers 20] [--seeds 3]`.

Each problem is one speaker at M=16, or one of scikit-learn's small tables at M=8. Its target lies three
quarters of the way from converged EM's mean to the best that any run reached. Every budget gets runs of its
own, since a search plans for its budget. The gain is over converged EM, and ± is half a 95% interval.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from sklearn import datasets

from hpso_core import Method, fit, load_corpus
from hpso_core.experiments.fairness import fair_options
from hpso_core.experiments.settings import label_of
from hpso_core.experiments.statistics import paired_test
from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.enrolment import for_enrolment
from hpso_core.speakers.settings import SPEAKER_FRONT_END
from hpso_core.speech.corpus.loading import FeatureLoader

ENTRANTS = [
    *("hpso+", "random-swap", "ga-em", "restarts", "de", "annealing", "plain-restarts", "hpso"),
    Method("hpso", name="HPSO, ring", topology="ring"),
    Method("hpso", name="HPSO, matched", match_components=True),
    Method("hpso", name="HPSO, w from 0.9 to 0.4", w=0.9, w_end=0.4),
    Method("hpso", name="HPSO, constriction", constriction=True),
]
BUDGETS, SHARE = (190, 610, 1810), 0.75
TABLES = datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_diabetes


def speakers_frames(corpus: str, count: int) -> list[np.ndarray]:
    part = for_enrolment(load_corpus(corpus).for_training())
    list(FeatureLoader([part], SPEAKER_FRONT_END).load())
    return [each.frames for each in part.speakers.values()][:count]


def league(problems: list[np.ndarray], n_components: int, seeds: int, guard_thin: bool) -> pd.DataFrame:
    def ends(options: dict) -> np.ndarray:
        """Shape (seeds, problems)."""
        jobs = list(product(range(seeds), problems))
        runs = thread_map(lambda job: fit(job[1], n_components, seed=job[0], **options), jobs)
        return np.reshape([run.log_likelihood for run in runs], (seeds, -1))

    base = ends({"method": "em-converged", "guard_thin": guard_thin})
    found = {
        (name, budget): ends(options)
        for budget in BUDGETS
        for name, options in fair_options(ENTRANTS, {"max_passes": budget, "guard_thin": guard_thin}).items()
    }
    target = (1 - SHARE) * base.mean(axis=0) + SHARE * np.max(list(found.values()), axis=(0, 1))
    rows = {}
    for name in dict.fromkeys(name for name, _ in found):
        gain, _ = paired_test(found[name, BUDGETS[-1]] - base)
        rows[label_of(name)] = {
            budget: f"{np.mean(found[name, budget] >= target):.0%}" for budget in BUDGETS
        } | {"gain": f"{gain.value:+.3f} ± {gain.high - gain.value:.3f}"}
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["voices"], metavar="CORPUS")
    parser.add_argument("--speakers", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    for corpus in args.corpora:
        print(corpus, league(speakers_frames(corpus, args.speakers), 16, args.seeds, False), sep="\n")
    # Small tables have repeated values, so without the guard this would be a contest for spikes.
    print("Tables", league([load().data for load in TABLES], 8, 10, True), sep="\n")
