"""Methods and a front end, as a user writes them."""

import librosa

from hpso_core import Method
from hpso_core.training.methods import METHODS


def wolves(swarm, rng, pull=1.0):
    pack = swarm.best_positions[swarm.best_fitness.argsort()[-3:]].mean(axis=0)
    return swarm.positions + pull * rng.random(swarm.positions.shape) * (pack - swarm.positions)


def shake(problem, settings, size=0.5):
    best, record = problem.refine(problem.start, 4)[-1]
    while True:
        yield best, record
        trial = best.like(best.values.copy())
        trial.means[:] = problem.rng.normal(best.means, size * best.variances**0.5)
        trial, fitness = problem.refine(trial, 6)[-1]
        if fitness[0] > record[0]:
            best, record = trial, fitness


def mfcc(signal, rate):
    return librosa.feature.mfcc(y=signal, sr=rate, n_mfcc=14, n_fft=256, hop_length=128, n_mels=30)[1:].T


WOLVES, SHAKE = Method(move=wolves, name="Wolves"), Method(trainer=shake, name="Shake")
RING = Method("hpso", name="Ring of 4.0", topology="ring", population=4)


# The built-in trainers but the ensemble, whose model has more components than were asked for.
ONE_MODEL = [name for name, each in METHODS.items() if each.base == name != "hpso-ensemble"]
