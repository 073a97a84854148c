"""A Gaussian mixture with diagonal covariances. Lesson 1 builds one by hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture import engine
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.checks import LARGEST, finite_frames, real_array
from hpso_core.settings import Spec

_SAMPLES = Spec(1, "Samples", "How many frames to draw.", int, low=1, high=100_000_000)


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """A Gaussian mixture, which the paper calls λ. It has M components on L features.

    Parameters
    ----------
    weights : array of shape (M,)
        C_i, the share of the frames that each component explains. They add up to 1.
    means : array of shape (M, L)
        μ_i, the centre of each component.
    variances : array of shape (M, L)
        Σ_i, the diagonal of each component's covariance matrix.

    Every method that takes `X` wants an array of shape (T, L), with a row for each of T frames.

    >>> round(Mixture([1.0], [[0.0]], [[1.0]]).score([[0.0]]), 4)
    -0.9189
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def __init__(self, weights: Any, means: Any, variances: Any) -> None:
        for name, given in (("weights", weights), ("means", means), ("variances", variances)):
            object.__setattr__(self, name, real_array(given, name).astype(float))
        shapes = self.weights.shape, self.means.shape, self.variances.shape
        if self.means.ndim != 2 or not self.means.size or shapes != (shapes[1][:1], shapes[1], shapes[1]):
            raise HPSOError(
                f"weights, means and variances need shapes (M,), (M, L) and (M, L), not {shapes}."
            )
        if not (self.weights.min() >= 0 and abs(self.weights.sum() - 1) < 1e-4):
            raise HPSOError("weights must be at least 0 and add up to 1. Divide them by their sum.")
        if not np.abs(self.means).max() <= LARGEST:
            raise HPSOError(f"means must be finite numbers within ±{LARGEST}.")
        if not 1e-250 <= self.variances.min() <= self.variances.max() <= 1e250:
            raise HPSOError("variances must be positive and finite, from 1e-250 to 1e250.")

    def __repr__(self) -> str:
        return f"<Mixture: {self.n_components} components on {self.n_features} features>"

    @classmethod
    def from_batch(cls, batch: Batch, index: int = 0) -> "Mixture":
        """The mixture at this `index` of a batch."""
        return cls(batch.weights[index], batch.means[index], batch.variances[index])

    @property
    def batch(self) -> Batch:
        """This model as a batch of one."""
        return Batch.of(self.weights[None], self.means[None], self.variances[None])

    @property
    def n_components(self) -> int:
        return self.means.shape[0]

    @property
    def n_features(self) -> int:
        return self.means.shape[1]

    @property
    def n_parameters(self) -> int:
        """The free parameters: one fewer than a particle's numbers, as the weights add up to 1."""
        return self.n_components * (2 * self.n_features + 1) - 1

    def component_densities(self, X: Any) -> np.ndarray:
        """Equation (2): the Gaussian density N(x_t; μ_i, Σ_i) of each component, with shape (T, M)."""
        x, densities = finite_frames(X, self.n_features), []
        for mean, variance in zip(self.means, self.variances, strict=True):
            exponent = np.sum((x - mean) ** 2 / variance, axis=1) + np.sum(np.log(2 * np.pi * variance))
            densities.append(np.exp(-exponent / 2))
        return np.column_stack(densities)

    def density(self, X: Any) -> np.ndarray:
        """Equation (1): p(x_t | λ) = Σ_i C_i N(x_t; μ_i, Σ_i), with shape (T,)."""
        return self.component_densities(X) @ self.weights

    def log_density(self, X: Any) -> np.ndarray:
        """The logarithm of `density`, from the engine. It is much faster, and finite for far frames too."""
        return engine.log_densities(self.batch, X)[0]

    def score(self, X: Any) -> float:
        """Equation (4): the mean log-likelihood of the frames `X`, in nats per frame."""
        return float(self.log_density(X).mean())

    def posteriors(self, X: Any) -> np.ndarray:
        """P(i | x_t, λ) = C_i N(x_t; μ_i, Σ_i) / p(x_t | λ), each component's share of a frame: (T, M)."""
        shares = engine.posteriors(self.batch, X).astype(float)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def sample(self, n: int, seed: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Draw `n` frames (n, L), and the component (n,) that each came from. A `seed` repeats the draw."""
        rng = np.random.default_rng(seed)
        chosen = rng.choice(self.n_components, _SAMPLES.check("n", n), p=self.weights / self.weights.sum())
        return rng.normal(self.means[chosen], np.sqrt(self.variances)[chosen]), chosen

    def aic(self, X: Any) -> float:
        """Akaike's information criterion. Lower is better."""
        return float(2 * self.n_parameters - 2 * self.log_density(X).sum())

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion. Lower is better."""
        scores = self.log_density(X)
        return float(self.n_parameters * np.log(len(scores)) - 2 * scores.sum())
