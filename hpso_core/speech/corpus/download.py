"""Larger corpora, downloaded once on request."""

import os
import tarfile
import tempfile
from pathlib import Path

lazy import pooch

from hpso_core.errors import HPSOError

DEV_CLEAN_URL = "https://www.openslr.org/resources/12/dev-clean.tar.gz"
DEV_CLEAN_SHA256 = "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"


def librispeech_dev_clean() -> Path:
    """LibriSpeech dev-clean (Panayotov, Chen, Povey and Khudanpur, CC BY 4.0): 40 speakers, 338 MB."""
    return fetch("librispeech-dev-clean", DEV_CLEAN_URL, DEV_CLEAN_SHA256)


def fetch(name: str, url: str, sha256: str) -> Path:
    """The folder that a tar archive unpacks to. It appears whole or not at all."""

    cache = Path(os.environ.get("HPSO_CACHE") or pooch.os_cache("hpso-core"))
    folder = cache / name
    if folder.is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache, prefix=".") as draft:
            archive = pooch.retrieve(url, f"sha256:{sha256}", "download", draft, progressbar=True)
            with tarfile.open(archive) as tar:
                tar.extractall(Path(draft, name), filter="data")
            if not folder.is_dir():  # another process may have finished first
                Path(draft, name).rename(folder)
    except ValueError as error:
        raise HPSOError(f"The download of {url} does not match its checksum. Try again.") from error
    except (OSError, tarfile.TarError) as error:
        raise HPSOError(
            f"Could not download {url} to {cache}: {error}. Check the connection and the disk, "
            "or unpack the archive yourself and pass its folder."
        ) from error
    return folder
