"""The speech that ships with the package. data/README.md has its sources and licences."""

from hpso_core.speech.corpus import bundled_corpus
from hpso_core.speech.corpus.collection import Corpus


def voices() -> Corpus:
    """Five voices at 8 kHz, each with about 30 s for training and 45 s for testing.

    Each was recorded in its own studio, so they make a demonstration and not evidence.
    """
    return bundled_corpus("voices")


def other_language() -> Corpus:
    """About 45 s of the speaker called "English" in `voices`, speaking Spanish."""
    return bundled_corpus("other-language")


def japanese_vowels() -> Corpus:
    """Nine speakers, as 12 LPC cepstra a frame, in 270 training and 370 test utterances."""
    return bundled_corpus("japanese-vowels")
