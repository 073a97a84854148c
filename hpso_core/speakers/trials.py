"""Rehearsals on held-out enrolment speech, from which calibration learns what a match is worth.

The last quarter of a speaker's speech is matched against models that have not heard it. Only the matches
are kept, each with its speaker, so that the roster can change without anybody's audio.
"""

from collections.abc import Sequence

import numpy as np

from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.ubm.augment import EVERYDAY
from hpso_core.speakers.ubm.committee import Committee

# A clip is matched against its own speaker and against rivals. So is an impostor who is made from it.
TARGET, RIVAL, PSEUDO_IMPOSTOR = range(3)
TRIAL = np.dtype(
    [
        ("speaker", "i4"),  # whose clip it is
        ("model", "i4"),  # whom it is matched against
        ("kind", "i1"),
        ("changed", "?"),  # whether it went through a simulated channel
        ("frames", "i2"),
        ("match", "f4"),
        ("mismatch", "f4"),
        ("unknown", "f4"),
        ("cohort", "f4"),  # see `cohort_scores`
        ("cohort_size", "i2"),
    ]
)
CLIP_FRAMES = (12, 50, 100, 200, 400)
CLIPS, MOST_CLIPS = 24, 8  # of each sort: shared among the roster, and of one speaker
LARGE_ROSTER = 60  # from here on one clip each is enough, and before it two
MOST_RIVALS = 24
HEAT = 64  # speakers who rehearse against each other: everyone against everyone would take quadratic time
COHORT = 4  # speakers of a heat, and the same share of a larger roster
IMPOSTOR_WARPS = (0.06, 0.2)
FEW_SPEAKERS, LONE_SHARE = 8, 0.55
WARP_SHARES = {"wide": 1, "narrow": 1, "telephone": 0.7}  # in less of the band, real voices are more alike
PITCH_WARP_SHARES = {"wide": 1, "narrow": 0.7, "telephone": 0.55}
# Held-out speech is from the enrolment's own sitting, and another day's scores about half as much. So targets
# lose this share of their score. Not in less of the band, where that would mostly let strangers in.
LATER_LOSS = 0.25


