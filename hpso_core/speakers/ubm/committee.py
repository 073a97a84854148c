"""The committee: an ensemble of UBMs, each adapted to every speaker, whose scores are averaged.

Adaptation is MAP (maximum a posteriori), which moves each mean part of the way towards the speaker's frames.
A frame's posteriors come from the UBM, and are not computed again for each speaker. A clip's log-likelihood
ratio is then linear in its statistics, so scoring all speakers is one matrix product. Lesson 8 teaches it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.settings import WIDE, CommitteeSettings
from hpso_core.speakers.ubm.model import SLAB, UBM

MAX_COMPONENTS = 128
BACKGROUND_FRAMES = 120_000
WEIGHT_RELEVANCE = 4  # frames per component
UNKNOWN_SHARE = 0.2
MAX_CLIPS = 256  # clips whose statistics are held at once


@dataclass(frozen=True, eq=False)
class Committee:
    settings: CommitteeSettings
    members: list[UBM]
    voices: list[np.ndarray]  # for each member, every speaker's Baum-Welch statistics (S, M, 1 + L)

    @classmethod
    def train(
        cls,
        speakers: Sequence[np.ndarray],
        settings: CommitteeSettings,
        n_components: int | None,
        n_cepstra: int,
        seed: int | None,
    ) -> "Committee":
        """Train the background models on each speaker's frames. Nobody is enrolled yet.

        The first `n_cepstra` features are cepstra, of which a member may leave out the higher ones.
        """
        rng = np.random.default_rng(seed)
        # Cap each speaker at three times the median number of frames, so that nobody dominates.
        most = int(min(3 * np.median([len(x) for x in speakers]), BACKGROUND_FRAMES / len(speakers)))
        samples = [x[rng.permutation(len(x))[:most]] for x in speakers]
        x, labels = np.vstack(samples), np.repeat(np.arange(len(samples)), [len(x) for x in samples])
        size = min(n_components or int(np.clip(0.4 * len(x) ** 0.5, 1, MAX_COMPONENTS)), len(x))
        shares = (
            np.linspace(1, 0.4, 2 * settings.members + 1)[1::2] if settings.views else [1] * settings.members
        )
        views = [np.r_[: int(np.ceil(share * n_cepstra)), n_cepstra : x.shape[1]] for share in shares]
        correlations = x.shape[1] <= WIDE if settings.correlations is None else settings.correlations
        members = thread_map(
            lambda job: UBM.train(x, labels, job[0], size, correlations, job[1]),
            list(zip(views, rng.spawn(len(views)), strict=True)),
        )
        return cls(settings, members, [np.empty((0, size, 1 + len(view)), np.float32) for view in views])

    def adding(self, speakers: Sequence[np.ndarray]) -> "Committee":
        """With more speakers. Those who come after the first also move the background towards themselves.

        Otherwise whatever they share with impostors, such as a microphone, would count as their own.
        """

        def extend(k: int) -> tuple[UBM, np.ndarray]:
            member, new = (
                self.members[k],
                np.array(thread_map(self.members[k].baum_welch_statistics, speakers)),
            )
            voices = np.concatenate([self.voices[k], new])
            if len(voices) > len(new):
                totals = new.sum(axis=0)
                counts = member.counts + totals[:, 0]
                step = totals[:, 1:] / counts[:, None]
                voices[..., 1:] -= voices[..., :1] * step
                member = replace(member, counts=counts, shifts=member.shifts + step)
            return member, voices

        members, voices = zip(*thread_map(extend, range(len(self.members))), strict=True)
        return Committee(self.settings, list(members), list(voices))

    def keeping(self, speakers: Sequence[int]) -> "Committee":
        return replace(self, voices=[voices[list(speakers)] for voices in self.voices])

    @cached_property
    def _coefficients(self) -> list[np.ndarray]:
        """MAP adaptation. For each member, (M (1 + L), S): what each statistic adds to a speaker's score."""
        found = []
        for member, voices in zip(self.members, self.voices, strict=True):
            counts, weights = voices[..., 0], member.weights
            shifts = voices[..., 1:] / (counts[..., None] + self.settings.relevance)
            offsets = -0.5 * np.einsum("sml,sml->sm", shifts, shifts)
            if self.settings.adapt_weights:
                prior = WEIGHT_RELEVANCE * weights.size
                offsets += np.log((counts / weights + prior) / (counts.sum(axis=1, keepdims=True) + prior))
            found.append(np.concatenate([offsets[..., None], shifts], axis=2).reshape(len(voices), -1).T)
        return found

    def evidence(self, clips: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Log-likelihood ratios against the background, summed over each clip's frames.

        Returns those of the enrolled speakers (C, S), and that credited to an unknown voice (C,).
        """
        coefficients = self._coefficients
        step = int(np.clip(SLAB * len(clips) // sum(map(len, clips)), 1, MAX_CLIPS))

        def group_evidence(first: int) -> np.ndarray:
            group = clips[first : first + step]
            x, bounds = np.vstack(group), np.cumsum([0, *map(len, group)]).tolist()
            total = np.zeros((len(group), 1 + coefficients[0].shape[1]))
            for member, weights in zip(self.members, coefficients, strict=True):
                found = member.statistics(x, bounds)
                total[:, 0] += _unknown_voice(found, member.weights)
                total[:, 1:] += found.transpose(1, 0, 2).reshape(len(group), -1) @ weights
            return total / len(self.members)

        totals = np.vstack(thread_map(group_evidence, range(0, len(clips), step)))
        return totals[:, 1:], totals[:, 0]


def _unknown_voice(statistics: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What an impostor's model might score on each clip, judged by adapting the UBM to the clip itself.

    With the clip's counts n_i, whitened sums f_i and T frames, that is
    Σ_i [ n_i log(n_i / (C_i T)) + UNKNOWN_SHARE · ½ |f_i|² / (n_i + 1) ].
    """
    counts, sums = statistics[..., 0] + 1e-20, statistics[..., 1:]
    from_means = 0.5 * np.einsum("mcl,mcl->mc", sums, sums, dtype=float) / (counts + 1)
    from_weights = counts * np.log(counts / np.outer(weights, counts.sum(axis=0)))
    return (UNKNOWN_SHARE * from_means + from_weights).sum(axis=0)
