import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import correlate

from hpso_core import HPSOError
from hpso_core.speech.decoding import opened_file, read_audio, read_rate
from tests.sounds import FORMATS, encode, hum

X = hum(seconds=2)
WAV = encode(X, 16000)


def likeness(audio, signal=X):
    """The correlation at the best lag, since lossy encoders add a delay."""
    heard = audio.resampled(16000).signal
    return correlate(heard, signal).max() / np.linalg.norm(heard) / np.linalg.norm(signal)


@pytest.mark.parametrize("kind", [*FORMATS, "sphere"])
def test_every_format_is_read_by_content_from_a_path_or_bytes(kind, tmp_path):
    content, path = encode(X, 16000, kind), tmp_path / "José #1.WAV"
    path.write_bytes(content)
    audio = read_audio(path)
    assert likeness(audio) > 0.97
    assert audio.seconds == pytest.approx(2, abs=0.1)
    assert audio.signal.std() == pytest.approx(X.std(), rel=0.1)
    assert read_rate(path) == audio.rate
    np.testing.assert_array_equal(read_audio(content).signal, audio.signal)


@pytest.mark.parametrize(
    ("kind", "scale"), [("wav", 2**15), ("wav24", 2**31), ("wav32", 2**31), ("float", 1)]
)
def test_samples_agree_with_scipy(kind, scale):
    content = encode(np.c_[X, hum(200, 2)], 44100, kind)
    rate, samples = wavfile.read(io.BytesIO(content))
    audio = read_audio(content)
    assert audio.rate == rate
    np.testing.assert_allclose(audio.signal, samples.mean(axis=1) / scale, atol=1e-6)


@pytest.mark.parametrize("kind", ["wav", "mp3", "m4a"])
@pytest.mark.parametrize("gains", [(1, -1), (0, 1)])
def test_a_silent_or_inverted_channel_does_no_harm(kind, gains):
    assert likeness(read_audio(encode(np.outer(X, gains), 16000, kind))) > 0.97


def test_eight_planar_channels():
    assert likeness(read_audio(encode(np.outer(X, np.eye(8)[1]), 16000, "m4a"))) > 0.97


