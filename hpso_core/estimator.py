"""The scikit-learn face: `GaussianMixture(covariance_type="diag")`, trained by a swarm."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from hpso_core.errors import HPSOError
from hpso_core.mixture.engine import Frames, evaluate
from hpso_core.mixture.model import Mixture
from hpso_core.training.run import fit
from hpso_core.training.settings import SEED, EMSettings
from hpso_core.training.steps import Floors, maximise

POSTERIORS_AT_ONCE = 4_000_000


class HPSOMixture(DensityMixin, BaseEstimator):
    """A Gaussian mixture with diagonal covariances, for pipelines and model selection.

    Parameters
    ----------
    n_components : int
    method : {"hpso+", "hpso", "restarts", "em"}
    max_passes : float or None
        The budget, in evaluations of one model on all of `X`. None takes the method's default.
    variance_floor : float or None
        The least variance, as a share of the variance within K-means clusters. None is 1 / (30 n_components).
        It does the job of `reg_covar`.
    init : Mixture or None
        A start to use in place of K-means.
    options : dict or None
        Any other settings of the method, such as ``{"population": 20}``.
    random_state : int, RandomState or None
        A whole number gives the same model as that `seed` in `hpso_core.fit`.

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_, n_features_in_, feature_names_in_
        As in `GaussianMixture`.
    converged_ : bool
        Whether one more EM step would gain less than 0.001 nats per sample.
    n_iter_ : int
        The method's iterations, counting the evaluation of its start.
    lower_bound_, lower_bounds_
        The best mean log-likelihood at the end, and after each iteration.
    run_ : Run
        The model as a `Mixture`, with the passes, seconds and history of its training.

    Examples
    --------
    >>> HPSOMixture(2, random_state=0).fit([[0.0], [0.2], [5.0], [5.2]]).weights_.round(3)
    array([0.5, 0.5])
    """

    covariance_type = "diag"

    def __init__(
        self,
        n_components: int = 1,
        *,
        method: str = "hpso+",
        max_passes: float | None = None,
        variance_floor: float | None = None,
        init: Mixture | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.max_passes = max_passes
        self.variance_floor = variance_floor
        self.init = init
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features). `y` is ignored."""
        X = self._checked(X, ensure_min_samples=2)
        run = fit(
            X, self.n_components, method=self.method, seed=self._seed(), init=self.init, **self._options()
        )
        self.run_ = run
        self.weights_, self.means_ = run.model.weights.copy(), run.model.means.copy()
        self.covariances_ = run.model.variances.copy()
        self.precisions_ = 1 / self.covariances_
        self.precisions_cholesky_ = np.sqrt(self.precisions_)
        self.lower_bound_, self.lower_bounds_ = run.log_likelihood, np.array(run.history.log_likelihood)
        self.n_iter_ = len(self.lower_bounds_)
        self.converged_ = _next_gain(run.model, X) < EMSettings.tol
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Train on `X`, and return each sample's likeliest component."""
        return self.fit(X).predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """Each sample's likeliest component."""
        model, X = self._model(), self._checked(X, reset=False)
        batches = gen_batches(len(X), POSTERIORS_AT_ONCE // model.n_components)
        return np.concatenate([model.posteriors(X[rows]).argmax(axis=1) for rows in batches])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each component's posterior probability, with shape (n_samples, n_components)."""
        return self._model().posteriors(self._checked(X, reset=False))

    def score_samples(self, X: Any) -> np.ndarray:
        """Each sample's log-likelihood."""
        return self._model().log_density(self._checked(X, reset=False))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood. Higher is better."""
        return float(self.score_samples(X).mean())

    def aic(self, X: Any) -> float:
        """Akaike's information criterion. Lower is better."""
        return self._model().aic(self._checked(X, reset=False))

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion. Lower is better."""
        return self._model().bic(self._checked(X, reset=False))

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Draw samples, and the component of each. As in `GaussianMixture`, they come by component."""
        X, components = self._model().sample(n_samples, self._seed())
        order = components.argsort(kind="stable")
        return X[order], components[order]

    def _model(self) -> Mixture:
        """Built from the attributes, since users of `GaussianMixture` adapt a model by assigning to them."""
        check_is_fitted(self, "weights_")
        return Mixture(self.weights_, self.means_, self.covariances_)

    def _checked(self, X: Any, **rules: Any) -> np.ndarray:
        if issparse(X) or np.ma.is_masked(X):
            raise HPSOError(
                "X is sparse or has masked values. Pass a dense array with a number in every cell."
            )
        try:
            return validate_data(self, X, dtype=[np.float64, np.float32], **rules)
        except ValueError as error:
            raise HPSOError(str(error)) from error

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31 - 1))
        return SEED.check("random_state", self.random_state)

    def _options(self) -> dict[str, Any]:
        options = {} if self.options is None else self.options
        if not isinstance(options, Mapping):
            raise HPSOError(f"options is {options!r}, but it must be a dict such as {{'population': 20}}.")
        if repeated := options.keys() & {"seed", "X", *self.get_params()}:
            raise HPSOError(f"options holds {min(repeated)!r}. Use the estimator's own parameter for that.")
        own = {"max_passes": self.max_passes, "variance_floor": self.variance_floor}
        return {name: value for name, value in own.items() if value is not None} | dict(options)


def _next_gain(model: Mixture, X: np.ndarray) -> float:
    """What one more EM step would add, if no weight or variance fell below the model's least."""
    frames, floors = Frames.of(X), Floors(model.weights.min(), model.variances.min(axis=0))
    found = evaluate(model.batch, frames, statistics=True)
    return float(
        evaluate(maximise(model.batch, found.statistics, floors), frames).fitness[0] - found.fitness[0]
    )
