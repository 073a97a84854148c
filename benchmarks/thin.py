"""Held-out likelihood where data are thin, beside ten starts of scikit-learn: `python -m benchmarks.thin`."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.mixture import GaussianMixture

from hpso_core import HPSOMixture, voice_frames, voices


def rivals(n_components: int, **same: object) -> dict[str, GaussianMixture]:
    return {
        "n_init=10": GaussianMixture(n_components, n_init=10, **same),
        "HPSOMixture": HPSOMixture(n_components, **same),
        "without the guard": HPSOMixture(n_components, options={"guard_thin": False}, **same),
    }


def main() -> None:
    for kind in ("diag", "full"):
        scores = []
        for seed in range(200, 220):
            X = np.random.default_rng(seed).permutation(load_iris().data)
            models = rivals(8, covariance_type=kind, random_state=seed)
            scores.append({name: model.fit(X[:100]).score(X[100:]) for name, model in models.items()})
        print(f"Iris, M=8, {kind}:", pd.DataFrame(scores).mean().round(2).to_dict())
    train, held_out = (np.vstack(part) for part in zip(*map(voice_frames, voices().speakers), strict=True))
    X = train[np.random.default_rng(0).permutation(len(train))[: 11 * 1024]].astype(float)
    for name, model in rivals(1024, covariance_type="diag", random_state=0).items():
        spikes = np.mean(model.fit(X).weights_ * len(X) < 2)
        print(f"Speech, M=1,024, {name}: {model.score(held_out):.2f}, and {spikes:.1%} under two frames")


if __name__ == "__main__":
    main()
