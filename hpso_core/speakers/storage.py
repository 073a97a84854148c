"""The model file: a NumPy .npz of plain arrays and a JSON header. docs/reference.md describes it."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.files import looked_in, user_path
from hpso_core.mixture.batch import Batch, numbers_per_component
from hpso_core.mixture.model import Mixture
from hpso_core.speakers.calibration import COLUMNS, Calibration
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.ubm.committee import Committee
from hpso_core.speakers.ubm.model import UBM
from hpso_core.speakers.voices import Voices
from hpso_core.speech.audio import check_size
from hpso_core.speech.corpus.extractor import Extractor
from hpso_core.speech.settings import FrontEnd
from hpso_core.training.methods import Method

FORMAT, VERSION = "hpso-core voices", 2
MAX_BYTES = 8 * 10**9
_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    RuntimeError,
    MemoryError,
    zipfile.BadZipFile,
    zlib.error,
)


class _NewerVersionError(Exception):
    pass


def absent_trainer(problem: Any, settings: Any) -> None:
    """Stands for a user's own method, of which a file has only the name. `SpeakerID` never calls it."""


class AbsentFunction:
    """Stands for a user's own front end, of which a file has only the name."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, signal: Any, rate: int) -> None:
        raise HPSOError(
            f"These voices need the features of {self.__name__}, whose code a model file does not hold. Give "
            "it again: SpeakerID.load(FILE, front_end=...), or --front-end function=MODULE:NAME."
        )


def pack(options: Mapping[str, Any], voices: Voices) -> bytes:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "system": options,
        "speakers": voices.names,
        "front_end": voices.extractor.front_end.described(),
        "rate": voices.extractor.rate,
        "n_features": voices.extractor.n_features,
        "columns": voices.extractor.columns,
        "covariance_type": voices.mixtures and voices.mixtures.covariance_type,
        "committee": asdict(voices.committee.settings),
    }
    arrays: dict[str, Any] = {"header": np.array(json.dumps(header)), "calibration": voices.calibration.table}
    arrays["margins"] = voices.calibration.margins
    if voices.mixtures:
        arrays["mixtures"] = voices.mixtures.values
    for k, (member, statistics) in enumerate(
        zip(voices.committee.members, voices.committee.voices, strict=True)
    ):
        arrays[f"columns_{k}"], arrays[f"background_{k}"] = member.columns, member.model.values
        arrays[f"crowd_{k}"] = np.c_[member.counts, member.shifts]
        arrays[f"whitening_{k}"], arrays[f"speakers_{k}"] = member.whitening, statistics
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@contextmanager
def opened(source: str | Path | bytes) -> Iterator[tuple[dict[str, Any], Voices]]:
    """The system's options and its voices. A fault here or in the caller's block is blamed on the file."""
    name = "The file" if isinstance(source, bytes) else str(source)
    try:
        with (
            io.BytesIO(source) if isinstance(source, bytes) else user_path(source).open("rb") as file,
            np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays,
        ):
            yield _unpack(arrays)
    except OSError as error:
        where = looked_in(name) if isinstance(error, FileNotFoundError) else ""
        raise HPSOError(f"{name} cannot be read: {error.strerror}{where}. Check the path.") from error
    except _NewerVersionError as error:
        raise HPSOError(f"{name} is in the newer format {error}. Upgrade hpso-core to open it.") from None
    except _DAMAGE as error:
        raise HPSOError(
            f"{name} is not a whole hpso-core model file ({error}). Use another copy, or enrol again."
        ) from error


def _unpack(arrays: Any) -> tuple[dict[str, Any], Voices]:
    _need(sum(item.file_size for item in arrays.zip.infolist()) <= MAX_BYTES, "it unpacks to over 8 GB")
    header = json.loads(str(arrays["header"]))
    _need(header["format"] == FORMAT, "it has another format")
    if header["version"] > VERSION:
        raise _NewerVersionError(header["version"])
    names, L, rate = header["speakers"], header["n_features"], header["rate"]
    _need(0 < len(names) == len({name for name in names if isinstance(name, str)}), "its names are wrong")

    def array(key: str, *shape: int | None) -> np.ndarray:
        values = np.asarray(arrays[key])
        fits = all(size == (wanted or size) > 0 for size, wanted in zip(values.shape, shape, strict=True))
        # Only the error rates may be unknown.
        _need(
            fits and np.isfinite(values[:, :2] if key == "calibration" else values).all(), f"{key} is wrong"
        )
        return values

    def mixtures(key: str, count: int, n_features: int, kind: str = "diag") -> Batch:
        batch = Batch(array(key, count, None, numbers_per_component(n_features, kind)), kind)
        return Batch.join([Mixture.from_batch(batch, p).batch for p in range(count)])

    settings, members, statistics = CommitteeSettings(**header["committee"]), [], []
    for k in range(settings.members):
        columns = np.arange(L)[array(f"columns_{k}", None)]
        model, seen = mixtures(f"background_{k}", 1, len(columns)), len(columns)
        M = model.n_components
        whitening, crowd = array(f"whitening_{k}", M, None, seen), array(f"crowd_{k}", M, 1 + seen)
        _need(whitening.shape[1] in (1, seen), f"whitening_{k} is wrong")
        members.append(UBM(columns, model, whitening, crowd[:, 0], crowd[:, 1:]))
        statistics.append(array(f"speakers_{k}", len(names), M, 1 + seen))
    table, function = array("calibration", None, len(COLUMNS)), header["front_end"].pop("function", None)
    front_end = FrontEnd(**header["front_end"], function=AbsentFunction(str(function)) if function else None)
    if isinstance(own_method := header["system"]["method"], dict):
        base, name = own_method["base"], own_method["name"]
        header["system"]["method"] = (
            Method(base, name=name) if base else Method(trainer=absent_trainer, name=name)
        )
    _need(1 <= table[:, 0].min() <= table[:, 0].max() <= 10_000, "calibration is wrong")
    if rate is not None:
        check_size(0, rate)
        _need(function or front_end.n_features == L, "its front end does not fit its models")
    # An ensemble of tied mixtures is a full one, so the settings may not tell. Version 1 had only diagonals.
    kind = header.get("covariance_type") or header["system"].get("covariance_type", "diag")
    own = mixtures("mixtures", len(names), L, kind) if "mixtures" in arrays else None
    committee = Committee(settings, members, statistics)
    calibration = Calibration(table, array("margins", len(names)))
    return header["system"], Voices(
        names, Extractor(front_end, rate, L, tuple(header["columns"])), committee, calibration, own
    )


def _need(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def stamp(path: Path) -> str:
    """Changes whenever the file is written again. It is empty if there is no file."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return ""
