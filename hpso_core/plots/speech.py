"""A recording as the front end sees it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpso_core.plots.style import BLUE, INK, MUTED, ORANGE, SEQUENTIAL, new_figure
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import DEFAULT, Analysis, analyse, frame_samples, mel_edges
from hpso_core.speech.settings import FrontEnd

RANGE_DB = 60
MAX_COLUMNS = 1000
STRIP = 0.12  # the height of the row that marks speech, where the spectrogram's is 1


def add_spectrogram(axes: Axes, found: Analysis) -> None:
    """The mel spectrogram, under a strip that marks the frames kept as speech."""
    starts = np.arange(0, len(found.times), -(-len(found.times) // MAX_COLUMNS))
    level = 10 * np.log10(np.maximum.reduceat(found.power, starts).T)
    top, end = np.quantile(level.max(axis=0), 0.98), found.times[-1] + found.times[0]
    axes.imshow(
        level,
        cmap=SEQUENTIAL,
        vmin=top - RANGE_DB,
        vmax=top,
        origin="lower",
        aspect="auto",
        extent=(0, end, 0, 1),
        interpolation="nearest",
        interpolation_stage="data",
    )
    speech = np.logical_or.reduceat(found.speech, starts)
    turns = np.flatnonzero(np.diff(speech, prepend=False, append=False)).reshape(-1, 2) * end / len(starts)
    axes.broken_barh([(on, off - on) for on, off in turns], (1 + STRIP / 3, STRIP / 2), color=INK, lw=0)

    edges, bands = mel_edges(found.rate, found.front_end), found.front_end.n_mels
    marks = [hz for hz in (500, 1000, 2000, 3500, 7000, 14_000) if edges[1] < hz < edges[-2]]
    heights = np.interp(marks, edges[1:-1], (np.arange(bands) + 0.5) / bands)
    axes.set_yticks([*heights, 1 + 0.6 * STRIP], [*(f"{hz / 1000:g}" for hz in marks), "speech"])
    axes.set(xlim=(0, end), ylim=(0, 1 + STRIP))
    axes.set_ylabel("Frequency (kHz)", color=MUTED, labelpad=-14, y=0.45)
    axes.grid(False)
    axes.spines[:].set_visible(False)


def plot_speech(audio: Any, front_end: FrontEnd | Mapping[str, Any] | None = None) -> Figure:
    """The spectrogram of a recording, with its detected speech."""
    found, figure = analyse(load_audio(audio), DEFAULT.updated(front_end, "front_end")), new_figure(880, 300)
    axes = figure.subplots()
    add_spectrogram(axes, found)
    axes.set_title(f"{found.speech.mean():.0%} of the frames are kept as speech")
    axes.set_xlabel("Time (s)")
    return figure


def plot_frame(audio: Any, seconds: float) -> Figure:
    """The waveform, and the frame nearest to `seconds` as samples, as mel bands and as cepstra."""
    audio = load_audio(audio)
    found, (window, hop, _) = analyse(audio, DEFAULT), frame_samples(audio.rate, DEFAULT)
    t, figure = int(np.abs(found.times - seconds).argmin()), new_figure(880, 440, layout=None)
    whole = figure.add_subplot(position=(0.075, 0.64, 0.915, 0.29))
    samples, bands, numbers = (
        figure.add_subplot(position=(x, 0.11, 0.245, 0.32)) for x in (0.075, 0.41, 0.745)
    )

    whole.plot(np.arange(len(audio.signal)) / audio.rate, audio.signal, color=MUTED, linewidth=0.5)
    whole.axvspan(t * hop / audio.rate, (t * hop + window) / audio.rate, color=ORANGE, alpha=0.6, zorder=3)
    whole.set(title="The recording", xlabel="Time (s)", ylabel="Pressure", xlim=(0, audio.seconds))
    samples.plot(
        1000 * np.arange(window) / audio.rate, audio.signal[t * hop :][:window], color=ORANGE, lw=1.2
    )
    samples.set(title=f"One frame: {window} numbers", xlabel="Time (ms)")

    level = 10 * np.log10(found.power / found.power.max())
    bands.plot(mel_edges(audio.rate, DEFAULT)[1:-1] / 1000, level[t].clip(-90), "o-", color=BLUE, ms=4)
    bands.set(title=f"Bands: {DEFAULT.n_mels} numbers", xlabel="Frequency (kHz)", ylabel="Power (dB)")
    bands.set_ylim(-90, 3)
    cepstra = found.features[:, : DEFAULT.n_cepstra]
    numbers.bar(1 + np.arange(cepstra.shape[1]), cepstra[t], color=INK)
    numbers.set(title=f"Cepstra: {cepstra.shape[1]} numbers", xlabel="Cepstrum", xticks=[1, 4, 8, 12])
    numbers.set_ylim(cepstra.min(), cepstra.max())
    return figure


def plot_bands(audio: Any, versions: Mapping[str, np.ndarray]) -> Figure:
    """A spectrogram for each version (T, n_mels) of a recording's log mel bands, under its title."""
    found, figure = analyse(load_audio(audio), DEFAULT), new_figure(880, 60 + 190 * len(versions))
    panels = figure.subplots(len(versions), sharex=True, squeeze=False)[:, 0]
    for axes, (title, log_mel) in zip(panels, versions.items(), strict=True):
        add_spectrogram(axes, replace(found, power=np.exp(log_mel)))
        axes.set_ylim(0, 1)  # without the strip that marks speech
        axes.set_title(title)
        axes.yaxis.labelpad = 4
    panels[-1].set_xlabel("Time (s)")
    return figure
