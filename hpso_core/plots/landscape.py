"""The tiny problem of lessons 2 and 3: its likelihood as a map, with the paths of EM and of swarms on it."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from hpso_core.experiments.landscape import LIMIT, density, landscape, points
from hpso_core.experiments.replay import Replay, ReplayFrame
from hpso_core.experiments.settings import LABELS
from hpso_core.experiments.trajectories import SURFACES, Surface, SwarmTrajectory
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.model import Mixture
from hpso_core.plots.mixtures import add_density
from hpso_core.plots.style import BLUE, COLOURS, FAINT, INK, MUTED, ORANGE, new_figure
from hpso_core.plots.swarm import ReplayFigure
from hpso_core.training.snapshot import Snapshot

# Grey, so that the methods keep their colours on top of it. High ground is light.
RELIEF = LinearSegmentedColormap.from_list("relief", ["#8f9bad", "#c3cbd7", "#ffffff"])
DEPTH = 0.8  # nats per frame below the summit, where the contours end
TRAIL_MOVES, TRAIL_SHOTS = 3, 8


def add_landscape(axes: Axes) -> None:
    """Contours of the log-likelihood over the two means. Plot particles on it as `(μ₁, μ₂)`."""
    ground = landscape()
    levels = ground.heights.max() - DEPTH * np.linspace(1, 0, 17) ** 1.15
    grid = ground.means, ground.means, ground.heights
    shades = RELIEF(np.linspace(0, 1, len(levels)))
    axes.contourf(*grid, levels, colors=shades, extend="min")
    axes.contour(*grid, levels[:-1], colors=MUTED, linewidths=0.4, alpha=0.45, linestyles="solid")
    axes.set(xlim=(-LIMIT, LIMIT), ylim=(-LIMIT, LIMIT), xlabel="First mean, μ₁", ylabel="Second mean, μ₂")
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.grid(False)


def _add_surface(axes: Axes, surface: Surface) -> None:
    """Contours of any function. Each band covers as much of the map, so that a flat valley shows too."""
    ground, limits = surface.map, (-surface.limit, surface.limit)
    levels = np.unique(np.quantile(ground.heights, np.linspace(0, 1, 9) ** 0.6))
    if len(levels) > 1:
        axes.contourf(
            ground.means,
            ground.means,
            ground.heights,
            levels,
            colors=RELIEF(np.linspace(0, 1, len(levels) - 1)),
        )
    axes.set(xlim=limits, ylim=limits, xlabel="x", ylabel="y")
    axes.grid(False)


def add_histogram(axes: Axes) -> None:
    """The tiny problem's points, scaled so that a model's density can be drawn over them."""
    axes.hist(points()[:, 0], 36, range=(-6, 6), density=True, color=FAINT, alpha=0.6, rwidth=0.9)
    axes.set(xlim=(-6, 6), ylim=(0, 0.48), xlabel="Feature", ylabel="Density")
    axes.locator_params(steps=[1, 2, 5, 10])
    axes.grid(False)


def plot_path(models: Sequence[Mixture]) -> Figure:
    """EM's steps on the landscape, beside the model that they end at."""
    figure = new_figure(880, 420)
    ground, result = figure.subplots(1, 2)
    add_landscape(ground)
    path = np.array([model.means[:, 0] for model in models])
    ground.plot(*path[0], "+", color=INK, markersize=15, mew=2, clip_on=False)
    ground.plot(*path.T, ".-", color=BLUE, linewidth=1.6)
    ground.plot(*path[-1], "s", color=BLUE, markersize=9, mec="white")
    ground.set_title("Log-likelihood: white is high")
    add_density(result, points()[:, 0], models[-1])
    result.set_title("The model at the end")
    return figure


def plot_trajectory(trajectory: SwarmTrajectory, step: int = -1) -> Figure:
    """A swarm after this many moves, beside its best height so far and the length of its moves."""
    figure, step = new_figure(880, 430, layout=None), range(len(trajectory.record))[step]
    ground = figure.add_subplot(position=(0.075, 0.115, 0.42, 0.81))
    record = figure.add_subplot(position=(0.61, 0.6, 0.375, 0.325))
    stride = figure.add_subplot(position=(0.61, 0.115, 0.375, 0.325), sharex=record)
    is_mixture = trajectory.surface is SURFACES["mixture"]
    if is_mixture:
        add_landscape(ground)
    else:
        _add_surface(ground, trajectory.surface)
    ground.set_title("The landscape: white is high")
    for first, alpha in ((0, 0.2), (max(0, step - TRAIL_MOVES), 0.7)):
        trails = trajectory.positions[first : step + 1]
        ground.plot(trails[..., 0], trails[..., 1], color=ORANGE, linewidth=1, alpha=alpha)
    ground.plot(*trajectory.positions[step].T, "o", color=ORANGE, ms=8, mec="white", clip_on=False, zorder=4)
    ground.plot(*trajectory.best[step], "o", color=INK, ms=17, mfc="none", mew=1.8, clip_on=False, zorder=5)

    summit = max(trajectory.surface.map.heights.max(), trajectory.record[-1])
    depth = max(0.4, 1.08 * (summit - trajectory.record[0]))
    record.axhline(summit, color=MUTED, linestyle="--", linewidth=1)
    record.text(0, summit + 0.04 * depth, "Summit", color=MUTED, fontsize=9)
    for axes, values in ((record, trajectory.record), (stride, np.r_[0, trajectory.stride])):
        axes.plot(values, color=FAINT, linewidth=1.5)
        axes.plot(values[: step + 1], "-o", color=ORANGE, linewidth=2, markevery=[-1], mec="white")
    record.set(title="Best height so far", ylim=(summit - depth, summit + 0.2 * depth))
    record.set_ylabel("Nats per frame" if is_mixture else "Height")
    longest = max(4, 1.1 * trajectory.stride.max(initial=0))
    stride.set(title="Mean length of a move", xlabel="Moves", ylim=(-0.05 * longest, longest))
    return figure


