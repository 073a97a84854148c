"""Open-set calibration: the thresholds that tell an enrolled speaker from an impostor (a stranger).

They come from cross-validation on the enrolment audio. Each fold trains a small committee without some
speakers, who act as impostors, and without a part of everyone's audio, which supplies the test clips.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.ubm.committee import Committee
from hpso_core.speech.features import feature_variance

FOLDS = 4
CLIP_FRAMES = (12, 50, 100, 200, 400)
ALL_FRAMES, SPEAKER_FRAMES = 1_000_000, (1600, 12_000)  # calibration copies the frames that it uses
CLIPS_PER_FOLD = 200
STEADY = 0.15  # a clip with under this share of the enrolment clips' median `feature_variance` is not a voice
COLUMNS = (
    "frames",
    "threshold",
    "enrolled_rejected",
    "strangers_accepted",
    "claim_threshold",
    "true_claims_rejected",
    "false_claims_accepted",
    "least_variance",
)


@dataclass(frozen=True, eq=False)
class Calibration:
    table: np.ndarray  # a row of COLUMNS for each length of clip
    margins: np.ndarray  # (S,) how much more than the thresholds each speaker needs

    def pieces(self, x: np.ndarray) -> list[np.ndarray]:
        """Cut a recording into equal pieces, none longer than the longest clips that were calibrated."""
        return np.array_split(x, int(np.ceil(len(x) / self.table[-1, 0])))

    def at(self, frames: np.ndarray, column: str) -> np.ndarray:
        """A column's value for clips of these lengths."""
        return np.interp(np.log(frames), np.log(self.table[:, 0]), self.table[:, COLUMNS.index(column)])

    def joined(self, later: "Calibration") -> "Calibration":
        """With speakers who were added later. The tables are averaged, weighted by their speakers."""
        margins = np.concatenate([self.margins, later.margins])
        table, rows = self.table.copy(), min(len(self.table), len(later.table))
        ours, theirs = table[:rows], later.table[:rows]
        ours[:] = np.where(np.isnan(ours), theirs, ours + (theirs - ours) * len(later.margins) / len(margins))
        return Calibration(table, margins)


def _clips(x: np.ndarray, length: int) -> list[np.ndarray]:
    """Clips of `length` frames. A speaker with less speech than most gives one that is up to half shorter."""
    starts = range(0, max(len(x) - length, 0) + 1, length) if 2 * len(x) >= length else ()
    return [x[start : start + length] for start in starts]


def calibrate(
    speakers: Sequence[EnrolmentData], train: Callable[[list[np.ndarray]], Committee], earlier: int = 0
) -> Calibration:
    """Calibrate on each speaker's frames.

    `train` makes a committee from the frames that a fold enrols, beside `earlier` enrolled speakers.
    """
    most = int(np.clip(ALL_FRAMES / len(speakers), *SPEAKER_FRAMES))
    parts = {earlier + s: data.folds(FOLDS, most) for s, data in enumerate(speakers)}
    usual = np.median([len(own[-1][0]) for own in parts.values()])
    lengths = [length for length in CLIP_FRAMES if length <= usual]

    def run_fold(fold: int) -> list[Trials]:
        enrolled = [s for s in parts if s % FOLDS != fold] or ([] if earlier else [0])
        training = [
            np.vstack([x for part in parts[s][:fold] + parts[s][fold + 1 :] for x in part]) for s in enrolled
        ]
        committee, trials = train(training).adding(training) if training else train(training), []
        held_out = [(s, x) for s, own in parts.items() for x, _ in ([own[fold]] if s in enrolled else own)]
        for length in lengths:
            offered = [(s, clip) for s, x in held_out for clip in _clips(x, length)]
            chosen = np.random.default_rng(fold).permutation(len(offered))[:CLIPS_PER_FOLD]
            who, clips = zip(*(offered[index] for index in chosen), strict=True)
            evidence, unknown = committee.evidence(clips)
            matches = np.full((len(clips), earlier + len(parts)), -np.inf)
            matches[:, [*range(earlier), *enrolled]] = (evidence - unknown[:, None]) / [
                [len(x)] for x in clips
            ]
            trials.append(Trials(np.array(who), matches))
        return trials

    folds = zip(*thread_map(run_fold, range(FOLDS)), strict=True)
    by_length = [Trials(*map(np.concatenate, zip(*trials, strict=True))) for trials in folds]
    margins, rows = by_length[-1].margins(), []
    for length, trials in zip(lengths, by_length, strict=True):
        targets, impostors, non_targets = trials.scores()
        known, claim = eer_threshold(targets, impostors), eer_threshold(targets, non_targets)
        targets, impostors, non_targets = Trials(trials.speakers, trials.matches - margins).scores()
        openings = [feature_variance(x[: max(length, 20)]) for own in parts.values() for x, _ in own]
        least = STEADY * np.nan_to_num(np.median(openings), posinf=0)
        rates = error_rates(known, targets, impostors), error_rates(claim, targets, non_targets)
        rows.append([length, known, *rates[0], claim, *rates[1], least])
    return Calibration(np.array(rows), margins[earlier:])


