"""The committee: an ensemble of UBMs, each adapted to every speaker, whose scores are averaged.

Adaptation is MAP (maximum a posteriori), which moves each mean part of the way towards the speaker's frames.
A frame's posteriors come from the UBM, and are not computed again for each speaker. A clip's log-likelihood
ratio then needs only its statistics, so scoring all speakers is one matrix product. Lesson 8 teaches it.

*Robust* members learn from degraded copies too, and discount what a room or a microphone might have done.
*Matched* members allow only for a slight change of colour, and are sharper where little has changed. A clip
is judged mostly by the kind whose UBMs explain it better.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from hpso_core.mixture.engine import batches, thread_map
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.ubm.model import SLAB, UBM
from hpso_core.speakers.ubm.sessions import SessionScorer

WEIGHT_RELEVANCE = 4  # frames per component
# The log-odds for the robust members: at a tie, and for each nat per frame by which their UBMs lead.
TIE_ODDS, GATE = 0.6, 3
COPY_STRETCH = 33  # frames: the more channels a voice is heard through, the less any one of them sticks to it
SATURATION = 8  # frames of a clip in one component, at which each counts half
UNKNOWN_SHARE = 0.2
MAX_FRAMES = 12_000  # of a speaker, whose degraded copy is made at once
MAX_CLIPS = 256  # clips whose statistics are held at once


class Evidence(NamedTuple):
    """For C clips, in nats per frame. The first two are log-likelihood ratios against the background."""

    speakers: np.ndarray  # (C, S)
    unknown: np.ndarray  # (C,) what an unknown voice's own model might score
    mismatch: np.ndarray  # (C,) the robust members' share of the vote, from 0 to 1

    @property
    def matches(self) -> np.ndarray:
        """The speakers' scores, normalised so that they compare from clip to clip."""
        return self.speakers - self.unknown[:, None]


