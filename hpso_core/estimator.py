"""The scikit-learn face: a `GaussianMixture` that is trained by a swarm."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from hpso_core.errors import HPSOError
from hpso_core.mixture.checks import frame_weights
from hpso_core.mixture.model import Mixture
from hpso_core.settings import CORRELATED
from hpso_core.training.methods import Method, method_of
from hpso_core.training.run import Run, fit
from hpso_core.training.settings import SEED, TrainerSettings

POSTERIORS_AT_ONCE = 4_000_000
START_ROWS = 10_000  # scikit-learn's starts hold rows × components, so a sample stands in for more
OWN = ("method", "max_passes", "variance_floor", "init", "options")
GIVEN_START = ("weights_init", "means_init", "precisions_init")
NOT_CONVERGED = (
    "Best performing initialization did not converge. Try different init parameters, or increase max_iter, "
    "tol, or check for degenerate data."
)  # scikit-learn's words, since programs filter warnings by them


class HPSOMixture(GaussianMixture):
    """A `GaussianMixture` that searches for a better optimum. It takes all of that class's keywords.

    Parameters
    ----------
    n_components : int or "bic"
        "bic" chooses the number by Bayes' information criterion.
    covariance_type : {"diag", "full", "tied", "spherical"}
        The default is the paper's "diag", where `GaussianMixture` has "full".
    method : str or Method
        Any method of `fit`, such as "hpso", "restarts" or "em".
    max_passes : float or None
        The budget, in evaluations of one model on all of `X`. With None, HPSO+ stops when more work has
        stopped paying, and the others take their defaults.
    variance_floor : float or None
        The least variance, as a share of the variance within K-means clusters. None chooses it from the data.
    reg_covar : float or None
        Added to every variance. None adds nothing, since the floors do that job in any units. With a number
        and method="em", there are no other floors, so the steps are scikit-learn's.
    tol, max_iter, n_init
        With method="em", as in `GaussianMixture`. A search has its own starts and stops by `max_passes`, so
        it ignores `n_init` and any `max_iter` above 0, and `tol` only decides `converged_`.
    init_params, weights_init, means_init, precisions_init, warm_start
        As in `GaussianMixture`. They give the first of a search's starts.
    init : Mixture or None
        A whole start, in place of those.
    options : dict or None
        Any other settings of the method, such as ``{"population": 20}``. They have the last word.
    random_state : int, RandomState or None
        A whole number gives the same model as that `seed` in `hpso_core.fit`.
    verbose, verbose_interval
        As in `GaussianMixture`, but each start is reported once it has ended.

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_, n_features_in_, feature_names_in_
        As in `GaussianMixture`, and always in float64.
    n_components_ : int
    converged_ : bool
        Whether EM's steps have come to gain less than `tol`.
    n_iter_ : int
        The method's iterations, counting the evaluation of its start. EM's is at most `max_iter`.
    lower_bound_, lower_bounds_
        The best mean log-likelihood at the end, and after each iteration.
    run_ : Run
        The model as a `Mixture`, with the passes, seconds and history of its training.

    Examples
    --------
    >>> HPSOMixture(2, random_state=0).fit([[0.0], [0.2], [5.0], [5.2]]).weights_.round(3)
    array([0.5, 0.5])
    """

    # These are checked where they are used, in the package's own words.
    _parameter_constraints: ClassVar[dict[str, Any]] = GaussianMixture._parameter_constraints | dict.fromkeys(
        (*OWN, "n_components", "reg_covar", "random_state"), "no_validation"
    )

    def __init__(
        self,
        n_components: int | str = 1,
        *,
        covariance_type: str = "diag",
        method: str | Method = "hpso+",
        max_passes: float | None = None,
        variance_floor: float | None = None,
        reg_covar: float | None = None,
        tol: float = 1e-3,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        init: Mixture | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        super().__init__(
            n_components,
            covariance_type=covariance_type,
            tol=tol,
            reg_covar=reg_covar,
            max_iter=max_iter,
            n_init=n_init,
            init_params=init_params,
            weights_init=weights_init,
            means_init=means_init,
            precisions_init=precisions_init,
            random_state=random_state,
            warm_start=warm_start,
            verbose=verbose,
            verbose_interval=verbose_interval,
        )
        self.method = method
        self.max_passes = max_passes
        self.variance_floor = variance_floor
        self.init = init
        self.options = options

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train on `X` of shape (n_samples, n_features). A row counts `sample_weight` times."""
        with _in_our_terms():
            self._validate_params()
        warm = self._model() if self.warm_start and hasattr(self, "weights_") else None
        X = self._checked(X, ensure_min_samples=2)
        options, first = self._options() | {"sample_weight": sample_weight}, self._seed()
        count = self.n_init if _is_em(self.method) and not (warm or self.init) else 1
        seeds = [first, *map(int, np.random.default_rng(first).integers(2**31, size=count - 1))]
        runs = [self._train(X, number, seed, warm or self.init, options) for number, seed in enumerate(seeds)]
        self._keep(run := max(runs, key=lambda run: round(run.log_likelihood, 5)), options)
        self.converged_ = run.stop_reason == "converged" or (
            not _is_em(options["method"])
            and run.model.n_components <= len(X)
            and self._next_gain(X, options) < self.tol
        )
        if _is_em(options["method"]) and run.stop_reason == "max_iter" and run.iterations:
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Train on `X`, and return each sample's likeliest component."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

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

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood. Higher is better."""
        scores = self.score_samples(X)
        weights = None if sample_weight is None else frame_weights(sample_weight, len(scores))
        return float(np.average(scores, weights=weights))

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _train(
        self, X: np.ndarray, number: int, seed: int, init: Mixture | None, options: dict[str, Any]
    ) -> Run:
        self._print_verbose_msg_init_beg(number)
        init = init or self._start(X, seed)
        size = init.n_components if init and self.n_components == "bic" else self.n_components
        run = fit(X, size, seed=seed, init=init, **options)
        for before, after in pairwise(run.records if self.verbose else ()):
            self._print_verbose_msg_iter_end(after.iteration, after.log_likelihood - before.log_likelihood)
        self._print_verbose_msg_init_end(run.log_likelihood, run.stop_reason == "converged")
        return run

    def _start(self, X: np.ndarray, seed: int) -> Mixture | None:
        """scikit-learn's own, unless it would be plain K-means, where ours is quicker."""
        given = {name: getattr(self, name) for name in GIVEN_START}
        if self.init_params == "kmeans" and all(each is None for each in given.values()):
            return None
        if self.n_components == "bic":
            raise HPSOError('n_components="bic" starts each size from K-means. Leave out the other start.')
        x = X[
            np.sort(np.random.default_rng(seed).permutation(len(X))[: START_ROWS + self.n_components])
        ].astype(float)
        peer = GaussianMixture(
            self.n_components,
            covariance_type=self.covariance_type,
            reg_covar=self.reg_covar or 1e-6 * min(x.var(axis=0).max(), 1),
            max_iter=0,
            init_params=self.init_params,
            random_state=seed % 2**32,
            **given,
        )
        peer.covariances_ = None  # with no step to take, it would look for these beside given precisions
        with _in_our_terms():
            peer.fit(x)
        covariances = (
            np.linalg.inv(peer.precisions_) if self.covariance_type in CORRELATED else 1 / peer.precisions_
        )
        return Mixture(peer.weights_ / peer.weights_.sum(), peer.means_, covariances, self.covariance_type)

    def _keep(self, run: Run, options: dict[str, Any]) -> None:
        model, self.run_ = run.model, run
        if model.covariance_type in CORRELATED:
            cholesky = np.triu(np.linalg.inv(np.linalg.cholesky(model.covariances)).swapaxes(-1, -2))
            self.precisions_ = cholesky @ cholesky.swapaxes(-1, -2)
        else:
            cholesky, self.precisions_ = 1 / np.sqrt(model.covariances), 1 / model.covariances
        self.weights_, self.means_ = model.weights.copy(), model.means.copy()
        self.covariances_, self.precisions_cholesky_ = model.covariances.copy(), cholesky
        self.n_components_, self.lower_bound_ = model.n_components, run.log_likelihood
        most = options["max_iter"] if _is_em(options["method"]) else len(run.records)
        self.n_iter_ = min(len(run.records), most)
        self.lower_bounds_ = np.array(
            [record.log_likelihood for record in run.records][len(run.records) - self.n_iter_ :]
        )

    def _next_gain(self, X: np.ndarray, options: dict[str, Any]) -> float:
        """What one more EM step would add, under the search's floors."""
        settings = method_of(options["method"]).configure(
            {name: options[name] for name in options.keys() & TrainerSettings.specs()}
        )
        shared = {name: getattr(settings, name) for name in TrainerSettings.specs()}
        shared |= {"guard_thin": settings.is_guarded, "covariance_type": self.run_.model.covariance_type}
        shared |= {"max_passes": None, "sample_weight": options["sample_weight"]}
        model = self.run_.model
        before, after = fit(X, model.n_components, method="em", init=model, max_iter=1, **shared).records
        return after.log_likelihood - before.log_likelihood

    def _model(self) -> Mixture:
        """Built from the attributes, since users of `GaussianMixture` adapt a model by assigning to them."""
        check_is_fitted(self, "weights_")
        # An ensemble of tied mixtures has a matrix for each member.
        kind = "full" if np.ndim(self.covariances_) == 3 else self.covariance_type
        return Mixture(self.weights_, self.means_, self.covariances_, kind)

    def _checked(self, X: Any, **rules: Any) -> np.ndarray:
        if issparse(X) or np.ma.is_masked(X):
            raise HPSOError(
                "X is sparse or has masked values. Pass a dense array with a number in every cell."
            )
        with _in_our_terms():
            return validate_data(self, X, dtype=[np.float64, np.float32], **rules)

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31 - 1))
        return SEED.check("random_state", self.random_state)

    def _options(self) -> dict[str, Any]:
        options = {} if self.options is None else self.options
        if not isinstance(options, Mapping):
            raise HPSOError(f"options is {options!r}, but it must be a dict such as {{'population': 20}}.")
        if repeated := options.keys() & {
            "seed",
            "X",
            "n_components",
            "random_state",
            "covariance_type",
            "sample_weight",
            *OWN,
        }:
            raise HPSOError(f"options holds {min(repeated)!r}. Use the estimator's own parameter for that.")
        own = {
            name: getattr(self, name)
            for name in ("method", "covariance_type", "max_passes", "variance_floor", "reg_covar")
        }
        own = {name: value for name, value in own.items() if value is not None}
        method = method_of(self.method)
        if method.options.get("covariance_type", self.covariance_type) != self.covariance_type:
            raise HPSOError(f"{method.name} has its own covariance_type. Give the estimator the same one.")
        if self.max_iter == 0:
            return own | {"method": "em", "max_iter": 0}
        own = {name: value for name, value in own.items() if name not in method.options}
        if _is_em(method):
            own |= {"max_iter": self.max_iter, "tol": self.tol} | method.options
            if self.reg_covar is not None:
                own = {"variance_floor": 0, "weight_floor": 0} | own
        return own | dict(options)


def _is_em(method: str | Method) -> bool:
    return method_of(method).base == "em"


@contextmanager
def _in_our_terms() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise HPSOError(str(error)) from error
