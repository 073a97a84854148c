"""A Gaussian mixture. Lesson 1 builds one by hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture import engine
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.checks import LARGEST, check_covariances, finite_frames, real_array
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.settings import CORRELATED, COVARIANCE_TYPE, Spec

_SAMPLES = Spec(1, "Samples", "How many frames to draw.", int, low=1, high=100_000_000)


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """A Gaussian mixture, which the paper calls λ. It has M components on L features.

    The attribute `covariances` has scikit-learn's shape, and `variances` always has the diagonals.

    Every method that takes `X` wants an array of shape (T, L), with a row for each of T frames.

    Parameters
    ----------
    weights : array of shape (M,)
        C_i, the share of the frames that each component explains. They add up to 1.
    means : array of shape (M, L)
        μ_i, the centre of each component.
    variances : array of shape (M, L)
        Σ_i, the diagonal of each component's covariance matrix. For another `covariance_type`, give the
        covariances as scikit-learn does: (M, L, L) for "full", (L, L) for "tied" and (M,) for "spherical".
    covariance_type : "diag", "full", "tied" or "spherical"

    Examples
    --------
    >>> round(Mixture([1.0], [[0.0]], [[1.0]]).score([[0.0]]), 4)
    -0.9189
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    covariances: np.ndarray
    covariance_type: str
    _moments: np.ndarray  # as in a `Batch`

    def __init__(self, weights: Any, means: Any, variances: Any, covariance_type: str = "diag") -> None:
        kind = COVARIANCES[COVARIANCE_TYPE.check("covariance_type", covariance_type)]
        given = {"weights": weights, "means": means, "variances": variances}
        weights, means, covariances = (real_array(each, name).astype(float) for name, each in given.items())
        shapes = weights.shape, means.shape, covariances.shape
        if means.ndim != 2 or not means.size or shapes[::2] != (means.shape[:1], kind.shape(*means.shape)):
            wanted = str(kind.shape(1, 2)).replace("1", "M").replace("2", "L")
            raise HPSOError(
                f"weights, means and variances need shapes (M,), (M, L) and {wanted}, not {shapes}."
            )
        moments = kind.pack(covariances, *means.shape)
        vars(self).update(weights=weights, means=means, covariances=covariances, _moments=moments)
        vars(self).update(variances=moments[:, : means.shape[1]], covariance_type=covariance_type)
        if not (self.weights.min() >= 0 and abs(self.weights.sum() - 1) < 1e-4):
            raise HPSOError("weights must be at least 0 and add up to 1. Divide them by their sum.")
        if not np.abs(self.means).max() <= LARGEST:
            raise HPSOError(f"means must be finite numbers within ±{LARGEST}.")
        if not 1e-250 <= self.variances.min() <= self.variances.max() <= 1e250:
            raise HPSOError("variances must be positive and finite, from 1e-250 to 1e250.")
        if covariance_type in CORRELATED:
            check_covariances(covariances)

    def __repr__(self) -> str:
        kind = f", with {self.covariance_type} covariances" * (self.covariance_type != "diag")
        return f"<Mixture: {self.n_components} components on {self.n_features} features{kind}>"

    @classmethod
    def from_batch(cls, batch: Batch, index: int = 0) -> Mixture:
        """The mixture at this `index` of a batch."""
        covariances = COVARIANCES[batch.covariance_type].unpack(batch.moments[index])
        return cls(batch.weights[index], batch.means[index], covariances, batch.covariance_type)

    @property
    def batch(self) -> Batch:
        """This model as a batch of one."""
        return Batch.of(self.weights[None], self.means[None], self._moments[None], self.covariance_type)

    @property
    def n_components(self) -> int:
        return self.means.shape[0]

    @property
    def n_features(self) -> int:
        return self.means.shape[1]

    @property
    def n_parameters(self) -> int:
        """The free parameters. One weight is not free, as they add up to 1."""
        M, L = self.means.shape
        return M - 1 + M * L + COVARIANCES[self.covariance_type].n_parameters(M, L)

    def component_densities(self, X: Any) -> np.ndarray:
        """Equation (2): the Gaussian density N(x_t; μ_i, Σ_i) of each component, with shape (T, M)."""
        x, densities = finite_frames(X, self.n_features), []
        for mean, moments in zip(self.means, self._moments, strict=True):
            root = np.linalg.cholesky(COVARIANCES[self.covariance_type].matrices(moments))  # of Σ_i
            distances = np.sum(np.linalg.solve(root, (x - mean).T) ** 2, axis=0)
            densities.append(np.exp(-distances / 2 - np.sum(np.log(np.sqrt(2 * np.pi) * np.diag(root)))))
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
        x, kind = rng.standard_normal((n, self.n_features)), COVARIANCES[self.covariance_type]
        for i, (mean, moments) in enumerate(zip(self.means, self._moments, strict=True)):
            x[chosen == i] = mean + kind.draw(moments, x[chosen == i])
        return x, chosen

    def aic(self, X: Any) -> float:
        """Akaike's information criterion. Lower is better."""
        return float(2 * self.n_parameters - 2 * self.log_density(X).sum())

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion. Lower is better."""
        scores = self.log_density(X)
        return float(self.n_parameters * np.log(len(scores)) - 2 * scores.sum())
