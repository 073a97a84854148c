"""Train the committee's background models: on which speech, and with which features each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hpso_core.mixture.engine import thread_map
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.settings import WIDE, CommitteeSettings
from hpso_core.speakers.ubm.model import UBM
from hpso_core.speakers.ubm.sessions import colour_subspace, session_subspace

COMPONENTS_SCALE, MAX_COMPONENTS = 0.09, 128
BACKGROUND_FRAMES = 120_000
# Pseudo-speakers stand for everybody else, without whom a few voices would be the whole world.
WARPS = (-0.17, 0.17, -0.13, 0.13, -0.085, 0.085, -0.04, 0.04)
WARPED_FRAMES = 1000
STRETCH = 100  # frames that share one channel
SESSIONS = (60, 400)  # degraded stretches in all: about one copy of the speech, within these bounds
SESSION_SPEAKERS = 100
# The colour that a member allows for. Matched ones allow little, since people tend to keep their microphone.
MATCHED_COLOUR, ROBUST_COLOUR = 0.05, 0.2


def train_members(
    speakers: Sequence[EnrolmentData],
    settings: CommitteeSettings,
    n_components: int | None,
    n_cepstra: int,
    seed: int | None,
) -> list[UBM]:
    """The first `n_cepstra` features are cepstra, of which a member may leave out the higher ones.

    With augmentation, members come in pairs that see the same features: a robust one, then a matched one.
    """
    rng, augment = np.random.default_rng(seed), settings.augment and speakers[0].spectra is not None
    if settings.augment:
        sources = [speakers[s] for s in np.resize(rng.permutation(len(speakers)), len(WARPS)).tolist()]
        warped = [
            source[:WARPED_FRAMES].pseudo_speaker(warp, rng)
            for source, warp in zip(sources, WARPS, strict=True)
        ]
        speakers = [*speakers, *warped]
    # Cap each speaker at three times the median number of frames, so that nobody dominates.
    most = int(min(3 * np.median([len(each.frames) for each in speakers]), BACKGROUND_FRAMES / len(speakers)))
    clean = [each.frames[rng.permutation(len(each.frames))[:most]] for each in speakers]
    degraded = _degraded(speakers, rng) if augment else {}
    x, labels = with_degraded = _labelled(clean)
    if augment:
        with_degraded = _labelled(
            [np.vstack([own[::2], *degraded.get(s, ())]) for s, own in enumerate(clean)]
        )
    size = min(n_components or int(np.clip(COMPONENTS_SCALE * len(x) ** (2 / 3), 1, MAX_COMPONENTS)), len(x))
    correlations = x.shape[1] <= WIDE if settings.correlations is None else settings.correlations
    streams, sharing = rng.spawn(settings.members), 2 if augment else 1
    n_views = -(-settings.members // sharing)
    shares = np.linspace(1, 0.4, 2 * n_views + 1)[1::2] if settings.views else [1] * n_views

    def train(k: int) -> UBM:
        seen, robust = int(np.ceil(shares[k // sharing] * n_cepstra)), augment and k % 2 == 0
        columns = np.r_[:seen, n_cepstra : x.shape[1]]
        frames = with_degraded if robust else (x, labels)
        member = replace(UBM.train(*frames, columns, size, correlations, streams[k]), robust=robust)
        if not (settings.sessions and seen):
            return member
        colour = ROBUST_COLOUR if robust else MATCHED_COLOUR
        subspace = colour_subspace(member.model, member.whitening, seen, colour)
        if robust:
            statistics = [
                member.statistics(own.reshape(-1, own.shape[2]), STRETCH * np.arange(len(own) + 1))[0]
                for own in degraded.values()
            ]
            subspace = np.concatenate([session_subspace(statistics), subspace], axis=2)
        return replace(member, sessions=subspace)

    return thread_map(train, range(settings.members))


def _degraded(speakers: Sequence[EnrolmentData], rng: np.random.Generator) -> dict[int, np.ndarray]:
    chosen = rng.permutation(len(speakers))[:SESSION_SPEAKERS].tolist()
    count = int(np.clip(sum(len(each.frames) for each in speakers) // STRETCH, *SESSIONS)) // len(chosen)
    jobs = list(zip(chosen, rng.spawn(len(chosen)), strict=True))
    copies = thread_map(lambda job: speakers[job[0]].degraded(max(count, 2), STRETCH, job[1]), jobs)
    return dict(zip(chosen, copies, strict=True))


def _labelled(speakers: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.vstack(speakers), np.repeat(np.arange(len(speakers)), [len(x) for x in speakers])
