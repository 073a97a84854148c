import numpy as np
import pandas as pd
import pytest

from hpso_core import FrontEnd, SpeakerID
from hpso_core.plots.speakers import MOST_SHOWN, add_evidence, add_ranking, plot_clip
from hpso_core.plots.speech import plot_speech
from hpso_core.plots.style import new_figure
from hpso_core.speakers.clip import ClipResult
from hpso_core.speech.audio import Audio
from tests.talkers import speech

NAMES = {"$x_$": "English", "<b>x</b>": "French", "007": "Italian man"}


@pytest.fixture(scope="module", params=["committee", "em"])
def system(request):
    return SpeakerID(request.param).enrol({name: speech(own, "train", 20) for name, own in NAMES.items()})


@pytest.mark.parametrize("voice", ["French", "Italian man", "Italian woman"])
def test_a_hearing_agrees_with_identify(system, voice):
    clip = speech(voice)
    result, answer = ClipResult.of(system, clip, list(NAMES)), system.identify(clip).iloc[0]
    assert (result.closest, result.known) == (answer.speaker, answer.known)
    assert result.scores.max() == pytest.approx(answer.score, abs=1e-4)
    assert list(result.scores.index) == list(result.evidence.columns) == list(NAMES)


def test_names_stay_text_and_the_closest_is_on_top(system):
    figure = plot_clip(ClipResult.of(system, speech("English")))
    figure.canvas.draw()
    assert figure.axes[2].texts[0].get_text() == "$x_$"


def test_a_reused_figure_keeps_nothing_of_the_last_clip(system):
    figure = plot_clip(ClipResult.of(system, speech("Russian", seconds=9)))
    figure.canvas.draw()
    result = ClipResult.of(system, speech("French"))
    plot_clip(result.analysis, reuse=figure).canvas.draw()
    assert plot_clip(result, reuse=figure)._repr_png_() == plot_clip(result)._repr_png_()


def test_only_the_best_of_many_speakers_are_drawn():
    left, right = new_figure().subplots(1, 2)
    scores = pd.Series(np.arange(50.0), [f"s{number}" for number in range(50)])
    add_ranking(left, scores)
    add_evidence(right, pd.DataFrame([scores, 2 * scores], index=[1.0, 2.0]))
    assert [text.get_text() for text in left.texts] == [f"s{49 - place}" for place in range(MOST_SHOWN)]
    assert list(right.lines[0].get_ydata()) == [24.5, 49]


@pytest.mark.parametrize("scale", [1, 30])
def test_the_spectrogram_puts_a_tone_at_its_time_and_frequency(scale):
    times = np.arange(3 * scale * 8000) / 8000
    tone = np.sin(2 * np.pi * 2000 * times) * (times // scale == 1)
    (axes,) = plot_speech(Audio.from_array(tone, 8000), FrontEnd(n_mels=60)).axes
    (stretch,) = axes.collections[0].get_paths()
    assert stretch.get_extents().intervalx / scale == pytest.approx([1, 2], abs=0.04)
    level = axes.images[0].get_array()
    ticks = {label.get_text(): label.get_position()[1] for label in axes.get_yticklabels()}
    assert (level[:, level.shape[1] // 2].argmax() + 0.5) / 60 == pytest.approx(ticks["2"], abs=1 / 60)
