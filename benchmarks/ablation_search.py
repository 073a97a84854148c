"""What each ingredient of HPSO+ adds, beside HPSO and restarts, on any corpus.

    python benchmarks/ablation_search.py [TRAIN [TEST]] [--components 16] [--speakers N] [--seeds 1]

Gains are in nats per frame, and ± is half a 95% interval over speakers and seeds. The first table gives each
method's gain over converged EM. The second gives what HPSO+ loses without each ingredient. `tiny` is the
share of components that hold under five frames: a method that won by collapsing would show it there.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from hpso_core import fit
from hpso_core.experiments.statistics import paired_test
from hpso_core.speakers.enrolment import for_enrolment
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.loading import FeatureLoader
from hpso_core.speech.settings import FrontEnd
from hpso_core.training.beyond.settings import HPSOPlusSettings
from hpso_core.training.settings import PAPER_PASSES

SWITCHES = [name for name, spec in HPSOPlusSettings.specs().items() if spec.default is True]
BUDGETS = [PAPER_PASSES // 10, PAPER_PASSES]
METHODS: dict[str, dict[str, Any]] = {
    "converged em": {"method": "em", "tol": 1e-6, "max_iter": PAPER_PASSES},
    "em": {"method": "em"},
    "hpso": {"method": "hpso"},
    "plain restarts": {"method": "restarts", "momentum": False, "racing": False},
    "restarts": {"method": "restarts"},
    **{f"hpso+ {n}": {"method": "hpso+", "max_passes": n} for n in sorted([*BUDGETS, PAPER_PASSES // 3])},
}
LEFT_OUT = {name: [name] for name in SWITCHES} | {"both moves": ["split_merge", "crossover"], "any": SWITCHES}
ABLATIONS = {
    f"hpso+ {n} without {label}": METHODS[f"hpso+ {n}"] | dict.fromkeys(switches, False)
    for n in BUDGETS
    for label, switches in LEFT_OUT.items()
}


def measure(train: Corpus, test: Corpus, n_components: int, speakers: int | None, seeds: int) -> pd.DataFrame:
    extractor, rows = (
        FeatureLoader([for_enrolment(half) for half in (train, test)], FrontEnd()).extractor,
        [],
    )
    halves = train.by_speaker(), test.by_speaker()
    for speaker in tqdm(sorted(halves[0].keys() & halves[1].keys())[:speakers], disable=None):
        X, held_out = (
            np.vstack([extractor.extract(each).frames for each in half[speaker]]) for half in halves
        )
        for seed in range(seeds):
            for name, options in (METHODS | ABLATIONS).items():
                run = fit(X, n_components, seed=seed, guard_thin=False, **options)
                scores = run.model.score(X), run.model.score(held_out)
                tiny = np.mean(run.model.weights * len(X) < 5)
                rows.append((name, seed, speaker, *scores, tiny, run.passes, run.seconds))
    columns = ["name", "seed", "speaker", "training", "held-out", "tiny", "passes", "seconds"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:3])


def gains(runs: pd.DataFrame, baseline: pd.DataFrame) -> dict[str, str]:
    found = {}
    for column in ("training", "held-out"):
        gain, _ = paired_test((runs[column] - baseline[column]).unstack().to_numpy())
        found[column] = f"{gain.value:+.3f} ± {gain.high - gain.value:.3f}"
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", nargs="?", default="voices")
    parser.add_argument("test", nargs="?")
    parser.add_argument("--components", type=int, default=16)
    parser.add_argument("--speakers", type=int)
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()

    corpus = load_corpus(args.train)
    train, test = (corpus, load_corpus(args.test)) if args.test else corpus.split()
    table = measure(train, test, args.components, args.speakers, args.seeds)

    costs = table.groupby("name").agg({"tiny": "mean", "passes": "mean", "seconds": "median"})
    methods = {
        name: gains(table.loc[name], table.loc["converged em"])
        | {
            "tiny": f"{costs.tiny[name]:.1%}",
            "passes": f"{costs.passes[name]:.0f}",
            "seconds / hpso's": f"{costs.seconds[name] / costs.seconds['hpso']:.2f}",
        }
        for name in METHODS
    }
    losses = {name: gains(table.loc[name.split(" without")[0]], table.loc[name]) for name in ABLATIONS}
    for rows in (methods, losses):
        print(pd.DataFrame(rows).T.to_string(), end="\n\n")


if __name__ == "__main__":
    main()
