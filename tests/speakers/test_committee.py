from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp, softmax
from scipy.stats import multivariate_normal

from hpso_core import through_channel
from hpso_core.speakers.enrolment import EnrolmentData
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.ubm.background import train_members
from hpso_core.speakers.ubm.committee import SATURATION, Committee
from hpso_core.speakers.ubm.model import PRIOR_FRAMES, UBM
from hpso_core.speakers.ubm.sessions import SessionScorer, colour_subspace, session_subspace
from tests import reference

SHEAR = np.array([[1, 0.8, 0], [0, 0.6, 0.5], [0, 0, 1]])


def speakers(seed, frames=900):
    offsets = np.random.default_rng(0).normal(0, 0.7, (4, 3))
    return [
        100 + offset + reference.clusters(5, 9000)[seed * 1000 + s :][:frames] @ SHEAR
        for s, offset in enumerate(offsets)
    ]


def enrol(frames, settings, n_components):
    data = list(map(EnrolmentData, frames))
    empty = Committee.of(train_members(data, settings, n_components, 3, seed=0), settings)
    return empty.adding(data, range(len(data)), np.ones(len(data)), seed=0)


@pytest.mark.parametrize(
    "options",
    [
        CommitteeSettings.plain(),
        {"members": 3, "sessions": False, "saturate": False},
        {"members": 3, "sessions": False},
    ],
)
def test_evidence_is_the_log_likelihood_ratio_of_map_adapted_models(options):
    settings, enrolled, clips = CommitteeSettings(**options), speakers(0), speakers(2, 30)
    committee = enrol(enrolled, settings, 5)
    expected = np.zeros((4, 4))
    for member in committee.members:
        weights, means, variances = member.model.weights[0], member.model.means[0], member.model.variances[0]
        whitening = member.whitening * np.eye(3) if settings.correlations is False else member.whitening
        covariances = np.linalg.inv(whitening @ whitening.transpose(0, 2, 1)).astype(float)
        if settings.correlations is False:
            np.testing.assert_allclose(covariances, variances[:, None] * np.eye(3), atol=1e-5)
        for s, x in enumerate(x[:, member.columns] for x in enrolled):
            shares = softmax(reference.joint(x, weights, means, variances), axis=1)
            counts = shares.sum(axis=0)
            own_means = (shares.T @ x + settings.relevance * means) / (counts[:, None] + settings.relevance)
            own_weights = (counts + 20 * weights) / (len(x) + 20) if settings.adapt_weights else weights
            for c, clip in enumerate(clip[:, member.columns] for clip in clips):
                shares = softmax(reference.joint(clip, weights, means, variances), axis=1)
                if settings.saturate:
                    shares /= SATURATION + shares.sum(axis=0)
                    shares *= len(clip) / shares.sum()
                for i, covariance in enumerate(covariances):
                    own, usual = (
                        multivariate_normal(m[i], covariance).logpdf(clip) for m in (own_means, means)
                    )
                    expected[c, s] += shares[:, i] @ (own - usual + np.log(own_weights[i] / weights[i]))
    np.testing.assert_allclose(
        30 * committee.evidence(clips).speakers, expected / settings.members, atol=2e-3
    )


def best_fit(white, shares, shifts, subspace):
    """The log-likelihood of whitened gaps (T, M, L) at the likeliest session factor, by least squares."""
    rank, roots = subspace.shape[2], np.sqrt(shares)[..., None]
    design = np.r_[(roots[..., None] * subspace).reshape(-1, rank), np.eye(rank)]
    gaps = np.r_[(roots * (white - shifts)).ravel(), np.zeros(rank)]
    return -0.5 * np.linalg.lstsq(design, gaps)[1][0]


@pytest.mark.parametrize("channel", ["unchanged", "laptop"])
def test_the_default_score_is_that_of_the_documented_equations(channel, enrolled, testing):
    system = enrolled()
    clip = system.features(through_channel(testing.recordings[0].load(), channel))[:25]
    committee, votes, likelihoods = system.voices.committee, [], []
    for member, voices in zip(committee.members, committee.voices, strict=True):
        x, means = clip[:, member.columns].astype(float), member.model.means[0]
        joint = reference.joint(x, member.model.weights[0], means, member.model.variances[0])
        shares = softmax(joint, axis=1)
        shares /= 8 + shares.sum(axis=0)
        shares *= len(x) / shares.sum()
        white = np.einsum("tml,mlk->tmk", x[:, None] - means, member.whitening)
        usual, scores = best_fit(white, shares, 0, member.sessions), []
        for voice in voices[:2].astype(float):
            counts, prior = voice[:, 0], 4 * len(means)
            weights = (counts + prior * member.weights) / (counts.sum() + prior)
            own = best_fit(white, shares, voice[:, 1:] / (counts[:, None] + 10), member.sessions)
            scores.append(own - usual + shares.sum(axis=0) @ np.log(weights / member.weights))
        votes.append(np.array(scores) / len(x))
        likelihoods.append(logsumexp(joint, axis=1).mean())
    gate = expit(0.6 + 3 * (np.mean(likelihoods[::2]) - np.mean(likelihoods[1::2])))
    expected = gate * np.mean(votes[::2], axis=0) + (1 - gate) * np.mean(votes[1::2], axis=0)
    np.testing.assert_allclose(committee.evidence([clip]).speakers[0, :2], expected, atol=1e-3)


