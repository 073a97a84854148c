"""Points in two dimensions, where a mixture can be seen whole: designed clusters, speech, or a table."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.mixture.checks import frame_array
from hpso_core.mixture.model import Mixture
lazy from hpso_core.experiments.race import voice_frames

POINTS = 600
MOST_ROWS = 5000  # more would hide the ellipses and slow the controls
AXIS_LABELS = ("Feature 1", "Feature 2")
PRESETS = {
    "nested": "Nested clusters",
    "unbalanced": "Unbalanced clusters",
    "crowded": "Crowded clusters",
    "separate": "Separate clusters",
    "tilted": "Tilted clusters",
    "speech": "Real speech",
}
WHOLE_VOICE = {"voice": "Real speech, all 24 features"}  # for figures that need not show the points
# Each cluster's share, centre and deviations. The first three are designed to trap EM, so they illustrate
# and prove nothing. On the last, EM finds the best model and nothing can improve on it.
_CLUSTERS = {
    "nested": [
        (5, 0, 0, 1.9, 1.9),
        (1, -1.25, 0.75, 0.2, 0.2),
        (1, 1.25, -0.75, 0.2, 0.2),
        (1, 1.25, 1.25, 0.2, 0.2),
    ],
    "unbalanced": [(12, -1, 0, 1, 1.2), (1, 1, 1.3, 0.2, 0.2), (1, 1, -1.3, 0.2, 0.2), (1, 2, 0, 0.2, 0.2)],
    "crowded": [
        *((1, -2, y, 1.2, 0.2) for y in (2, 1, 0)),
        *((1, x, 1, 0.2, 1.3) for x in (1.5, 2.5)),
        *((1, x, -2, 0.5, 0.5) for x in (-2, 0)),
        (1, 2, -2.6, 0.9, 0.25),
    ],
    "separate": [(1, -3, -2, 0.55, 0.55), (1, 0, 2.5, 0.7, 0.45), (1, 3, -1.5, 0.45, 0.7)],
}
# Each streak's centre, its deviations along and across, and its angle. No diagonal ellipse fits one.
_STREAKS = [(-1.5, 0, 2, 0.2, 45), (0, 0, 2, 0.2, 45), (1.5, 0, 2, 0.2, 45), (0, 0, 2, 0.2, -35)]


@dataclass(frozen=True, eq=False)
class Preset:
    """Points `X` (T, L), the components that suit them, and the mixture that drew them, if one did."""

    X: np.ndarray
    n_components: int
    axis_labels: tuple[str, str] = AXIS_LABELS
    truth: Mixture | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of `fit` that suit these points."""
        tilted = self.truth and self.truth.covariance_type != "diag"
        return {"n_components": self.n_components} | ({"covariance_type": "full"} if tilted else {})


def _streaks() -> Mixture:
    x, y, along, across, degrees = np.transpose(_STREAKS)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    axes = np.array([[along * cos, -across * sin], [along * sin, across * cos]]).transpose(2, 0, 1)
    return Mixture(np.full(len(x), 1 / len(x)), np.c_[x, y], axes @ axes.swapaxes(1, 2), "full")


@cache
def preset(name: str) -> Preset:
    """Points to try a trainer on: their `X`, and the `n_components` that suit them. They never change.

    `name` is "nested", "unbalanced", "crowded", "separate" or "tilted" for clusters in two dimensions,
    "speech" for two features of a real voice, or "voice" for all 24.

    >>> preset("nested").X.shape
    (600, 2)
    """
    if name not in (names := PRESETS | WHOLE_VOICE):
        raise HPSOError(f"There is no preset {name!r}. Choose from: {', '.join(names)}.")
    if name == "tilted":
        made = Preset((truth := _streaks()).sample(POINTS, seed=0)[0], len(_STREAKS), truth=truth)
    elif name not in _CLUSTERS:
        frames = voice_frames("French")[0]
        made = Preset(
            frames[::3, :2].astype(float) if name == "speech" else frames, 8, ("Cepstrum 1", "Cepstrum 2")
        )
    else:
        rows = np.array(_CLUSTERS[name], float)
        truth = Mixture(rows[:, 0] / rows[:, 0].sum(), rows[:, 1:3], rows[:, 3:] ** 2)
        made = Preset(truth.sample(POINTS, seed=0)[0], len(rows), truth=truth)
    made.X.flags.writeable = False
    return made


def sample_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table or, if it has over `MOST_ROWS` rows, a random sample that is the same every time."""
    return table.iloc[np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS])]


def start_at(X: Any, means: Any) -> Mixture:
    """A start for `fit(init=...)` with exactly these means (M, L) and equal weights.

    Each component just spans the points nearest to it, so one placed on a tight cluster starts tight.
    """
    means = frame_array(means).astype(float)
    x = frame_array(X, means.shape[1]).astype(float)
    unit = np.where(np.ptp(x, axis=0) > 0, x.var(axis=0), 1)
    count = max(2, len(x) // (3 * len(means)))
    reach = [np.sort((np.square(x - mean) / unit).mean(axis=1))[:count].mean() for mean in means]
    return Mixture(np.full(len(means), 1 / len(means)), means, np.outer(np.maximum(reach, 1e-6), unit))
