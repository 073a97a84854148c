"""Make test audio: synthetic voices, and files of any format."""

import io
import zipfile

import av
import numpy as np
import soxr

# A name for each kind of file: its container and its codec.
FORMATS = {
    "wav": ("wav", "pcm_s16le"),
    "wav8": ("wav", "pcm_u8"),
    "wav24": ("wav", "pcm_s24le"),
    "wav32": ("wav", "pcm_s32le"),
    "float": ("wav", "pcm_f32le"),
    "mulaw": ("wav", "pcm_mulaw"),
    "aiff": ("aiff", "pcm_s16be"),
    "flac": ("flac", "flac"),
    "mp3": ("mp3", "libmp3lame"),
    "ogg": ("ogg", "libopus"),
    "m4a": ("ipod", "aac"),
    "webm": ("webm", "libopus"),
}


def hum(pitch=120, seconds=1.0, rate=16000, seed=0):
    """A vowel-like buzz whose pitch and timbre stand for a speaker. Each seed gives another take."""
    rng = np.random.default_rng(seed)
    times = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.05 * np.sin(9 * times + rng.uniform(0, 6)))) / rate
    signal = sum(np.sin(k * phase) / (1 + abs(k - 4)) for k in range(1, int(3500 / pitch)))
    return (0.1 * signal + rng.normal(0, 0.003, len(times))).astype(np.float32)


def encode(signal, rate, kind="wav", bit_rate=None, **options):
    """The bytes of a file of one of `FORMATS`, or "sphere". The signal is (N,) or (N, channels)."""
    samples = np.asarray(signal, np.float32).reshape(len(signal), -1)
    if kind == "sphere":
        return _sphere(samples, rate)
    container_name, codec = FORMATS[kind]
    if codec == "libopus":
        samples, rate = soxr.resample(samples, rate, 48000), 48000
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[samples.shape[1]]
    frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1).copy(), format="flt", layout=layout)
    frame.rate, frame.pts = rate, 0
    file = io.BytesIO()
    with av.open(file, "w", container_name, container_options=options) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def _sphere(samples, rate):
    header = (
        f"NIST_1A\n   1024\nchannel_count -i {samples.shape[1]}\nsample_count -i {len(samples)}\n"
        f"sample_rate -i {rate}\nsample_n_bytes -i 2\nsample_byte_format -s2 01\nend_head\n"
    )
    return header.encode().ljust(1024) + np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


def write_files(folder, files):
    """Write a mapping from relative path to bytes, and return the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zip_bytes(files):
    """A zip of a mapping from relative path to bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
