"""The model file: a NumPy .npz of plain arrays and a JSON header. docs/reference.md describes it."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.files import looked_in, user_path
from hpso_core.mixture.batch import Batch, numbers_per_component
from hpso_core.mixture.model import Mixture
from hpso_core.speakers.calibration import Calibration
from hpso_core.speakers.migration import from_version_1, with_switches_off
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.trials import CLIP_FRAMES, PSEUDO_IMPOSTOR, RIVAL, TARGET, TRIAL
from hpso_core.speakers.ubm.committee import Committee
from hpso_core.speakers.ubm.model import UBM
from hpso_core.speakers.voices import Voices
from hpso_core.speech.audio import check_size
from hpso_core.speech.corpus.extractor import Extractor
from hpso_core.speech.settings import FrontEnd
from hpso_core.training.methods import Method

FORMAT, VERSION = "hpso-core voices", 2
TELEPHONE = "telephone_"  # starts the names of that band's arrays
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
        "fingerprints": list(map(sorted, voices.fingerprints)),
        "front_end": voices.extractor.front_end.described(),
        "rate": voices.extractor.rate,
        "n_features": voices.extractor.n_features,
        "columns": voices.extractor.columns,
        "covariance_type": voices.mixtures and voices.mixtures.covariance_type,
        "committee": asdict(voices.committee.settings),
        "telephone": voices.telephone and voices.telephone.extractor.front_end.described(),
    }
    arrays = {"header": np.array(json.dumps(header)), **_arrays(voices)}
    if voices.telephone:
        arrays |= {TELEPHONE + name: values for name, values in _arrays(voices.telephone).items()}
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def _arrays(voices: Voices) -> dict[str, Any]:
    """Of one band."""
    committee, calibration = voices.committee, voices.calibration
    arrays: dict[str, Any] = {"trials": calibration.trials, "noise": np.array([calibration.noise_variance])}
    arrays["robust"] = np.array([member.robust for member in committee.members])
    if voices.mixtures:
        arrays["mixtures"] = voices.mixtures.values
    for k, (member, statistics) in enumerate(zip(committee.members, committee.voices, strict=True)):
        arrays[f"columns_{k}"], arrays[f"background_{k}"] = member.columns, member.model.values
        arrays[f"crowd_{k}"] = np.c_[member.counts, member.shifts]
        arrays[f"whitening_{k}"], arrays[f"speakers_{k}"] = member.whitening, statistics
        if member.sessions is not None:
            arrays[f"sessions_{k}"] = member.sessions
    return arrays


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
    if header["version"] == 1:
        header, arrays = from_version_1(header, arrays)
    header = with_switches_off(header)
    names, L, rate = header["speakers"], header["n_features"], header["rate"]
    _need(0 < len(names) == len({name for name in names if isinstance(name, str)}), "its names are wrong")
    function = header["front_end"].pop("function", None)
    front_end = FrontEnd(**header["front_end"], function=AbsentFunction(str(function)) if function else None)
    if isinstance(own_method := header["system"]["method"], dict):
        base, name = own_method["base"], own_method["name"]
        header["system"]["method"] = (
            Method(base, name=name) if base else Method(trainer=absent_trainer, name=name)
        )
    if rate is not None:
        check_size(0, rate)
        _need(function or front_end.n_features == L, "its front end does not fit its models")
    voices = _Band(header, arrays, "").voices(Extractor(front_end, rate, L, tuple(header["columns"])))
    if header["telephone"]:
        narrow = FrontEnd(**header["telephone"])
        telephone = _Band(header, arrays, TELEPHONE).voices(Extractor(narrow, rate, narrow.n_features))
        voices = replace(voices, telephone=telephone)
    return header["system"], voices


@dataclass(frozen=True)
class _Band:
    """Reads and checks the arrays whose names start with `prefix`."""

    header: dict[str, Any]
    arrays: Mapping[str, np.ndarray]
    prefix: str

    def voices(self, extractor: Extractor) -> Voices:
        names, L = self.header["speakers"], extractor.n_features
        members = [self._member(k, robust, L) for k, robust in enumerate(self._array("robust", None))]
        statistics = [
            self._array(f"speakers_{k}", len(names), len(member.counts), 1 + len(member.columns))
            for k, member in enumerate(members)
        ]
        committee = Committee(CommitteeSettings(**self.header["committee"]), members, statistics)
        # An ensemble of tied mixtures is a full one, so the settings may not tell their type.
        kind = self.header["covariance_type"]
        own = self._mixtures("mixtures", len(names), L, kind) if kind else None
        fingerprints = list(map(frozenset, self.header.get("fingerprints", [()] * len(names))))
        _need(len(fingerprints) == len(names), "its fingerprints are wrong")
        calibration = self._calibration(len(names), committee.robust)
        return Voices(names, fingerprints, extractor, committee, calibration, own)

    def _member(self, k: int, robust: bool, n_features: int) -> UBM:
        columns = np.arange(n_features)[self._array(f"columns_{k}", None)]
        model, L = self._mixtures(f"background_{k}", 1, len(columns)), len(columns)
        M = model.n_components
        whitening, crowd = self._array(f"whitening_{k}", M, None, L), self._array(f"crowd_{k}", M, 1 + L)
        _need(whitening.shape[1] in (1, L), f"whitening_{k} is wrong")
        has_sessions = f"{self.prefix}sessions_{k}" in self.arrays
        sessions = self._array(f"sessions_{k}", M, L, None) if has_sessions else None
        return UBM(columns, model, whitening, crowd[:, 0], crowd[:, 1:], bool(robust), sessions)

    def _calibration(self, n_speakers: int, robust: bool) -> Calibration:
        trials, everyone = self.arrays[f"{self.prefix}trials"], np.arange(n_speakers)
        _need(
            trials.dtype == TRIAL
            and np.array_equal(np.unique(trials["speaker"][trials["kind"] == TARGET]), everyone)
            and np.isin([trials["speaker"], trials["model"]], everyone).all()
            and np.isin(trials["kind"], (TARGET, RIVAL, PSEUDO_IMPOSTOR)).all()
            and (trials["cohort_size"] >= 0).all()
            and np.isin(trials["frames"], CLIP_FRAMES).all()
            and np.isfinite([trials[name] for name in ("match", "mismatch", "unknown", "cohort")]).all(),
            "its trials are wrong",
        )
        return Calibration(trials, n_speakers, float(self._array("noise", 1)[0]), robust)

    def _mixtures(self, key: str, count: int, n_features: int, kind: str = "diag") -> Batch:
        batch = Batch(self._array(key, count, None, numbers_per_component(n_features, kind)), kind)
        return Batch.join([Mixture.from_batch(batch, p).batch for p in range(count)])

    def _array(self, key: str, *shape: int | None) -> np.ndarray:
        values = np.asarray(self.arrays[self.prefix + key])
        fits = all(size == (wanted or size) > 0 for size, wanted in zip(values.shape, shape, strict=True))
        _need(fits and np.isfinite(values).all(), f"{self.prefix}{key} is wrong")
        return values


def _need(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def stamp(path: Path) -> str:
    """Changes whenever the file is written again. It is empty if there is no file."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return ""
