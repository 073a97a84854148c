import numpy as np
import pytest
from scipy.signal import welch

from hpso_core import FrontEnd, HPSOError, through_channel
from hpso_core.speech import channels
from hpso_core.speech.audio import Audio
from hpso_core.speech.features import mel_power
from hpso_core.speech.telephone import telephone_band

RATE = 16_000
WHITE = np.random.default_rng(9).normal(0, 0.1, 4 * RATE).astype(np.float32)


@pytest.mark.parametrize("name", channels.CHANNELS)
@pytest.mark.parametrize(("rate", "size"), [(8000, 900), (44_100, 30_001)])
def test_length_rate_and_peak_stay_and_a_seed_repeats(name, rate, size):
    one, again = (through_channel((WHITE[:size], rate), name, seed=3) for _ in range(2))
    assert (len(one.signal), one.rate) == (size, rate) and np.array_equal(one.signal, again.signal)
    assert np.abs(one.signal).max() == pytest.approx(np.abs(WHITE[:size]).max())
    assert np.array_equal(one.signal, WHITE[:size]) == (name == "unchanged")
    assert not through_channel((np.zeros(size), rate), name).signal.any()


def test_a_telephone_passes_its_band_alone():
    hz, power = welch(through_channel((WHITE, RATE), "telephone").signal, RATE, nperseg=1024)
    decibels = 10 * np.log10(power / np.median(power[(hz > 500) & (hz < 3000)]))
    assert np.abs(decibels[(hz > 400) & (hz < 3100)]).max() < 2
    assert decibels[((hz > 20) & (hz < 150)) | (hz > 4200)].max() < -30


@pytest.mark.parametrize("seed", range(3))
def test_a_room_and_a_fan_have_the_levels_that_they_claim(seed):
    rng = np.random.default_rng(seed)
    impulse = channels.room(np.eye(1, RATE)[0], RATE, rng)
    assert impulse[0] == pytest.approx(1) and 2 <= -10 * np.log10((impulse[1:] ** 2).sum()) <= 12
    remaining = 10 * np.log10(np.cumsum(impulse[:0:-1] ** 2)[::-1])  # Schroeder's decay curve
    assert 0.23 < 0.1 * 60 / (remaining[800] - remaining[2400]) < 0.75
    assert 20 * np.log10(WHITE.std() / (channels.fan(WHITE, RATE, rng) - WHITE).std()) == pytest.approx(15)


def test_an_unknown_channel_lists_the_others():
    with pytest.raises(HPSOError, match="Choose from: unchanged, microphone"):
        through_channel((WHITE, RATE), "cave")


@pytest.mark.parametrize("front_end", [FrontEnd(), FrontEnd(n_mels=64, n_cepstra=40, high_hz=7600)])
def test_the_telephones_filters_are_some_of_the_wide_ones(front_end):
    bands, narrow = telephone_band(RATE, front_end)
    sound = Audio(WHITE, RATE)
    np.testing.assert_allclose(mel_power(sound, narrow), mel_power(sound, front_end)[:, bands], rtol=1e-3)
    assert telephone_band(RATE, narrow) is telephone_band(RATE, FrontEnd(cepstrum="lpc")) is None
