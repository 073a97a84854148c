"""The studio without a browser: its rosters, its edits, and the page's state."""

import gc
import weakref

import numpy as np
import pytest

from hpso_core import HPSOError, SpeakerID, extract_features, fit
from hpso_core.apps.studio import Studio, edits
from hpso_core.apps.studio.presence import PATIENCE
from hpso_core.apps.studio.roster import FIRST_VOICES, Loaded, Recorded, seconds
from hpso_core.speakers.clip import ClipResult
from hpso_core.speech.audio import Audio
from tests.apps.visitor import download, opened, press, tell, upload
from tests.sounds import encode, zip_bytes
from tests.talkers import speech, with_treble

EM = {"method": "em", "n_components": 8, "seed": 0}


@pytest.fixture(scope="module")
def pair():
    return Recorded({name: (speech(name, "train", 20),) for name in ("French", "Italian man")})


def hear(roster, clip, options=EM):
    return ClipResult.of(roster.system(options), clip)


@pytest.mark.parametrize("method", ["committee", "em", "hpso"])
def test_bandwidth_alone_neither_wins_nor_loses(pair, method):
    voice, options = speech("Russian", "train", 20), {"method": method, "seed": 0}
    wide, narrow = (edits.record(pair, "Guest", audio)[0] for audio in (with_treble(voice), voice))
    for source, expected in {"French": "French", "Russian": "Guest"}.items():
        clip = speech(source, seconds=12)
        plain, bright = hear(wide, clip, options), hear(wide, with_treble(clip), options)
        assert plain.closest == bright.closest == expected and plain.known and bright.known
        lead = np.diff(np.sort(plain.scores))[-1]
        assert np.abs(plain.scores - bright.scores).max() < 0.05 * lead
        assert np.diff(np.sort(hear(narrow, clip, options).scores))[-1] == pytest.approx(lead, rel=0.25)


def test_that_treble_would_decide_if_the_band_were_not_shared():
    def frames(audio):
        return extract_features(audio.resampled(16_000).signal, 16_000)

    guest = fit(frames(with_treble(speech("Russian", "train", 20))), 8, method="em").model
    french = fit(frames(speech("French", "train", 20)), 8, method="em").model
    clip = frames(with_treble(speech("French")))
    assert guest.score(clip) > french.score(clip)


@pytest.fixture
def room():
    """A studio with two voices from a good microphone, just enrolled."""
    studio = opened(Studio)
    for name in ("French", "Italian man"):
        studio.voices.edit(edits.record, f"Our {name}", with_treble(speech(name, "train", 15)))
    return studio


def answer(studio, audio):
    upload(studio.clips.upload, "clip.wav", audio.wav_bytes())
    found = studio.result().answer
    return found and (found.closest, found.known, round(float(found.match), 4))


def test_the_saved_file_gives_the_pages_answers_for_any_clip(room):
    for name in FIRST_VOICES:
        room.voices.edit(edits.remove, name)
    _, saved = download(room, "Save voices")
    other = opened(Studio)
    upload(other.load, "voices.npz", saved)
    assert not other.result().is_error and not other.status.is_error
    for name in ("French", "English"):
        for clip in (with_treble(speech(name)), speech(name), speech(name).resampled(44_100)):
            found = answer(room, clip)
            assert found == answer(other, clip)
            assert found[1] == (name == "French")
            assert ("0.3 to 3.4 kHz" in room.panels["notice"].value) == (clip.rate != 48_000)


def test_the_player_and_the_download_have_the_sound_that_the_channel_made():
    studio = opened(Studio)
    plain, system, sound = download(studio, "Clip")[1], studio.result().value, studio.player.wav
    studio.channel.label = "Laptop"
    result, changed = studio.result(), download(studio, "Clip")[1]
    assert result.value is system and changed != plain and studio.player.wav != sound
    assert "laptop" in studio.caption.value and result.answer.closest == "French"
    assert system.identify(changed).score[0] == pytest.approx(result.answer.scores.max(), abs=0.01)
    studio.channel.label = "Unchanged"
    assert studio.result() and download(studio, "Clip")[1] == plain


