import io
import zipfile

from playwright.sync_api import expect

from tests.browser.driver import download, picture, press, set_control, settle, status
from tests.sounds import zip_bytes
from tests.talkers import speech

EXPERIMENT = "dashboards/experiment"


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def test_the_table_fills_in_and_a_stopped_run_has_a_report(visit):
    page = visit(EXPERIMENT)
    table = page.locator(".hpso-errors")
    expect(status(page)).to_contain_text("times the passes")
    expect(table.locator("td", has_text="–")).to_have_count(8)
    for view, caption in {"Confusion": "M=16, 1 s clips", "DET": "M=8, 1 s clips"}.items():
        before = picture(page)
        press(page, view)
        page.locator(".hpso-views select").select_option(label=caption)
        expect(status(page)).to_contain_text(caption)
        settle(page)
        assert picture(page) != before

    press(page, "Table 2")
    set_control(page, "Components", "4, 128")
    set_control(page, "Seeds", 10)
    expect(table).to_contain_text("M=128")
    expect(page.locator(".hpso-code")).to_contain_text("seeds=10")
    expect(table).to_contain_text("…")
    press(page, "Stop")
    expect(status(page)).to_contain_text("Stopped. The report has what was finished")
    name, report = download(page, "Report")
    assert name == "report-unfinished.html" and b"stopped early" in report
    with zipfile.ZipFile(io.BytesIO(download(page, "All files")[1])) as files:
        assert files.read("errors.csv") == download(page, "CSV")[1]


def test_an_uploaded_corpus_and_its_mishaps(visit):
    page = visit(EXPERIMENT)
    set_control(page, "Components", "0")
    expect(status(page)).to_contain_text("Components is 0")
    set_control(page, "Components", "2")
    upload(page, "cut.zip", b"PK" + bytes(99))
    expect(status(page).get_by_role("alert")).to_contain_text("zip")
    expect(page.get_by_text("From earlier settings")).to_be_visible()
    expect(page.get_by_text("From earlier settings")).to_be_in_viewport()
    expect(page.locator(".hpso-code pre")).to_be_hidden()
    upload(page, "list.csv", f"file,speaker\n{__file__},a\n{__file__},b\n".encode())
    expect(status(page).get_by_role("alert")).to_contain_text("did not come with it")

    speakers = {"north/<img src=x>": "French", "north/$x_$": "Russian", "south/=1+1": "English"}
    takes = {
        f"{folder}/{take}.wav": speech(voice, seconds=2, first=take).wav_bytes()
        for folder, voice in speakers.items()
        for take in range(6)
    }
    upload(page, "<b>class.zip", zip_bytes(takes | {"south/=1+1/bad.wav": b"text" * 99}))
    expect(status(page)).to_contain_text("Which level of folders")
    page.get_by_text("More settings", exact=True).click()
    set_control(page, "Speaker level", 2)
    expect(page.locator(".hpso-notice")).to_contain_text("3 speakers")
    expect(page.locator(".hpso-table")).to_contain_text("bad.wav")
    expect(page.locator(".hpso-code")).to_contain_text("compare('<b>class.zip'")
    press(page, "Confusion")
    expect(page.locator(".hpso-errors table")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
