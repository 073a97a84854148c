import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpso_core import HPSOError
from hpso_core.speech.corpus import load_corpus, shared_recordings
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.decoding import read_audio
from tests.sounds import encode, hum, write_files


def corpus_of(*labels):
    return Corpus([Recording(str(index), b"", *label) for index, label in enumerate(labels)])


def names(corpus):
    return [each.name for each in corpus]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz"))), st.floats(0.05, 0.95))
def test_a_split_loses_nothing_trains_everyone_and_keeps_groups_whole(labels, share):
    corpus = corpus_of(("a", "x"), ("a", "x"), *labels)
    train, test = corpus.split(share)
    assert sorted(names(train) + names(test)) == sorted(names(corpus))
    assert names(test) == names(corpus.split(share)[1])
    assert train.speakers == corpus.speakers
    assert test.speakers == [speaker for speaker, own in corpus.by_speaker().items() if len(own) > 1]
    for speaker, tested in test.by_speaker().items():
        trained_groups = {each.group for each in train.by_speaker()[speaker]}
        tested_groups = {each.group for each in tested}
        assert len(trained_groups | tested_groups) == 1 or not trained_groups & tested_groups


def test_the_share_and_the_seed_count():
    corpus = corpus_of(*[("a",)] * 30)
    assert (len(corpus.split()[1]), len(corpus.split(0.5)[1])) == (10, 15)
    assert names(corpus.split()[1]) != names(corpus.split(seed=1)[1])


def test_a_given_split_is_used_and_its_training_half_can_be_split_again():
    corpus = corpus_of(*[("a", "", split) for split in ("test", "train", "dev", "train")])
    train, test = corpus.split()
    assert (names(train), names(test), names(corpus.part("dev"))) == (["1", "3"], ["0"], ["2"])
    assert [len(half) for half in train.split()] == [1, 1]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([("a",), ("b",)], "never split"),
        ([("a", "", "train"), ("b", "", "test")], "No test speaker"),
        ([("a", "", "train"), ("a", "", "")], "split of 1 is ''"),
        ([("a", "", "train"), ("a", "", "test"), ("a", "", "tset")], "split of 2 is 'tset'"),
        ([("a", "", "dev"), ("a", "", "test")], "Call one train"),
    ],
)
def test_splits_that_cannot_be_made(labels, cause):
    with pytest.raises(HPSOError, match=cause):
        corpus_of(*labels).split()


def test_a_recording_in_both_halves_is_found_in_any_lossless_format():
    wav = encode(hum(), 16000)
    flac = encode(read_audio(wav).signal, 16000, "flac")
    train = load_corpus({"a": [b"broken", wav, np.eye(3)]})
    test = load_corpus({"b": [encode(hum(seed=1), 16000), flac, b"broken", np.eye(3)]})
    assert [(first.name, second.name) for first, second in shared_recordings(train, test)] == [
        ("a, recording 2", "b, recording 2"),
        ("a, recording 3", "b, recording 4"),
    ]


def test_a_mapping_takes_one_recording_or_many():
    corpus = load_corpus({7: np.eye(3), "<b>x</b>": [np.eye(3), np.eye(3)]})
    assert {speaker: len(own) for speaker, own in corpus.by_speaker().items()} == {"7": 1, "<b>x</b>": 2}
    assert load_corpus(corpus) is corpus


def test_a_folder_comes_before_a_bundled_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(load_corpus("voices").speakers) == 5
    write_files(tmp_path, {"voices/ann/1.wav": b"sound"})
    assert load_corpus("voices").speakers == ["ann"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("gone", "No such file"),
        ("", "No such file"),
        ({}, "no speakers"),
        ({"a": []}, "one recording"),
        (3, "not a corpus"),
    ],
)
def test_what_is_not_a_corpus(source, cause):
    with pytest.raises(HPSOError, match=cause):
        load_corpus(source)
