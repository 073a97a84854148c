"""Mixtures on data that can be seen whole: as hills on one feature, and as ellipses on two."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from hpso_core.experiments.presets import AXIS_LABELS
from hpso_core.experiments.settings import label_of
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.mixture.model import Mixture
from hpso_core.plots.style import AMBER, BLUE, FAINT, GREEN, INK, MUTED, PINK, new_figure, series_colour

DEVIATIONS = 2  # an ellipse reaches this far from its mean, and so holds 86% of its component
BINS = 44
_COLOURS = np.array([BLUE, AMBER, GREEN, PINK])


def add_points(
    axes: Axes, X: np.ndarray, axis_labels: Sequence[str] = ("", ""), colours: Any = MUTED, size: float = 9
) -> None:
    """Scatter `X` (T, 2), and fix the limits around it. `colours` is one colour, or one for each point."""
    axes.scatter(X[:, 0], X[:, 1], s=size, color=colours, alpha=0.5 if len(X) < 1500 else 0.25, linewidths=0)
    low, high = X.min(axis=0), X.max(axis=0)
    margin = 0.05 * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    x_limits, y_limits = zip(low - margin, high + margin, strict=True)
    axes.set(xlim=x_limits, ylim=y_limits, xlabel=axis_labels[0], ylabel=axis_labels[1])
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.ticklabel_format(scilimits=(-2, 4))  # longer ticks would push the labels off a fixed layout
    axes.yaxis.get_offset_text().set(ha="right", color=MUTED, fontsize=9)
    axes.xaxis.get_offset_text().set(color=MUTED, fontsize=9)
    axes.grid(False)


class Ellipses:
    """The components of one model or of a whole batch. `faint` suits a swarm behind its best model.

    A heavier component has a bolder line. With `animated`, a `Canvas` can repaint them alone.
    `scale` thins the lines for a small panel.
    """

    def __init__(
        self, axes: Axes, colour: str, *, faint: bool = False, animated: bool = False, scale: float = 1
    ) -> None:
        self._faint, self._scale = faint, scale
        style: dict[str, Any] = {"animated": animated, "zorder": 2 if faint else 3}
        self._rings = EllipseCollection([], [], [], units="xy", offset_transform=axes.transData, **style)
        axes.add_collection(self._rings, autolim=False)
        dots = (
            {"markersize": 3, "alpha": 0.6, "mew": 0}
            if faint
            else {"markersize": 5.5 * scale, "mec": "white", "mew": 0.8}
        )
        (self._means,) = axes.plot([], [], "o", color=colour, **style, **dots)
        self._rings.set_edgecolor(to_rgba(colour, 0.4 if faint else 1))
        self._rings.set_facecolor("none" if faint else to_rgba(colour, 0.07))

    def show(self, models: Mixture | Batch | None) -> None:
        """Draw their first two features. A negative variance, before the repair, leaves only its mean."""
        for artist in (self._rings, self._means):
            artist.set_visible(models is not None)
        if models is None:
            return
        models = models.batch if isinstance(models, Mixture) else models
        means = models.means[..., :2].reshape(-1, 2)
        matrices = COVARIANCES[models.covariance_type].matrices(models.moments)[..., :2, :2].reshape(-1, 2, 2)
        variances, directions = np.linalg.eigh(matrices)
        sizes, angles = 2 * DEVIATIONS * np.sqrt(variances.clip(0)), np.arctan2(*directions[:, ::-1, 0].T)
        shares = models.weights.ravel().clip(0, 1) * models.n_components
        self._rings.set(offsets=means, widths=sizes[:, 0], heights=sizes[:, 1], angles=np.degrees(angles))
        self._rings.set_linewidth(
            0.8 if self._faint else self._scale * (1.2 + 0.8 * np.sqrt(shares.clip(0, 4)))
        )
        self._means.set_data(*means.T)


def add_mixture(axes: Axes, models: Mixture | Batch, colour: str = INK, *, faint: bool = False) -> None:
    Ellipses(axes, colour, faint=faint).show(models)


def plot_mixtures(
    X: np.ndarray,
    models: Mapping[str, Mixture | Batch | None],
    axis_labels: Sequence[str] = AXIS_LABELS,
) -> Figure:
    """A panel of the points for each model, under its name. A method's key gives its label and colour.

    plot_mixtures(X, {"em": fit(X, 4, method="em").model, "First swarm": snapshot.particles})
    """
    figure = new_figure(880, 400 if len(models) < 3 else 320)
    panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for place, (axes, (name, model)) in enumerate(zip(panels, models.items(), strict=True)):
        add_points(axes, X, axis_labels if place == 0 else (axis_labels[0], ""))
        axes.set_title(label_of(name))
        if model is not None:
            colour = series_colour(place, name)
            add_mixture(axes, model, colour, faint=isinstance(model, Batch) and len(model) > 1)
    return figure


def _colour(index: np.ndarray | int) -> np.ndarray:
    return _COLOURS[index % len(_COLOURS)]


def _edges(x: np.ndarray, bins: int = BINS) -> np.ndarray:
    margin = 0.08 * np.ptp(x)
    return np.linspace(x.min() - margin, x.max() + margin, bins + 1)


def plot_groups(
    X: np.ndarray, groups: Mapping[str, np.ndarray | Mixture], reach: float | None = None
) -> Figure:
    """A panel for each way of grouping `X`: a label for each point, or a mixture that chooses the labels.

    One feature gives stacked histograms. Two give a scatter, drawn to scale out to ±`reach` if that is given.
    """
    figure, X = new_figure(880, 330), X.reshape(len(X), -1)
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (title, group) in zip(panels, groups.items(), strict=True):
        labels = group.posteriors(X).argmax(axis=1) if isinstance(group, Mixture) else group
        # Numbered by first appearance, so that two panels that agree look alike.
        _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
        labels = firsts.argsort().argsort()[labels]
        if X.shape[1] == 1:
            used = np.unique(labels)
            parts = [X[labels == label, 0] for label in used]
            axes.hist(parts, _edges(X), stacked=True, color=_colour(used), rwidth=0.9)
            axes.set(xlabel="Feature", ylabel="Points")
        else:
            add_points(axes, X, AXIS_LABELS, _colour(labels), size=18)
            if isinstance(group, Mixture):
                add_mixture(axes, group, MUTED)
            if reach:
                axes.set(xlim=(-reach, reach), ylim=(-0.62 * reach, 0.62 * reach), aspect="equal")
        axes.set_title(title)
        axes.label_outer()
    return figure


def add_density(axes: Axes, x: np.ndarray, model: Mixture) -> None:
    """A histogram of `x`, each weighted component as a coloured hill, and their sum as a dark line."""
    edges = _edges(x)
    heights, _ = np.histogram(x, edges, density=True)
    axes.stairs(heights, edges, fill=True, color=FAINT, alpha=0.55)
    # With the means on the grid, even the thinnest spike is drawn.
    grid = np.union1d(_edges(x, 500), model.means)
    total = model.density(grid[:, None])
    for index, hill in enumerate(model.posteriors(grid[:, None]).T * total):
        axes.fill_between(grid, hill, color=_colour(index), alpha=0.3, linewidth=0)
        axes.plot(grid, hill, color=_colour(index), linewidth=1.2)
    axes.plot(grid, total, color=INK, linewidth=1.8)
    axes.set(xlim=edges[[0, -1]], ylim=(0, 1.35 * heights.max()), xlabel="Feature", ylabel="Density")


def plot_densities(x: np.ndarray, models: Mapping[str, Mixture]) -> Figure:
    """A panel for each mixture on the one feature `x`, under its name."""
    figure = new_figure(880, 330)
    panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for axes, (title, model) in zip(panels, models.items(), strict=True):
        add_density(axes, x, model)
        axes.set_title(title)
        axes.label_outer()
    return figure


def plot_posteriors(x: np.ndarray, model: Mixture) -> Figure:
    """A mixture on one feature, above each component's posterior probability."""
    figure = new_figure(880, 420)
    above, below = figure.subplots(2, 1, sharex=True, height_ratios=(3, 2))
    add_density(above, x, model)
    above.set(title="The mixture", xlabel="")
    grid = _edges(x, 500)
    for index, shares in enumerate(model.posteriors(grid[:, None]).T):
        below.plot(grid, shares, color=_colour(index), linewidth=2.2)
    below.set(title="Which component made a point here?", xlabel="Feature", ylabel="Posterior")
    return figure


def plot_climb(x: np.ndarray, models: Sequence[Mixture], step: int = -1) -> Figure:
    """EM's model on one feature after this `step`, beside the log-likelihood after every step."""
    figure, step = new_figure(880, 340), range(len(models))[step]
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    add_density(left, x, models[step])
    left.set_title(f"After {step} step{'s' * (step != 1)}")
    scores = [model.score(x.reshape(-1, 1)) for model in models]
    right.plot(scores, color=FAINT, linewidth=1.5)
    right.plot(scores[: step + 1], "-o", color=BLUE, linewidth=2.2, markevery=[-1], markersize=8, mec="white")
    right.set(title="Log-likelihood", xlabel="EM steps", ylabel="Nats per frame")
    right.locator_params("x", integer=True)
    return figure
