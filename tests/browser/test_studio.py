import re

import numpy as np
import pytest
from playwright.sync_api import expect

from hpso_core import SpeakerID
from hpso_core.speech.audio import Audio
from hpso_core.speech.decoding import read_audio
from tests.browser.driver import download, microphone, picture, press, set_control, settle, wait_until_gone
from tests.talkers import speech, with_treble

STUDIO = "dashboards/studio"
FIRST = ["English", "French", "Italian man", "Italian woman"]


def verdict(page):
    return page.locator(".hpso-verdict")


def said(page):
    return page.locator(".hpso-answer .hpso-status")


def notice(page):
    return page.locator(".hpso-voices .hpso-notice")


def upload(page, label, name, content):
    chooser = page.locator(f"button.hpso-upload:text-is('{label}') + input")
    chooser.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def expect_voices(page, names):
    boxes = page.locator(".hpso-roster input")
    expect(boxes).to_have_count(len(names))
    for box, name in zip(boxes.all(), names, strict=True):
        expect(box).to_have_value(name)


def rename(page, old, new):
    box = page.get_by_label(f"Rename {old}", exact=True)
    box.fill(new)
    box.press("Enter")


@pytest.fixture
def guest(tmp_path):
    """What the microphone hears: a voice that is not enrolled."""
    (tmp_path / "guest.wav").write_bytes(with_treble(speech("Russian", "train", 30)).wav_bytes())
    return tmp_path / "guest.wav"


def test_a_stranger_enrols_by_microphone_and_is_then_known(visit, guest, server):
    before = server.kernels()
    page = visit(STUDIO, flags=microphone(guest))
    own = server.kernels() - before
    expect(verdict(page)).to_have_text("French")
    expect(page.locator("header")).to_contain_text("not access control")

    press(page, "Record a clip")  # it ends by itself
    expect(verdict(page)).to_have_text("Unknown")
    assert read_audio(download(page, "Clip")[1]).seconds == 6

    page.get_by_placeholder("Name of a new voice").fill("Ana")
    press(page, "Record a voice")
    recorder = page.get_by_role("dialog")
    expect(recorder).to_contain_text("The old ferry")
    page.wait_for_function("document.querySelector('dialog[open] meter').value > 0.5")
    page.wait_for_function("parseInt(document.querySelector('dialog[open] [role=timer]').value) >= 8")
    press(page, "Done")
    expect_voices(page, [*FIRST, "Ana"])
    expect(verdict(page)).to_have_text("Ana")

    visit.last.stays = True
    page.get_by_role("link", name="Home").click(no_wait_after=True)
    press(page, "Record a voice")
    press(page, "Cancel")
    assert visit.last.questions == ["beforeunload"]
    press(page, "French")
    expect(verdict(page)).to_have_text("French")
    upload(page, "Upload a clip", "unheard.wav", speech("Russian").wav_bytes())  # at 8 kHz
    expect(verdict(page)).to_have_text("Ana")
    expect_voices(page, [*FIRST, "Ana"])
    page.evaluate("document.querySelector('audio').play()")
    expect(page.locator(".hpso-playhead").first).to_be_visible()
    visit.last.stays = False
    page.get_by_role("link", name="Home").click()
    expect(page.locator(".hpso-cards").first).to_be_visible()
    wait_until_gone(own)


def test_voices_are_edited_saved_and_loaded_by_another_visitor(visit):
    page, hostile = visit(STUDIO), "<img src=x> $x_$"
    page.get_by_label("Add a bundled voice").select_option(label="Russian")
    page.get_by_label("Remove English").dblclick(delay=150)
    expect_voices(page, [*FIRST[1:], "Russian"])
    rename(page, "French", hostile)
    expect(verdict(page)).to_have_text(hostile)
    page.get_by_label("Rename Russian").fill("=1+1")  # a press elsewhere applies it, and is not lost
    page.get_by_label("Remove Italian man").click(delay=200)
    expect_voices(page, [hostile, "Italian woman", "=1+1"])
    press(page, "Undo")
    names = [hostile, *FIRST[2:], "=1+1"]
    expect_voices(page, names)
    for system in ("EM", "HPSO"):
        settle(page)
        before = picture(page)
        set_control(page, "System", system)
        expect(page.locator(".hpso-code")).to_contain_text(f": {system.lower()}")
        settle(page)
        assert picture(page) != before
    assert b"\n=1+1" not in download(page, "CSV")[1] and download(page, "PDF")[1].startswith(b"%PDF")
    name, saved = download(page, "Save voices")
    assert SpeakerID.load(saved).method == "hpso"

    other = visit(STUDIO)
    expect_voices(other, FIRST)
    upload(other, "Load voices", name, saved)
    expect_voices(other, sorted(names))
    expect(other.locator(".hpso-side")).to_contain_text("holds no sound")
    expect(verdict(other)).to_have_text(hostile)
    other.get_by_role("button", name="Remove all").dblclick()
    expect(said(other)).to_contain_text("Nobody is enrolled")
    press(other, "Undo")
    expect(verdict(other)).to_have_text(hostile)
    expect_voices(page, names)


def test_each_mishap_gets_a_message_and_loses_nothing(visit, guest, tmp_path):
    page = visit(STUDIO, flags=microphone(guest, allowed=False))
    big = tmp_path / "Ana.wav"
    big.write_bytes(
        Audio(np.tile(with_treble(speech("Russian", "train", 30)).signal, 21), 48_000).wav_bytes()
    )
    assert big.stat().st_size > 60e6
    files = page.locator(".hpso-side input[multiple]")
    files.set_input_files(big)
    expect_voices(page, [*FIRST, "Ana"])
    settle(page)

    with (tmp_path / "huge.wav").open("wb") as huge:
        huge.truncate(201 * 10**6)
    files.set_input_files(tmp_path / "huge.wav")
    expect(notice(page)).to_contain_text("over the limit of 200 MB")
    for label, name, message in [
        ("Files", "a.wav", "Not audio"),
        ("Load voices", "b.wav", "The file is not a whole hpso-core model file"),
        ("Upload a clip", "c.wav", "Not audio"),
    ]:
        upload(page, label, name, b"not audio" * 99)
        expect(page.get_by_role("alert").filter(has_text=f"{name}: {message}")).to_be_visible()
        settle(page)
    expect(verdict(page)).to_have_text("No answer")
    press(page, "Record a voice")
    expect(notice(page)).to_contain_text("microphone was denied")
    page.evaluate("Object.defineProperty(window, 'isSecureContext', {value: false}) && 0")
    press(page, "Record a clip")
    expect(said(page)).to_contain_text("only on localhost or HTTPS")
    rename(page, "Ana", "French")
    expect(notice(page)).to_contain_text("already enrolled")
    page.get_by_text("More settings").click()
    set_control(page, "Components", -3)
    expect(said(page)).to_contain_text("Components is -3")

    press(page, "Restore the paper's settings")
    press(page, "Russian")
    expect(said(page)).to_contain_text(re.compile("Ana (leads|is closest)"))
    expect_voices(page, [*FIRST, "Ana"])
