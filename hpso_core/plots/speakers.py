"""Who is speaking in one clip: the ranked speakers, the evidence over time, and known or unknown."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpso_core.plots.speech import add_spectrogram
from hpso_core.plots.style import FAINT, GRID, INK, MUTED, Sheet, new_figure, series_colour, shortened
from hpso_core.speakers.clip import ClipResult
from hpso_core.speakers.system import SpeakerID
from hpso_core.speech.features import Analysis

MOST_SHOWN = 8


def _stress(chosen: bool) -> dict[str, Any]:
    return {"color": INK, "fontweight": "bold"} if chosen else {"color": MUTED}


def _best_first(scores: Sequence[float] | pd.Series) -> np.ndarray:
    return np.argsort(-np.asarray(scores), kind="stable")[:MOST_SHOWN]


def add_ranking(axes: Axes, scores: pd.Series) -> None:
    """The best speakers, from the top down. `scores` is a row of `SpeakerID.scores`."""
    order = _best_first(scores)
    values, rows = scores.to_numpy()[order], np.arange(len(order))
    spread = np.ptp(values) or 1.0
    low, high = values.min() - 0.12 * spread, values.max() + 0.12 * spread
    axes.hlines(rows, low, high, color=GRID, linewidth=3, zorder=1)
    axes.scatter(values, rows, np.where(rows, 70, 170), [series_colour(s) for s in order], zorder=3)
    for row, name in enumerate(scores.index[order]):
        where: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "va": "center"}
        axes.annotate(shortened(name), (low, row), (-4, 0), fontsize=9.5, **where, **_stress(not row))
    axes.set(xlim=(low, high), ylim=(len(order) - 0.4, -0.6), yticks=[], xlabel="Score (nats per frame)")
    axes.locator_params("x", nbins=4)
    axes.grid(False)
    axes.spines["left"].set_visible(False)


def add_evidence(axes: Axes, evidence: pd.DataFrame) -> None:
    """`SpeakerID.evidence` as each speaker's lead over the average one. The leader is named."""
    sums = evidence.to_numpy()
    leads = sums - sums.mean(axis=1, keepdims=True) if sums.shape[1] > 1 else sums
    order, times = _best_first(sums[-1]), evidence.index.to_numpy()
    for place, s in enumerate(order):
        axes.plot(times, leads[:, s], color=series_colour(s), linewidth=1.4 if place else 3)
    low, high = min(leads[:, order].min(), 0), max(leads[:, order].max(), 0)
    spread = high - low or 1.0
    leader = shortened(evidence.columns[order[0]])
    axes.text(times[-1], high + 0.03 * spread, leader, ha="right", va="bottom", fontsize=9.5, **_stress(True))
    axes.set(ylim=(low - 0.05 * spread, high + 0.2 * spread), xlabel="Time (s)")
    axes.set_ylabel("Lead (nats)" if sums.shape[1] > 1 else "Summed score (nats)")


def add_decision(axes: Axes, match: float, threshold: float, colour: str = INK) -> None:
    """The closest speaker's match beside the threshold that turns strangers away."""
    reach = max(4.0, 1.25 * abs(match - threshold))
    low, high, known = threshold - reach, threshold + reach, match >= threshold
    axes.hlines([0, 0], [low, threshold], [threshold, high], color=[FAINT, colour], linewidth=9, alpha=0.4)
    axes.vlines(threshold, -0.45, 1.3, color=INK, linewidth=1.2)
    axes.scatter(match, 0, 230, colour if known else INK, edgecolors="white", linewidths=1.5, zorder=3)
    for word, side, chosen in (("unknown", -1, not known), ("known", 1, known)):
        axes.text(threshold + side * reach / 2, 0.65, word, ha="center", fontsize=11, **_stress(chosen))
    axes.set(xlim=(low, high), ylim=(-0.7, 1.5), yticks=[], xlabel="Match (log-likelihood ratio)")
    axes.grid(False)
    axes.spines["left"].set_visible(False)


class _ClipFigure(Sheet):
    """All four panels, in a figure that is kept from clip to clip because new axes are slow to make."""

    def __init__(self) -> None:
        super().__init__()
        self.sound = self.add_subplot(position=(0.085, 0.57, 0.53, 0.36))
        self.evidence = self.add_subplot(position=(0.085, 0.105, 0.53, 0.335))
        self.timelines = [self.sound, self.evidence]
        self.ranking = self.add_subplot(position=(0.8, 0.48, 0.18, 0.45))
        self.decision = self.add_subplot(position=(0.67, 0.105, 0.31, 0.16))
        self.sound.set_title("The clip")
        self.evidence.set_title("Evidence builds up")
        self.ranking.set_title("Who is closest?", x=-0.13 / 0.18)
        self.decision.set_title("Close enough?")


def plot_clip(clip: ClipResult | Analysis, *, reuse: Any = None) -> Figure:
    """A `clip`'s spectrogram, evidence, ranking and decision. A bare analysis gets only the spectrogram."""
    figure, scored = reuse or _ClipFigure(), isinstance(clip, ClipResult)
    for axes in figure.axes:
        axes.set_visible(scored or axes is figure.sound)
        for artist in (*axes.images, *axes.lines, *axes.collections, *axes.texts):
            artist.remove()
    add_spectrogram(figure.sound, clip.analysis if isinstance(clip, ClipResult) else clip)
    figure.sound.tick_params(labelbottom=not scored)
    figure.sound.set_xlabel("" if scored else "Time (s)")
    if isinstance(clip, ClipResult):
        add_evidence(figure.evidence, clip.evidence)
        figure.evidence.set_xlim(figure.sound.get_xlim())
        add_ranking(figure.ranking, clip.scores)
        add_decision(figure.decision, clip.match, clip.threshold, series_colour(int(clip.scores.argmax())))
    return figure


def plot_listening(system: SpeakerID, audio: Any, seconds: float) -> Figure:
    """What a `system` makes of the first `seconds` of `audio`: each speaker's lead, and the ranking."""
    figure, clip = new_figure(880, 440, layout=None), ClipResult.of(system, audio)
    sound, lines = (figure.add_subplot(position=(0.085, y, 0.56, 0.35)) for y in (0.58, 0.11))
    ranking = figure.add_subplot(position=(0.81, 0.11, 0.18, 0.82))
    add_spectrogram(sound, clip.analysis)
    sound.axvspan(seconds, sound.get_xlim()[1], color="white", alpha=0.8, linewidth=0)
    sound.set_title("Heard so far")

    leads = clip.evidence.sub(clip.evidence.mean(axis=1), axis=0)
    so_far = leads.iloc[: max(1, leads.index.searchsorted(seconds, "right"))]
    lines.plot(so_far, linewidth=2, marker="o", markevery=[-1])
    lines.set(title="Each speaker's lead over the average", xlabel="Time (s)", ylabel="Lead (nats)")
    lines.set_xlim(sound.get_xlim())
    add_ranking(ranking, so_far.iloc[-1])
    ranking.set_title("Who is ahead?", x=-0.7)
    ranking.set_xlabel("Lead (nats)")
    ranking.locator_params("x", nbins=2)
    return figure
