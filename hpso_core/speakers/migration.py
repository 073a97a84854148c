"""Turn the contents of an older model file into those of today's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtri

from hpso_core.speakers.calibration import near_impostors
from hpso_core.speakers.trials import PSEUDO_IMPOSTOR, TARGET, TRIAL

SPREAD = 0.6  # nats per frame: the usual standard deviation of matches, which version 1 did not record
LEAST_ERROR = 0.005
TRIALS = 200  # of each kind and length, shared among the speakers


def from_version_1(
    header: dict[str, Any], arrays: Mapping[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Its members were all of one kind, without a session subspace, so every score stays as it was."""
    committee, arrays = header["committee"], dict(arrays)
    table, margins = arrays.pop("calibration"), arrays.pop("margins")
    arrays["robust"] = np.full(committee["members"], committee["augment"] and header["rate"] is not None)
    arrays["trials"], arrays["noise"] = _trials(table, margins), table[:1, 7]
    return header | {"telephone": None, "covariance_type": "diag" if "mixtures" in arrays else None}, arrays


def with_switches_off(header: dict[str, Any]) -> dict[str, Any]:
    """A file that does not name a switch was enrolled without it, and must be scored without it."""
    off = {"sessions": False, "saturate": False}
    system = header["system"] if header["covariance_type"] else off | header["system"]
    return header | {"system": system, "committee": off | header["committee"]}


def _trials(table: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Version 1 kept thresholds and error rates, and not the trials. These are trials that would give them.

    For each length, targets and impostors are two normal distributions, one on each side of the threshold.
    """
    frames, thresholds, rates = table[:, :1], table[:, 1:2], np.nanmean(table[:, 2:4], axis=1, keepdims=True)
    half_gap = -SPREAD * ndtri(rates.clip(LEAST_ERROR, 0.45))
    # The regression will lean away from the impostors, who weigh more.
    middle = thresholds - np.log(near_impostors(len(margins))) * SPREAD**2 / (2 * half_gap)
    count = max(8, TRIALS // len(margins))
    scatter = SPREAD * ndtri((np.arange(count) + 0.5) / count)
    trials = np.zeros((len(margins), 2, len(table), count), TRIAL)
    trials["speaker"] = trials["model"] = np.arange(len(margins))[:, None, None, None]
    trials["kind"], trials["frames"] = np.reshape([TARGET, PSEUDO_IMPOSTOR], (2, 1, 1)), frames
    trials["match"] = margins[:, None, None, None] + [middle + half_gap, middle - half_gap] + scatter
    return trials.ravel()