@pytest.mark.parametrize("kind", ["wav", "flac", "sphere", "aiff", "mp3", "webm"])
def test_what_decodes_of_a_cut_off_file_is_used_and_the_shortfall_is_told(kind):
    content = encode(X, 16000, kind)
    audio = read_audio(content[: len(content) // 2])
    assert audio.seconds == pytest.approx(1, abs=0.25)
    assert likeness(audio, X[: round(audio.seconds * 16000)]) > 0.97
    assert audio.shortfall.startswith(f"Only {audio.seconds:.1f} s of 2.")
    assert not read_audio(content).shortfall


@pytest.mark.parametrize(
    ("kind", "share"), [("flac", 0.01), ("mp3", 0.01), ("m4a", 0.7), ("webm", 0.01), ("ogg", 0.01)]
)
def test_a_file_that_is_cut_off_before_any_sound_is_named(kind, share):
    content = encode(X, 16000, kind)
    with pytest.raises(HPSOError, match=r"^take 1: .*cut off"):
        read_audio(content[: int(share * len(content))], "take 1")


def test_the_sound_on_both_sides_of_a_hole_is_used():
    content = encode(X, 16000, "flac")
    audio = read_audio(content[:20000] + bytes(5000) + content[25000:])
    assert 1.2 < audio.seconds < 2
    np.testing.assert_allclose(audio.signal[-4000:], X[-4000:], atol=1e-4)


@pytest.mark.parametrize("kind", ["ogg", "m4a", "webm"])
def test_a_recording_that_was_paused_for_a_second_is_whole(kind):
    container_name, codec = FORMATS[kind]
    file, signal = io.BytesIO(), hum(seconds=4, rate=48000)
    with av.open(file, "w", container_name) as container:
        stream = container.add_stream(codec, 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(signal[None], format="flt", layout="mono")
        frame.rate, frame.pts = 48000, 0
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            if packet.pts > 2 * 48000:
                packet.pts = packet.dts = packet.pts + 48000
            container.mux(packet)
    assert read_audio(file.getvalue()).seconds == pytest.approx(4, abs=0.1)


def test_amr_with_silence_frames_is_read():
    speech, silence, no_data = b"\x3c" + bytes(31), b"\x44" + bytes(5), b"\x7c"
    audio = read_audio(b"#!AMR\n" + 50 * speech + silence + 7 * no_data + 50 * speech)
    assert (audio.rate, audio.seconds) == (8000, pytest.approx(2.08, abs=0.081))


def test_wma_in_a_wav_is_read_though_it_falls_a_little_short(monkeypatch):
    monkeypatch.setitem(FORMATS, "wma", ("wav", "wmav2"))
    audio = read_audio(encode(hum(seconds=5), 16000, "wma", bit_rate=32000))
    assert audio.seconds == pytest.approx(5, abs=0.1)
    assert not audio.shortfall


def test_shorten_coded_mu_law_names_the_tool_that_converts_it():
    header = b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    with pytest.raises(HPSOError, match="sph2pipe"):
        read_audio(header.ljust(1024) + b"ajkg" + bytes(99))


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "ogg", "m4a"])
@pytest.mark.parametrize("span", [(0, 0.5), (1.25, 1.75)])
def test_a_segment_is_that_stretch_of_the_whole(kind, span):
    content = encode(X, 16000, kind)
    whole, part = read_audio(content), read_audio(content, span=span)
    expected = whole.signal[round(span[0] * whole.rate) : round(span[1] * whole.rate)]
    np.testing.assert_allclose(part.signal, expected, atol=0.01)
    with pytest.raises(HPSOError, match="no sound there"):
        read_audio(content, span=(50, 51))


@pytest.mark.parametrize("unknown", [b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f", bytes(4)])
def test_a_streamed_wav_with_no_length_is_whole(unknown):
    data = WAV.index(b"data") + 4
    assert read_audio(WAV[:4] + unknown + WAV[8:data] + unknown + WAV[data + 4 :]).seconds == 2


def test_a_browser_recording_with_no_length_is_whole():
    assert likeness(read_audio(encode(X, 16000, "webm", live="1"))) > 0.97


@pytest.mark.parametrize("kind", ["mp3", "flac", "wav"])
def test_a_tag_after_the_sound_is_passed_over(kind):
    assert likeness(read_audio(encode(X, 16000, kind) + b"TAG" + b"Caf\xe9".ljust(125))) > 0.97


def test_joined_files_may_change_rate_and_channels():
    plain = {"write_xing": "0", "id3v2_version": "0"}
    second = hum(seconds=1, rate=44100)
    audio = read_audio(
        encode(X, 16000, "mp3", **plain) + encode(np.c_[second, second], 44100, "mp3", **plain)
    )
    assert audio.seconds == pytest.approx(3, abs=0.25)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{path}\n#EXT-X-ENDLIST\n"),
        ("list.wav", "ffconcat version 1.0\nfile real.mp3\n"),
        ("notes.mp3", "Some words about the recording.\n" * 99),
    ],
)
def test_playlists_and_scripts_are_refused(name, script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.mp3").write_bytes(encode(X, 16000, "mp3"))
    (tmp_path / name).write_text(script.format(path=tmp_path / "real.mp3"))
    with pytest.raises(HPSOError, match=f"{name}: Not audio"):
        read_audio(name)


def test_bad_files_say_why(tmp_path):
    for source, cause in [
        (b"", "empty"),
        (tmp_path / "gone.wav", "gone.wav: No such file"),
        ("nul\0.wav", "name"),
        (b"RIFX" + WAV[4:], "Big-endian"),
        (encode(X, 1000), "sample rate is 1000"),
        (encode(X * np.nan, 16000, "float"), "NaN"),
    ]:
        with pytest.raises(HPSOError, match=cause):
            read_audio(source)


def test_too_long_a_sound_is_refused_from_its_header():
    content = bytearray(encode(X, 16000, "flac"))
    content[22:26] = (4 * 3600 * 16000).to_bytes(4, "big")  # STREAMINFO's count of samples
    with pytest.raises(HPSOError, match="3 hours"):
        read_audio(bytes(content))


def test_too_long_a_sound_is_refused_without_a_header(monkeypatch):
    monkeypatch.setattr("hpso_core.speech.audio.MAX_HOURS", 1 / 3600)
    with pytest.raises(HPSOError, match="longer than the limit"):
        read_audio(encode(X, 16000, "webm", live="1"))


def test_too_large_a_file_is_refused():
    with pytest.raises(HPSOError, match="limit of 1 MB"), opened_file(bytes(10**6 + 1), "big", 10**6):
        pass


def test_only_the_mix_of_a_long_file_is_held_whole(tmp_path):
    samples = np.tile((X * 32768).astype(np.int16), 400)
    wavfile.write(tmp_path / "long.wav", 16000, np.c_[samples, samples])
    tracemalloc.start()
    audio = read_audio(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(audio.signal, samples / np.float32(32768))
    assert peak < 1.6 * audio.signal.nbytes


def test_threads_agree():
    files = [encode(X, 16000, kind) for kind in ("wav", "flac", "mp3")] * 8
    with ThreadPoolExecutor(4) as pool:
        for content, audio in zip(files, pool.map(read_audio, files), strict=True):
            np.testing.assert_array_equal(audio.signal, read_audio(content).signal)


@pytest.mark.parametrize("kind", ["wav", "flac", "sphere", "mp3", "m4a", "webm", "ogg"])
def test_damage_gives_finite_sound_or_our_error(kind):
    rng, content = np.random.default_rng(0), encode(X[:8000], 16000, kind)
    for _ in range(60):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(0, rng.choice([100, len(content)]), 4)] = rng.integers(0, 256, 4)
        try:
            assert np.isfinite(read_audio(damaged.tobytes(), "take").signal).all()
        except HPSOError as error:
            assert str(error).startswith("take: ")