def test_a_loaded_voice_takes_more_speech(pair):
    loaded, _ = edits.load(pair, [("voices.npz", pair.system(EM).to_bytes())])
    grown, said = edits.record(loaded, "French", speech("French", seconds=8))
    assert said == "Added to French." and grown.names == pair.names
    assert grown.loaded.models["French"].n_components == 2 * loaded.loaded.models["French"].n_components


@pytest.mark.parametrize("content", [b"not audio" * 99, Audio(np.zeros(16_000, "float32"), 8000).wav_bytes()])
def test_a_clip_that_cannot_be_used_takes_the_last_answer_away(content):
    studio = opened(Studio)
    assert "French" in studio.panels["verdict"].value
    upload(studio.clips.upload, "bad.wav", content)
    assert (
        studio.result().sentence().startswith("bad.wav: ") and "No answer" in studio.panels["verdict"].value
    )
    assert not studio.canvas.picture() and not studio.player.wav
    assert download(studio, "CSV") is None and download(studio, "Save voices")


def test_undo_and_redo_go_through_every_change_and_skip_those_that_did_nothing(room):
    tell(room.voices.list, {"name": "Our French"})
    tell(room.voices.list, {"name": "Our French"})
    for label, count in [
        ("Remove all", 0),
        ("Remove all", 0),
        ("Undo", 5),
        ("Undo", 6),
        ("Undo", 5),
        ("Redo", 6),
    ]:
        press(room, label)
        assert len(room.roster.names) == len(room.voices.list.rows) == count


def test_the_browser_asks_before_leaving_only_while_a_recording_is_unsaved(room):
    assert not opened(Studio).presence.unsaved
    room.result()
    upload(room.load, "other.npz", opened(Studio).shown.voices_file())
    assert room.result() and room.presence.unsaved
    download(room, "Save voices")
    assert not room.presence.unsaved


def test_no_sound_outlives_the_page(room):
    answer(room, with_treble(speech("French")))
    held = [
        weakref.ref(each) for each in (room.clip.audio, room.roster.sounds["Our French"][0], room.shown.value)
    ]
    for _ in range(PATIENCE["open"]):
        room.presence.call()
    kept = room.result()  # as a notebook would keep it
    assert kept.value is held.pop()() and len(kept.table()) == 6
    room.presence.call()
    room.result()
    gc.collect()
    assert [each() for each in held] == [None] * 2 and room.roster.names == list(FIRST_VOICES)


def test_the_opening_voices_stay_beside_those_from_the_room(room):
    assert room.result() and room.roster.names == [*FIRST_VOICES, "Our French", "Our Italian man"]


def test_uploads_are_named_by_the_box_the_file_or_the_folder(pair):
    files = [
        ("a.wav", speech("Russian").wav_bytes()),
        ("b.mp3", encode(speech("English").signal, 8000, "mp3")),
    ]
    assert edits.upload(pair, "", files, None)[0].names[2:] == ["a", "b"]
    grown, _ = edits.upload(pair, " French ", files, None)
    assert grown.names == pair.names and seconds(grown.sounds["French"]) == pytest.approx(28, abs=0.3)
    takes = (speech("Russian", first=first).wav_bytes() for first in range(4))
    deep = [("c.zip", zip_bytes({f"{top}/{top}{low}/1.wav": next(takes) for top in "xy" for low in "pq"}))]
    with pytest.raises(HPSOError, match="Which level"):
        edits.upload(pair, "", deep, None)
    assert edits.upload(pair, "", deep, 2)[0].names[2:] == ["xp", "xq", "yp", "yq"]


def test_a_bad_file_is_named_and_the_rest_are_enrolled(pair):
    with pytest.raises(edits.PartlyDone, match=r"^notes\.wav: Not audio") as caught:
        edits.upload(
            pair, "", [("notes.wav", b"text" * 99), ("Ana.wav", speech("Russian").wav_bytes())], None
        )
    assert caught.value.edited[0].names == [*pair.names, "Ana"]


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (np.zeros(40_000), "silent"),
        (np.zeros(0), "No speech"),
        (np.random.default_rng(0).normal(0, 0.01, 40_000), "steady noise"),
        (speech("French", seconds=1).signal, "1.0 s, and needs 2"),
        (np.pad(speech("French").signal[4000:6400], 16_000), "0.3 s of speech"),
    ],
)
def test_a_recording_without_enough_speech_is_refused(pair, signal, message):
    with pytest.raises(HPSOError, match=message):
        edits.record(pair, "", Audio.from_array(signal, 8000))