class _LandscapeFigure(ReplayFigure):
    """HPSO's particles and EM's path on the tiny problem's landscape, beside the densities they stand for."""

    def __init__(self) -> None:
        super().__init__("hpso")
        self.left.set_position((0.056, 0.105, 0.40, 0.825))
        self.right.set_position((0.52, 0.105, 0.23, 0.825))
        self.target = self.left
        add_landscape(self.left)
        add_histogram(self.right)
        self.left.set_title("Likelihood: white is high")
        self.right.set_title("Data and models")
        for height, method in ((0.95, "em"), (0.89, "hpso")):
            style: dict[str, Any] = {
                "transform": self.right.transAxes,
                "color": COLOURS[method],
                "weight": "bold",
            }
            self.add_score(self.right, self.right.text(0.05, height, LABELS[method], **style))
        blue: dict[str, Any] = {"color": COLOURS["em"], "animated": True, "zorder": 4}
        orange: dict[str, Any] = {"color": self.colour, "animated": True}
        self._trails = LineCollection([], linewidths=1.2, alpha=0.5, **orange)
        self._curves = LineCollection([], linewidths=0.8, alpha=0.4, **orange)
        self.left.add_collection(self._trails, autolim=False)
        self.right.add_collection(self._curves, autolim=False)
        (self._path,) = self.left.plot([], [], "-s", markevery=[-1], ms=12, mec="white", lw=2, **blue)
        (self._start,) = self.left.plot([], [], "+", ms=15, mew=1.5, color=INK, animated=True)
        (self._dots,) = self.left.plot([], [], "o", ms=7.5, mec="white", zorder=5, **orange)
        (self._best,) = self.left.plot([], [], "o", ms=17, mfc="none", mew=2, zorder=6, **orange)
        self._x = np.linspace(-6, 6, 140)
        (self._em_curve,) = self.right.plot(self._x, 0 * self._x, linewidth=2.2, **blue)
        (self._best_curve,) = self.right.plot(self._x, 0 * self._x, linewidth=2.2, zorder=5, **orange)
        handles = (self._start, self._path, self._dots, self._best)
        keys = self.left.legend(
            handles,
            ["Start", "EM", "Particle", "Swarm's best"],
            loc="lower left",
            markerscale=0.75,
            handlelength=0.8,
        )
        for handle in keys.get_lines():
            handle.set(animated=False, linestyle="none")

    def show_models(self, replay: Replay, position: float, shot: ReplayFrame, step: Snapshot) -> None:
        index, here = ceil(position), shot.particles.means[..., 0]
        earlier = [each.particles.means[..., 0] for each in replay.shots[max(0, index - TRAIL_SHOTS) : index]]
        self._trails.set_segments(list(np.stack(np.broadcast_arrays(*earlier, here), axis=1)))
        self._dots.set_data(*here.T)
        steps = [*replay.em[: replay.em_step(index)], step]
        path = Batch.join([each.particles for each in steps]).means[..., 0]
        self._path.set_data(*path.T)
        self._start.set_data(*path[:1].T)
        self._em_curve.set_ydata(density(step.particles, self._x)[0])
        self._curves.set_segments([np.c_[self._x, curve] for curve in density(shot.particles, self._x)])
        for artist in (self._best, self._best_curve):
            artist.set_visible(shot.best is not None)
        if shot.best is not None:
            self._best.set_data(*shot.best.means[..., 0].T)
            self._best_curve.set_ydata(density(shot.best, self._x)[0])


def plot_landscape(replay: Replay, index: float = -1, *, reuse: Any = None) -> Figure:
    """A finished `replay` of HPSO on `experiments.landscape.points()`, at the shot with this `index`."""
    return (reuse or _LandscapeFigure()).move_to(replay, index)
