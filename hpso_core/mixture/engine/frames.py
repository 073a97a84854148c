"""Training or test frames: checked once, then laid out as the fast pass reads them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hpso_core.mixture.checks import LARGEST, finite_frames, frame_array
from hpso_core.mixture.engine.kernel import BLOCK, column_ranges, fill_phi
from hpso_core.mixture.engine.threads import thread_ranges

UNWEIGHTED = np.empty(0)
THREADED_VALUES = 200_000  # fewer are done before another thread has woken


@dataclass(frozen=True, eq=False)
class Frames:
    """Frames with Φ = [1, z, z²], where z = (x - centre) / scale, in float32 blocks that stay in cache."""

    values: np.ndarray  # (T, L), as given
    low: np.ndarray  # (L,)
    high: np.ndarray  # (L,)
    centre: np.ndarray  # (L,)
    scale: np.ndarray  # (L,)
    phi: np.ndarray  # (blocks, 2L + 1, BLOCK)
    weights: np.ndarray  # (T,), or empty if every row counts once
    mass: float  # how many frames the rows stand for

    @classmethod
    def of(cls, X: Any, centre: np.ndarray | None = None, weights: np.ndarray = UNWEIGHTED) -> Frames:
        """Check and prepare `X`. Any `centre` gives the same results; one amid the models is fastest."""
        values = frame_array(X)
        low, high = np.array(column_ranges(values), float)
        if not -LARGEST <= low.min() <= high.max() <= LARGEST:
            finite_frames(values)  # names the value
        if centre is None:
            centre = values[:: len(values) // 512 + 1].mean(axis=0, dtype=float)
        # A power of two changes no rounding, so a frame's score does not depend on the other frames.
        scale = np.ldexp(1.0, np.frexp(np.maximum(high - centre, centre - low))[1].clip(-400, None))
        phi = _aligned_blocks(-(-len(values) // BLOCK), 2 * values.shape[1] + 1)
        thread_ranges(
            lambda first, last: fill_phi(values, centre, scale, phi, first, last),
            len(phi),
            parallel=values.size > THREADED_VALUES,
        )
        return cls(values, low, high, centre, scale, phi, weights, float(weights.sum()) or len(values))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> Frames:
        return Frames.of(self.values[rows], weights=self.weights[rows] if self.weights.size else UNWEIGHTED)

    def sample(self, count: int, rng: np.random.Generator) -> Frames:
        """At most `count` frames, drawn without replacement."""
        return self if count >= len(self) else self.take(np.sort(rng.choice(len(self), count, replace=False)))


def _aligned_blocks(count: int, rows: int) -> np.ndarray:
    """Empty blocks that start on a 64-byte cache line, where the matrix products run a tenth faster."""
    memory = np.empty(count * rows * BLOCK + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: len(memory) - 16].reshape(count, rows, BLOCK)
