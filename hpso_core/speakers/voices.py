"""The enrolled speakers as numbers: frames in, scores and decisions out. Nothing here reads a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.calibration import Calibration, calibrate
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.metrics import normalise
from hpso_core.speakers.mixtures import log_likelihoods
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.ubm.committee import Committee
from hpso_core.speech.corpus.extractor import Extractor
from hpso_core.speech.features import feature_variance

SMALL_COMMITTEE = 2  # members that calibrate, or that detect impostors beside per-speaker mixtures


class ClipScores(NamedTuple):
    """For C clips and S speakers, in nats per frame."""

    scores: np.ndarray  # (C, S): the highest is the closest speaker
    claims: np.ndarray  # (C, S): the scores, normalised for verification
    claim_thresholds: np.ndarray  # (C, S): what each of those needs to be accepted
    match: np.ndarray  # (C,): the closest speaker against an unknown voice
    threshold: np.ndarray  # (C,): what that needs for the speaker to be known

    @property
    def known(self) -> np.ndarray:
        return self.match >= self.threshold


@dataclass(frozen=True, eq=False)
class Voices:
    names: list[str]
    extractor: Extractor
    committee: Committee
    calibration: Calibration
    mixtures: Batch | None = None  # one per speaker, in the paper's system

    @classmethod
    def prepare(
        cls,
        speakers: list[EnrolmentData],
        background: list[EnrolmentData],
        extractor: Extractor,
        settings: CommitteeSettings,
        n_components: int | None,
        seed: int | None,
    ) -> "Voices":
        """Train the background models and calibrate for these speakers. Nobody is enrolled yet."""
        front_end = extractor.front_end
        are_cepstra = extractor.n_features == front_end.n_features and not front_end.function
        n_cepstra = front_end.n_cepstra if are_cepstra else 0
        small = replace(settings, members=min(settings.members, SMALL_COMMITTEE))

        def train(frames: list[np.ndarray], chosen: CommitteeSettings = small) -> Committee:
            return Committee.train(
                frames + [data.frames for data in background], chosen, n_components, n_cepstra, seed
            )

        return cls(
            [], extractor, train([data.frames for data in speakers], settings), calibrate(speakers, train)
        )

    def adding(
        self, speakers: Mapping[str, EnrolmentData], train: Callable[[np.ndarray], Batch] | None
    ) -> "Voices":
        """With more speakers. `train` makes a speaker's own mixture, in the systems that have one."""
        mixtures = None
        if train:

            def own_mixture(name: str) -> Batch:
                try:
                    return train(speakers[name].frames)
                except HPSOError as error:
                    raise HPSOError(f"Speaker {name}: {error}") from None

            earlier = [self.mixtures] if self.mixtures else []
            mixtures = Batch.join(earlier + thread_map(own_mixture, list(speakers)))
        added, names, calibration = list(speakers.values()), [*self.names, *speakers], self.calibration
        if self.names:  # later speakers are calibrated against the committee as it stands
            calibration = calibration.joined(calibrate(added, lambda _: self.committee, len(self.names)))
        committee = self.committee.adding([data.frames for data in added])
        return replace(self, names=names, committee=committee, calibration=calibration, mixtures=mixtures)

    def without(self, index: int) -> "Voices":
        kept = [other for other in range(len(self.names)) if other != index]
        mixtures = self.mixtures[kept] if self.mixtures else None
        calibration = replace(self.calibration, margins=self.calibration.margins[kept])
        names = [self.names[other] for other in kept]
        return Voices(names, self.extractor, self.committee.keeping(kept), calibration, mixtures)

    @property
    def calibrates_claims(self) -> bool:
        """Whether a claim goes by its match. That allows an impostor adapted weights, so ours must be too."""
        return self.mixtures is None and self.committee.settings.adapt_weights

    def evidence(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """Each speaker's score summed over each clip, shape (C, S). With own mixtures it is equation (3)."""
        if self.mixtures is None:
            return self.committee.evidence(clips)[0]
        return log_likelihoods(self.mixtures, clips)

    def score(self, clips: Sequence[np.ndarray]) -> ClipScores:
        """Score each clip of frames against every speaker, and find the thresholds for its length."""
        cut = [self.calibration.pieces(clip) for clip in clips]
        pieces, counts = [piece for clip in cut for piece in clip], np.array([len(clip) for clip in cut])
        frames = np.array([len(clip) for clip in clips])

        def per_frame(sums: np.ndarray) -> np.ndarray:
            return np.add.reduceat(sums, counts.cumsum() - counts) / frames[:, None]

        evidence, unknown = self.committee.evidence(pieces)
        scores = per_frame(evidence if self.mixtures is None else self.evidence(pieces))
        matches = per_frame(evidence - unknown[:, None]) - self.calibration.margins
        threshold, claim_threshold, least_variance = (
            self.calibration.at(frames / counts, name)
            for name in ("threshold", "claim_threshold", "least_variance")
        )
        # A steady noise can resemble the pauses in somebody's room, so it is held below both thresholds.
        steady = np.array([feature_variance(clip) for clip in clips]) < least_variance
        ceiling = np.where(steady, np.minimum(threshold, claim_threshold) - 1, np.inf)
        matches, closest = np.minimum(matches, ceiling[:, None]), scores.argmax(axis=1)
        match = matches[np.arange(len(clips)), closest]
        if self.calibrates_claims:
            return ClipScores(
                scores, matches, np.broadcast_to(claim_threshold[:, None], scores.shape), match, threshold
            )
        # A claim must beat every other speaker's. Nothing will do if the voice is an impostor's.
        claims = normalise(scores)
        ranked = np.sort(np.c_[np.full(len(clips), -np.inf), claims])
        rivals = np.where(closest[:, None] == np.arange(len(self.names)), ranked[:, [-2]], ranked[:, [-1]])
        return ClipScores(
            scores, claims, np.where((match >= threshold)[:, None], rivals, np.inf), match, threshold
        )