@dataclass(frozen=True, eq=False)
class Committee:
    settings: CommitteeSettings
    members: list[UBM]
    voices: list[np.ndarray]  # for each member, every speaker's Baum-Welch statistics (S, M, 1 + L)

    @classmethod
    def of(cls, members: list[UBM], settings: CommitteeSettings) -> Committee:
        """With nobody enrolled."""
        shapes = [(0, len(member.counts), 1 + len(member.columns)) for member in members]
        return cls(settings, members, [np.empty(shape, np.float32) for shape in shapes])

    @property
    def robust(self) -> bool:
        return any(member.robust for member in self.members)

    def _statistics(self, speakers: Sequence[EnrolmentData], seed: int | None) -> list[np.ndarray]:
        """As in `voices`. They are sums, so those of more speech can simply be added."""

        def of_speaker(data: EnrolmentData) -> list[np.ndarray]:
            parts = np.array_split(np.arange(len(data.frames)), -(-len(data.frames) // MAX_FRAMES))
            return [np.sum(own, axis=0) for own in zip(*(of_part(data[rows]) for rows in parts), strict=True)]

        def of_part(data: EnrolmentData) -> list[np.ndarray]:
            both = data.frames
            if data.spectra and self.robust:
                copy = data.degraded(-(-len(data.frames) // COPY_STRETCH), COPY_STRETCH, data.random(seed))
                both = np.vstack([data.frames, *copy])
            # The copy says nothing new about the voice, so the two together count as one.
            weight = len(data.frames) / len(both)

            def of_member(member: UBM) -> np.ndarray:
                if member.robust:
                    return member.baum_welch_statistics(both) * weight
                return member.baum_welch_statistics(data.frames)

            return thread_map(of_member, self.members)

        return [np.array(own) for own in zip(*thread_map(of_speaker, speakers), strict=True)]

    def adding(
        self, speakers: Sequence[EnrolmentData], places: Sequence[int], shares: np.ndarray, seed: int | None
    ) -> Committee:
        """With this speech added to the speakers at `places`. Those past the last are new speakers.

        Matched members count each one's speech by its entry in `shares`, and robust ones in full.
        """
        voices = []
        for member, old, new in zip(self.members, self.voices, self._statistics(speakers, seed), strict=True):
            voices.append(np.pad(old, [(0, max(max(places) + 1 - len(old), 0)), (0, 0), (0, 0)]))
            voices[-1][list(places)] += new if member.robust else shares[:, None, None] * new
        return replace(self, voices=voices)

    def matched_shares(self, speakers: Sequence[EnrolmentData], places: Sequence[int]) -> np.ndarray:
        """For `adding`. More speech of a known voice counts as far as the matched members would judge it.

        Otherwise a second microphone would blur what they know of the first.
        """
        shares = np.ones(len(places), np.float32)
        if known := [s for s, place in enumerate(places) if place < len(self.voices[0])]:
            one_voice = self.keeping([0])  # only the UBMs decide, so the roster need not be adapted
            shares[known] -= one_voice.evidence([speakers[s].frames[:SLAB] for s in known]).mismatch
        return shares

    def frames_of(self, speaker: int) -> float:
        return float(self.voices[0][speaker, :, 0].sum())

    def keeping(self, speakers: Sequence[int]) -> Committee:
        return replace(self, voices=[voices[list(speakers)] for voices in self.voices])

    @cached_property
    def _adapted(self) -> list[_Adapted]:
        return [_Adapted(*each, self.settings) for each in zip(self.members, self.voices, strict=True)]

    def evidence(self, clips: Sequence[np.ndarray]) -> Evidence:
        step = int(np.clip(SLAB * len(clips) // sum(map(len, clips)), 1, MAX_CLIPS))
        self._adapted  # noqa: B018 - made once, and not by each thread
        groups = thread_map(self.growing_evidence, batches(clips, step))
        return Evidence(*map(np.concatenate, zip(*groups, strict=True)))

    def growing_evidence(self, parts: Sequence[np.ndarray], per_clip: int = 1) -> Evidence:
        """Of each clip as far as the end of each of its parts. Every `per_clip` parts make a clip."""
        x, bounds = np.vstack(parts), np.cumsum([0, *map(len, parts)])

        def so_far(sums: np.ndarray) -> np.ndarray:
            for part in range(1, per_clip):  # several times quicker than cumsum along a short axis
                sums[part::per_clip] += sums[part - 1 :: per_clip]
            return sums

        frames, adapted = so_far(np.diff(bounds)), self._adapted

        def of_member(k: int) -> tuple[np.ndarray, np.ndarray]:
            statistics, likelihood = self.members[k].statistics(x, bounds)
            # Saturation does not add up, so the sums must be made first.
            ratios = adapted[k].ratios(so_far(statistics.swapaxes(0, 1)).swapaxes(0, 1))
            return ratios / frames[:, None], so_far(likelihood) / frames

        votes, likelihoods = zip(*thread_map(of_member, range(len(adapted))), strict=True)
        robust, mismatch = np.array([member.robust for member in self.members]), np.zeros(len(parts))
        if robust.all() or not robust.any():
            vote = np.mean(votes, axis=0)
        else:
            leads = [one - twin for one, twin in zip(likelihoods[::2], likelihoods[1::2], strict=False)]
            mismatch = expit(TIE_ODDS + GATE * np.mean(leads, axis=0))
            robust_vote, matched_vote = np.mean(votes[::2], axis=0), np.mean(votes[1::2], axis=0)
            vote = matched_vote + mismatch[:, None] * (robust_vote - matched_vote)
        return Evidence(vote[:, 1:], vote[:, 0], mismatch)


def saturated(statistics: np.ndarray) -> np.ndarray:
    """Statistics (M, C, 1 + L) in which a much-used component counts for less. Each clip keeps its length.

    The frames of a held vowel or a pause are nearly copies of each other, and not so many witnesses.
    """
    counts = statistics[..., 0]
    shares = 1 / (1 + counts / SATURATION)
    shares *= counts.sum(axis=0) / (shares * counts).sum(axis=0)
    return statistics * shares[..., None]


class _Adapted:
    """One member, adapted to every speaker by MAP."""

    def __init__(self, member: UBM, voices: np.ndarray, settings: CommitteeSettings) -> None:
        counts, self.weights = voices[..., 0], member.weights
        shifts = voices[..., 1:] / (counts[..., None] + settings.relevance)
        offsets = -0.5 * np.einsum("sml,sml->sm", shifts, shifts)
        if settings.adapt_weights:
            prior = WEIGHT_RELEVANCE * self.weights.size
            offsets += np.log((counts / self.weights + prior) / (counts.sum(axis=1, keepdims=True) + prior))
        # What each statistic adds to a speaker's score.
        coefficients = np.concatenate([offsets[..., None], shifts], axis=2)
        self.coefficients = coefficients.reshape(len(voices), -1).T
        self.saturate, self.sessions = settings.saturate, None
        if member.sessions is not None:
            self.sessions = SessionScorer(member.sessions, coefficients[..., 1:])

    def ratios(self, statistics: np.ndarray) -> np.ndarray:
        """(C, 1 + S) in nats: an unknown voice's log-likelihood ratio, then each speaker's.

        The first is judged by adapting the UBM to the clip itself. With counts n_i, whitened sums f_i and
        T frames, that is Σ_i [ n_i log(n_i / (C_i T)) + UNKNOWN_SHARE · ½ |f_i|² / (n_i + 1) ].
        """
        if self.saturate:
            statistics = saturated(statistics)
        counts, sums = statistics[..., 0] + 1e-20, statistics[..., 1:]
        own_means = (0.5 * np.einsum("mcl,mcl->mc", sums, sums) / (counts + 1)).sum(axis=0)
        own_weights = (counts * np.log(counts / np.outer(self.weights, counts.sum(axis=0)))).sum(axis=0)
        speakers = statistics.transpose(1, 0, 2).reshape(len(own_means), -1) @ self.coefficients
        if self.sessions:
            background, each = self.sessions.gains(statistics)
            own_means, speakers = own_means - background, speakers + each - background[:, None]
        return np.c_[UNKNOWN_SHARE * own_means + own_weights, speakers]