def cohort_scores(scores: np.ndarray) -> np.ndarray:
    """For each score (C, S), the mean of the clip's best scores against other speakers: adaptive T-norm.

    A stranger who resembles one speaker tends to resemble a few, above all in a roster of like voices.
    """
    S = scores.shape[1]
    if not S:
        return scores
    size = min(S - 1, COHORT * max(S, HEAT) // HEAT)
    best = np.sort(scores)[:, -size - 1 :]
    # Of one more than are needed, drop the score itself if it is among them, and else the least.
    return (best.sum(axis=1, keepdims=True) - np.maximum(scores, best[:, :1])) / max(size, 1)


def rehearse(
    committee: Committee, held_out: Sequence[EnrolmentData], places: Sequence[int], seed: int | None
) -> np.ndarray:
    """The trials of each of the speakers at `places` in the committee, from their `held_out` speech."""
    everyone = np.random.default_rng(seed).permutation(len(committee.voices[0]))
    n_heats, found = -(-len(places) // HEAT), []
    for first in range(n_heats):
        own = places[first::n_heats]
        roster = np.union1d(own, everyone[~np.isin(everyone, own)][: HEAT - len(own)])
        within = np.searchsorted(roster, own).tolist()
        trials = _heat(committee.keeping(roster.tolist()), held_out[first::n_heats], within, seed)
        trials["speaker"], trials["model"] = roster[trials["speaker"]], roster[trials["model"]]
        found.append(trials)
    return np.concatenate(found)


def _heat(
    committee: Committee, held_out: Sequence[EnrolmentData], places: Sequence[int], seed: int | None
) -> np.ndarray:
    S = len(committee.voices[0])
    count = int(np.clip(CLIPS // S, 1 + (S < LARGE_ROSTER), MOST_CLIPS))

    def of_speaker(job: tuple[EnrolmentData, int]) -> np.ndarray:
        data, speaker = job
        rng, lengths = data.random(seed), [size for size in CLIP_FRAMES if size <= len(data.frames)]
        clips, impostor, changed = _clips(data, _warps(data, count, S, rng), lengths[-1], rng)
        parts = [part for clip in clips for part in np.split(clip, lengths[:-1])]
        evidence = committee.growing_evidence(parts, len(lengths))
        # Each clip meets its own speaker and some others. Only the first counts for a pseudo-impostor.
        others = rng.permutation(np.delete(np.arange(S), speaker))[:MOST_RIVALS]
        models = np.r_[speaker, others]
        trials = np.empty((len(clips), len(lengths), len(models)), TRIAL)
        trials["speaker"], trials["model"], trials["frames"] = speaker, models, np.c_[lengths]
        trials["kind"], trials["changed"] = np.where(models == speaker, TARGET, RIVAL), changed[:, None, None]
        trials["match"] = evidence.matches[:, models].reshape(trials.shape)
        trials["mismatch"] = evidence.mismatch.reshape(*trials.shape[:2], 1)
        trials["unknown"] = evidence.unknown.reshape(*trials.shape[:2], 1)
        # For a rival's claim the clip plays a stranger, whose own model is not in the cohort.
        as_stranger = cohort_scores(np.delete(evidence.speakers, speaker, axis=1))
        cohorts = np.insert(as_stranger, speaker, cohort_scores(evidence.speakers)[:, speaker], axis=1)
        trials["cohort"] = cohorts[:, models].reshape(trials.shape)
        trials["cohort_size"] = np.where(models == speaker, S - 1, S - 2)
        trials["kind"][impostor] = PSEUDO_IMPOSTOR
        if data.spectra and data.spectra.band == "wide":
            own_scores = evidence.speakers[:, speaker].reshape(trials.shape[:2])
            trials["match"][~impostor, :, 0] -= LATER_LOSS * own_scores[~impostor]
        return np.concatenate([trials[~impostor].ravel(), trials[impostor, :, 0].ravel()])

    return np.concatenate(thread_map(of_speaker, list(zip(held_out, places, strict=True))))


def _warps(data: EnrolmentData, count: int, n_speakers: int, rng: np.random.Generator) -> np.ndarray:
    """Up and down in turn, and evenly over the sizes that make a voice about as near as a near stranger's."""
    signs = rng.choice([-1, 1]) * (-1) ** np.arange(count)
    warps = signs * np.interp(rng.permutation(count) + rng.random(), [0, count], IMPOSTOR_WARPS)
    if not data.spectra:
        return warps
    band, front_end = data.spectra.band, data.spectra.front_end
    if 2 * front_end.n_cepstra <= front_end.n_mels:
        return warps * WARP_SHARES[band]
    # UBMs that resolve the pitch tell a voice from its own warps too easily, most of all with few voices.
    return warps * np.interp(n_speakers, [1, FEW_SPEAKERS], [LONE_SHARE, 1]) * PITCH_WARP_SHARES[band]


def _clips(
    data: EnrolmentData, warps: np.ndarray, length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames (clips, length, L), which are a pseudo-impostor's, and which are in a changed channel."""
    stretches = data.stretches(count := len(warps), length)
    voices = [stretches[index] for index in range(count)]
    voices += [voice.pseudo_speaker(warp, rng) for voice, warp in zip(voices, warps, strict=True)]
    clips, impostor = np.array([voice.frames for voice in voices]), np.arange(2 * count) >= count
    if not data.spectra:
        return clips, impostor, np.zeros(len(clips), bool)
    spectra = data.spectra.like(np.array([voice.spectra.power for voice in voices if voice.spectra]))
    degraded = spectra.degraded(rng, EVERYDAY).features()
    return np.r_[clips, degraded], np.tile(impostor, 2), np.arange(2 * len(clips)) >= len(clips)