def test_long_speech_gives_the_same_statistics_in_parts(monkeypatch):
    whole = enrol(speakers(0), CommitteeSettings(members=2), 5)
    monkeypatch.setattr("hpso_core.speakers.ubm.committee.MAX_FRAMES", 250)
    for found, expected in zip(enrol(speakers(0), whole.settings, 5).voices, whole.voices, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-2)


def test_whitening_measures_variation_within_a_speaker():
    rng = np.random.default_rng(0)
    enrolled = [rng.normal(size=(5000, 3)) @ SHEAR + rng.normal(0, 5, 3) for _ in range(4)]
    whitening = enrol(enrolled, CommitteeSettings(members=1), 1).members[0].whitening[0]
    np.testing.assert_allclose(whitening.T @ SHEAR.T @ SHEAR @ whitening, np.eye(3), atol=0.06)


def test_each_components_covariance_is_about_each_speakers_own_mean_in_it():
    x, who = np.vstack(speakers(0)), np.repeat(range(4), len(speakers(0)[0]))
    member = UBM.train(x, who, np.arange(3), 5, True, np.random.default_rng(0))
    weights, means, variances = (part[0] for part in member.model.parameters)
    cells = pd.DataFrame(x).groupby([owners := reference.joint(x, weights, means, variances).argmax(1), who])
    gaps, freedom = x - cells.transform("mean").to_numpy(), (cells.size() - 1).groupby(level=0).sum()
    common = (gaps.T @ gaps + 3 * np.diag(weights @ variances)) / (freedom.sum() + 3)
    for i, whitening in enumerate(member.whitening):
        own = gaps[owners == i]
        expected = (own.T @ own + PRIOR_FRAMES * common) / (freedom[i] + PRIOR_FRAMES)
        np.testing.assert_allclose(whitening.T @ expected @ whitening, np.eye(3), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_session_gains_are_those_of_one_joint_gaussian_over_the_whole_clip(seed):
    rng, (M, L, T) = np.random.default_rng(seed), (3, 4, 11)
    subspace, shifts = rng.normal(size=(M, L, 2)), rng.normal(size=(5, M, L))
    owners, x = rng.integers(M, size=T), rng.normal(size=(T, L))
    statistics = np.array([[np.c_[np.ones(T), x][owners == i].sum(axis=0)] for i in range(M)])
    loading = subspace[owners].reshape(T * L, -1)

    def gain(means):
        with_session = multivariate_normal(means.ravel(), np.eye(T * L) + loading @ loading.T)
        return with_session.logpdf(x.ravel()) - multivariate_normal(means.ravel()).logpdf(x.ravel())

    background, each = SessionScorer(subspace, shifts).gains(statistics)
    expected = [gain(shift[owners]) - gain(np.zeros((T, L))) for shift in shifts]
    np.testing.assert_allclose(each[0] - background[0], expected, atol=1e-3)


def test_the_subspace_follows_the_channels_and_not_the_speakers():
    rng = np.random.default_rng(0)
    channel, voice = np.linalg.qr(rng.normal(size=(12, 2))).Q.T.reshape(2, 3, 1, 4)
    statistics = []
    for _ in range(6):
        means = (
            9 * rng.normal() * voice + rng.normal(size=(20, 1)) * channel + rng.normal(0, 0.05, (3, 20, 4))
        )
        statistics.append(50 * np.concatenate([np.ones((3, 20, 1)), means], axis=2))
    subspace = session_subspace(statistics).reshape(12, -1)
    assert np.linalg.norm(channel.ravel() @ subspace) > 10 * np.linalg.norm(voice.ravel() @ subspace)


@pytest.mark.parametrize("correlations", [True, False])
def test_a_colour_moves_a_cepstrum_by_one_step_in_every_component(correlations):
    member = enrol(speakers(0), CommitteeSettings(members=1, correlations=correlations), 5).members[0]
    subspace = colour_subspace(member.model, member.whitening, 2, 0.1)
    whitening = member.whitening if correlations else member.whitening * np.eye(3)
    steps = np.linalg.solve(whitening.transpose(0, 2, 1), subspace)
    spread = np.sqrt(np.average(member.model.variances[0], axis=0, weights=member.weights))
    np.testing.assert_allclose(steps, np.tile(0.1 * np.diag(spread)[:, :2], (5, 1, 1)), atol=1e-5)


def test_matched_members_discount_a_microphones_colour(enrolled, testing):
    system = enrolled()
    whole, clips = system.voices.committee, [system.features(one) for one in testing.recordings[::4]]
    colour = np.zeros(clips[0].shape[1], "f4")
    colour[:3] = 0.5 * np.vstack(clips).std(axis=0)[:3]

    def disturbance(members):
        matched = Committee(whole.settings, members, whole.voices[1::2])
        before, after = (matched.evidence([x + k * colour for x in clips]).speakers for k in (0, 1))
        return (after - before).std(axis=1).mean()

    members = whole.members[1::2]
    assert disturbance(members) < 0.8 * disturbance([replace(each, sessions=None) for each in members])


def test_growing_evidence_is_that_of_each_longer_opening(enrolled, testing):
    system = enrolled()
    committee, clips = system.voices.committee, [system.features(one)[:90] for one in testing.recordings[:2]]
    grown = committee.growing_evidence([part for clip in clips for part in np.split(clip, [10, 40])], 3)
    openings = committee.evidence([clip[:end] for clip in clips for end in (10, 40, 90)])
    for found, expected in zip(grown, openings, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)
