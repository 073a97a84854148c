import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from hpso_core import HPSOError
from hpso_core.speech.corpus import download, load_corpus
from tests.sounds import encode, hum

FILES = [
    f"LibriSpeech/dev-clean/{who}/{chapter}/{who}-{chapter}-0000.flac"
    for who in (84, 174)
    for chapter in (1, 2)
]


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve an archive of these files on loopback in place of LibriSpeech, and return its path."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HPSO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "DEV_CLEAN_URL", f"http://127.0.0.1:{server.server_port}/dev.tar.gz")

    def write(names):
        archive, flac = tmp_path / "dev.tar.gz", encode(hum(seconds=0.2), 16000, "flac")
        with tarfile.open(archive, "w:gz") as tar:
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = len(flac)
                tar.addfile(member, io.BytesIO(flac))
        monkeypatch.setattr(download, "DEV_CLEAN_SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())
        return archive

    yield write
    server.shutdown()
    server.server_close()


def test_it_is_downloaded_once_with_progress_and_split_by_chapter(publish, capsys):
    archive = publish(FILES)
    train, test = load_corpus("librispeech-dev-clean").split()
    assert "100%" in capsys.readouterr().err
    assert train.speakers == test.speakers == ["174", "84"]
    assert not {(each.speaker, each.group) for each in train} & {(each.speaker, each.group) for each in test}
    archive.unlink()
    assert [each.load().seconds for each in load_corpus("librispeech-dev-clean")] == [0.2] * 4


@pytest.mark.parametrize(
    ("names", "spoil", "cause"),
    [
        (FILES, lambda archive: archive.write_bytes(b"other"), "checksum"),
        (FILES, lambda archive: archive.unlink(), "Could not download.*404"),
        ([*FILES, "../../out.flac"], lambda archive: None, "outside"),
    ],
)
def test_a_bad_download_leaves_nothing(publish, tmp_path, names, spoil, cause):
    spoil(publish(names))
    with pytest.raises(HPSOError, match=cause):
        load_corpus("librispeech-dev-clean")
    assert not list((tmp_path / "cache").iterdir())