def test_the_limits_are_told(pair, monkeypatch):
    long = Audio(np.tile(speech("Russian").signal, 80), 8000)
    full, said = edits.record(pair, "Ana", long)
    assert seconds(full.sounds["Ana"]) == 300 and "first 5 minutes" in said
    with pytest.raises(HPSOError, match="limit of 5 minutes"):
        edits.record(full, "Ana", long)
    monkeypatch.setattr("hpso_core.apps.studio.roster.MAX_VOICES", 2)
    with pytest.raises(HPSOError, match="holds 2 voices"):
        edits.add_bundled(pair, "Russian")


def test_loaded_voices_can_be_edited_and_each_earlier_roster_stays_whole(pair):
    clip = speech("French")
    loaded, _ = edits.load(Recorded({}), [("v.npz", pair.system(EM).to_bytes())])
    assert hear(loaded, clip).scores.equals(hear(pair, clip).scores)
    more, _ = edits.record(loaded, "", with_treble(speech("Russian", "train", 20)))
    renamed, _ = edits.rename(more, "Voice 1", "=1+1")
    fewer, _ = edits.remove(renamed, "French")
    assert hear(fewer, speech("Russian")).closest == "=1+1"
    assert [loaded.names, more.names[2], fewer.names] == [pair.names, "Voice 1", ["Italian man", "=1+1"]]
    with pytest.raises(HPSOError, match="already enrolled"):
        edits.add_bundled(loaded, "French")
    assert isinstance(edits.remove(edits.remove(loaded, "French")[0], "Italian man")[0], Recorded)


def test_a_file_of_features_is_refused(pair):
    rng = np.random.default_rng(0)
    system = SpeakerID("em", 2).enrol({name: rng.normal(size=(200, 3)) for name in "ab"})
    with pytest.raises(HPSOError, match="from features"):
        edits.load(pair, [("v.npz", system.to_bytes())])


def test_no_quick_edit_is_dropped_and_the_code_repeats_the_answer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    studio = opened(Studio)
    studio.voices.edit(edits.add_bundled, "Russian")
    studio.voices.edit(edits.rename, "English", "French")  # refused
    studio.voices.edit(edits.remove, "English")
    studio.method.value = "em"
    studio.worker.wait()
    assert studio.roster.names == [*FIRST_VOICES[1:], "Russian"]
    assert not list(tmp_path.iterdir())

    (tmp_path / "clip.wav").write_bytes(studio.clip.audio.wav_bytes())
    *lines, last = studio.code.text.splitlines()
    exec("\n".join([*lines, f"answer = {last}"]), found := {})
    assert found["answer"].score[0] == pytest.approx(studio.result().answer.scores.max(), abs=1e-4)

    studio.voices.edit(edits.load, [("v.npz", studio.result().value.to_bytes())])
    studio.worker.wait()
    assert isinstance(studio.roster, Loaded) and "holds no sound" in studio.fixed.text
    studio.voices.undo.click()
    studio.worker.wait()
    assert list(studio.roster.sounds) == [*FIRST_VOICES[1:], "Russian"]


def test_a_pattern_names_the_speakers_of_loose_files_and_of_a_flat_zip(pair):
    files = {
        f"{name}_{take}.wav": speech(voice, first=take).wav_bytes()
        for name, voice in (("ann", "Russian"), ("bo", "Italian man"))
        for take in range(2)
    }
    for chosen in (list(files.items()), [("flat.zip", zip_bytes(files))]):
        assert edits.upload(pair, "", chosen, None, "{speaker}_#")[0].names[-2:] == ["ann", "bo"]


def test_the_same_sound_is_not_enrolled_twice(pair):
    files = [("a.wav", speech("Russian").wav_bytes())]
    once, _ = edits.upload(pair, "", files, None)
    for name in ("a", "b"):
        with pytest.raises(HPSOError, match="already enrolled, for a"):
            edits.upload(once, name, files, None)
