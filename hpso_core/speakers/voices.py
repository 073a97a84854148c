"""The enrolled speakers as numbers: frames in, scores and decisions out. Nothing here reads a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.calibration import Calibration
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.metrics import normalise
from hpso_core.speakers.mixtures import log_likelihoods, pooled
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.trials import CLIP_FRAMES, TRIAL, rehearse
from hpso_core.speakers.ubm.background import train_members
from hpso_core.speakers.ubm.committee import Committee, Evidence
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.extractor import Extractor, NarrowBandError
from hpso_core.speech.features import Analysis, analyse, feature_variance
from hpso_core.speech.telephone import lacks_bass

TELEPHONE_SHARE = 3 / 8  # of the members
NOISE_MARGIN = 2  # times the variance of white noise, which noises of other colours stay below
SPEECH_MARGIN = 0.3  # times that of the steadiest enrolled voice

Trainer = Callable[[np.ndarray], Batch]


class ClipScores(NamedTuple):
    """For C clips and S speakers."""

    scores: np.ndarray  # (C, S) in nats per frame: the highest is the closest speaker
    claims: np.ndarray  # (C, S): the scores, normalised for verification
    claim_thresholds: np.ndarray  # (C, S): what each of those needs to be accepted
    match: np.ndarray  # (C,): the log-likelihood ratio of the closest speaker against an impostor
    threshold: np.ndarray  # (C,): what that needs for the speaker to be known
    probability: np.ndarray  # (C,): that it is the closest speaker, and not another or a stranger

    @property
    def known(self) -> np.ndarray:
        return self.match >= self.threshold


@dataclass(frozen=True, eq=False)
class Voices:
    names: list[str]
    fingerprints: list[frozenset[str]]  # of each speaker's recordings, so that none is added twice
    extractor: Extractor
    committee: Committee
    calibration: Calibration
    mixtures: Batch | None = None  # one per speaker, in the paper's system
    telephone: Voices | None = None  # the same speakers in the telephone's band, for clips with no more

    @classmethod
    def prepare(
        cls,
        speakers: list[EnrolmentData],
        background: list[EnrolmentData],
        extractor: Extractor,
        settings: CommitteeSettings,
        n_components: int | None,
        seed: int | None,
    ) -> Voices:
        """Train the background models for these speakers. Nobody is enrolled yet."""
        front_end = extractor.front_end
        are_cepstra = extractor.n_features == front_end.n_features and not front_end.function
        # Full covariances would remember the frames that calibrate them, and so would a lone speaker's UBM.
        hears_all = settings.correlations is False and len(speakers) > 1
        training = [data if hears_all else data.split()[0] for data in speakers] + background
        members = train_members(training, settings, n_components, front_end.n_cepstra * are_cepstra, seed)
        committee = Committee.of(members, settings)
        calibration = Calibration(
            np.empty(0, TRIAL), 0, _noise_variance(extractor, speakers), committee.robust
        )
        telephone = None
        if speakers[0].telephone and extractor.telephone and not _are_calls(speakers, extractor):
            own, others = (
                [data.telephone for data in each if data.telephone] for each in (speakers, background)
            )
            fewer = replace(settings, members=int(np.ceil(TELEPHONE_SHARE * settings.members)))
            telephone = cls.prepare(own, others, extractor.telephone, fewer, n_components, seed)
        return cls([], [], extractor, committee, calibration, None, telephone)

    def adding(
        self, speakers: Mapping[str, EnrolmentData], train: Trainer | None, seed: int | None
    ) -> Voices:
        """With more speakers, or more speech of some who are here. `train` makes a speaker's own mixture."""
        place_of = {name: place for place, name in enumerate(dict.fromkeys([*self.names, *speakers]))}
        places, committee = [place_of[name] for name in speakers], self.committee
        mixtures = self._mixtures_with(speakers, places, train) if train else None
        heard, held_out = zip(*(data.split() for data in speakers.values()), strict=True)
        shares = committee.matched_shares(heard, places)
        committee = committee.adding(heard, places, shares, seed)
        calibration = self.calibration.adding(rehearse(committee, held_out, places, seed))
        committee = committee.adding(held_out, places, shares, seed)
        narrow = {name: data.telephone for name, data in speakers.items() if data.telephone}
        # Ready-made features cannot be narrowed, and that band must have everyone or nobody.
        telephone = None
        if self.telephone and len(narrow) == len(speakers):
            telephone = self.telephone.adding(narrow, train, seed)
        fingerprints = self.fingerprints_by_name()
        for name, data in speakers.items():
            fingerprints[name] = data.fingerprints.union(fingerprints.get(name, ()))
        return Voices(
            list(place_of),
            list(fingerprints.values()),
            self.extractor,
            committee,
            calibration,
            mixtures,
            telephone,
        )

    def fingerprints_by_name(self) -> dict[str, frozenset[str]]:
        return dict(zip(self.names, self.fingerprints, strict=True))

    def _mixtures_with(
        self, speakers: Mapping[str, EnrolmentData], places: list[int], train: Trainer
    ) -> Batch:
        def own_mixture(name: str) -> Batch:
            try:
                return train(speakers[name].frames)
            except HPSOError as error:
                raise HPSOError(f"Speaker {name}: {error}") from None

        mixtures = [self.mixtures[place] for place in range(len(self.names))] if self.mixtures else []
        for place, data, new in zip(
            places, speakers.values(), thread_map(own_mixture, list(speakers)), strict=True
        ):
            if place < len(self.names):
                mixtures[place] = pooled(
                    mixtures[place], self.committee.frames_of(place), new, len(data.frames)
                )
            else:
                mixtures.append(new)
        joined = Batch.join(mixtures)
        # The two halves of a pooled tied mixture each have a matrix of their own.
        is_untied = joined.covariance_type == "tied" and min(places) < len(self.names)
        return Batch(joined.values, "full") if is_untied else joined

    def without(self, index: int) -> Voices:
        kept = [other for other in range(len(self.names)) if other != index]
        return Voices(
            [self.names[other] for other in kept],
            [self.fingerprints[other] for other in kept],
            self.extractor,
            self.committee.keeping(kept),
            self.calibration.keeping(kept),
            self.mixtures and self.mixtures[kept],
            self.telephone and self.telephone.without(index),
        )

    def named(self, names: list[str]) -> Voices:
        return replace(self, names=names, telephone=self.telephone and self.telephone.named(names))

    def in_band[Read](self, read: Callable[[Extractor], Read]) -> tuple[Voices, Read]:
        """What `read` makes of a clip, in the widest band that it fills, and the voices in that band."""
        try:
            return self, read(
                replace(self.extractor, needs_bass=bool(self.telephone) and self.extractor.is_narrow)
            )
        except NarrowBandError:
            if not self.telephone:
                raise
        return self.telephone, read(self.telephone.extractor)

    def analyse(self, audio: Audio) -> tuple[Voices, Analysis]:
        return self.in_band(lambda extractor: extractor.analyse(audio))

    @property
    def calibrates_claims(self) -> bool:
        """Whether a claim goes by its LLR. That allows an impostor adapted weights, so ours must be too."""
        return self.mixtures is None and self.committee.settings.adapt_weights

    def evidence(self, frames: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Each speaker's summed score (len(ends), S) on a clip's first frames, as far as each of `ends`."""
        if self.mixtures is not None:
            return log_likelihoods(self.mixtures, np.split(frames, ends[:-1])).cumsum(axis=0)
        rows, first, before = [], 0, 0
        for piece in _pieces(frames):
            inside = ends[(ends > first) & (ends <= first + len(piece))] - first
            stops = np.union1d(inside, len(piece))
            found = self.committee.growing_evidence(np.split(piece, stops[:-1]), len(stops))
            sums = before + found.speakers * stops[:, None]
            rows.append(sums[: len(inside)])
            first, before = first + len(piece), sums[-1]
        return np.vstack(rows)

    def score(self, clips: Sequence[np.ndarray]) -> ClipScores:
        """Score each clip of frames against every speaker."""
        cut, rows = [_pieces(clip) for clip in clips], np.arange(len(clips))
        pieces, counts = [piece for clip in cut for piece in clip], np.array([len(clip) for clip in cut])
        frames, lengths = np.array([len(clip) for clip in clips]), np.array([len(piece) for piece in pieces])

        def per_frame(sums: np.ndarray) -> np.ndarray:
            return (np.add.reduceat(sums, counts.cumsum() - counts).T / frames).T

        evidence = Evidence(*(per_frame((part.T * lengths).T) for part in self.committee.evidence(pieces)))
        scores, calibration = evidence.speakers, self.calibration
        if self.mixtures is not None:
            scores = per_frame(log_likelihoods(self.mixtures, pieces))
        ratios = calibration.ratios(evidence, frames / counts, np.array(list(map(feature_variance, clips))))
        closest, threshold = scores.argmax(axis=1), np.full(len(clips), calibration.threshold)
        answer = ratios[rows, closest], threshold, calibration.probabilities(ratios)[rows, closest]
        if self.calibrates_claims:
            return ClipScores(scores, ratios, np.zeros(scores.shape), *answer)
        # A claim must beat every other speaker's. Nothing will do if the voice is an impostor's.
        claims, known = normalise(scores), answer[0] >= threshold
        ranked = np.sort(np.c_[np.full(len(clips), -np.inf), claims])
        rivals = np.where(closest[:, None] == np.arange(len(self.names)), ranked[:, [-2]], ranked[:, [-1]])
        return ClipScores(scores, claims, np.where(known[:, None], rivals, np.inf), *answer)


def _pieces(frames: np.ndarray) -> list[np.ndarray]:
    """A recording in equal pieces, none longer than the longest clips that are calibrated."""
    return np.array_split(frames, -(-len(frames) // CLIP_FRAMES[-1]))


def _are_calls(speakers: Sequence[EnrolmentData], extractor: Extractor) -> bool:
    """Whether most were enrolled by telephone, so that their own band is a telephone's already."""
    spectra = [data.spectra for data in speakers if data.spectra and extractor.is_narrow]
    return sum(lacks_bass(each.power, each.rate, each.front_end) for each in spectra) > len(speakers) / 2


def _noise_variance(extractor: Extractor, speakers: Sequence[EnrolmentData]) -> float:
    """Between that of steady noise and that of speech, by these features. Ready-made ones have no noise."""
    if not extractor.rate:
        return 0.0
    white = Audio(0.1 * np.random.default_rng(0).standard_normal(3 * extractor.rate, "f4"), extractor.rate)
    noise = feature_variance(analyse(white, extractor.front_end).frames)
    speech = min(feature_variance(data.frames) for data in speakers)
    return float(min(NOISE_MARGIN * noise, SPEECH_MARGIN * speech))