class Trials(NamedTuple):
    """C clips, matched against S speakers."""

    speakers: np.ndarray  # (C,) who spoke each clip
    matches: np.ndarray  # (C, S), and -inf for a speaker who was not enrolled at the time

    def _claims(self) -> tuple[np.ndarray, np.ndarray]:
        """Which matches are target trials (the clip's own speaker), and which are non-target trials."""
        own, enrolled = self.speakers[:, None] == np.arange(self.matches.shape[1]), np.isfinite(self.matches)
        return own & enrolled, ~own & enrolled

    def scores(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The matches of target trials, the best match of each impostor's clip, and non-target matches."""
        targets, non_targets = self._claims()
        return (
            self.matches[targets],
            self.matches[~targets.any(axis=1)].max(axis=1),
            self.matches[non_targets],
        )

    def margins(self) -> np.ndarray:
        """How far each speaker's own threshold lies above the common one, shape (S,).

        Where only some speakers share a microphone, impostors come much nearer to them than to the others.
        So each needs a match at least half way from their nearest impostor's to their own.
        """
        common, (targets, non_targets) = eer_threshold(*self.scores()[:2]), self._claims()
        impostors, margins = (
            non_targets & ~targets.any(axis=1, keepdims=True),
            np.zeros(self.matches.shape[1]),
        )
        for s in np.flatnonzero(targets.any(axis=0) & impostors.any(axis=0)):
            who = np.unique(self.speakers[impostors[:, s]], return_inverse=True)[1]
            nearest = (np.bincount(who, self.matches[impostors[:, s], s]) / np.bincount(who)).max()
            margins[s] = max(0, (self.matches[targets[:, s], s].mean() + nearest) / 2 - common)
        return margins


def eer_threshold(targets: np.ndarray, non_targets: np.ndarray) -> float:
    """The threshold at which both errors are equally likely.

    The scores are blurred a little, so that where the two sets do not overlap it lies amid the gap.
    """
    blur = 0.1 * targets.std() + 1e-9
    if not len(non_targets):  # one speaker alone has no impostors
        return float(np.quantile(targets, 0.05) - blur)
    low, high = sorted([np.median(non_targets), np.median(targets)])
    for _ in range(30):
        threshold = (low + high) / 2
        leads = (targets - threshold) / blur, (threshold - non_targets) / blur
        missed, accepted = (np.logaddexp.reduce(-np.logaddexp(0, lead)) - np.log(len(lead)) for lead in leads)
        low, high = (threshold, high) if missed < accepted else (low, threshold)
    return float(threshold)


def error_rates(threshold: float, targets: np.ndarray, non_targets: np.ndarray) -> tuple[float, float]:
    """The shares of target scores that it rejects, and of non-target scores that it accepts."""
    return float((targets < threshold).mean()), float((non_targets >= threshold).mean()) if len(
        non_targets
    ) else np.nan
