"""LPCCs: the cepstrum of the all-pole filter that predicts each frame's samples from those before them."""

import librosa
import numpy as np


def lpc_cepstra(frames: np.ndarray, n_cepstra: int) -> np.ndarray:
    """c₁ to c_n for each row of tapered samples, from a predictor of the same order, by Burg's method.

    For the filter 1 / (1 + Σ a_k z⁻ᵏ), c_n = -a_n - Σ_{k<n} (k / n) c_k a_{n-k}.
    """
    a = librosa.lpc(frames.astype(float), order=n_cepstra)
    c = np.zeros_like(a)
    for n in range(1, n_cepstra + 1):
        c[:, n] = -a[:, n] - (c[:, 1:n] * a[:, n - 1 : 0 : -1]) @ np.arange(1, n) / n
    return c[:, 1:].astype(np.float32)
