"""One recording, wherever it is kept."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.folders import ZipMember
from hpso_core.speech.decoding import opened_file, read_audio, read_rate

# What tells apart simultaneous recordings of one utterance, as in VCTK's p225_001_mic2.flac.
MICROPHONE = re.compile(
    r"(^|[-_. ])(mic|microphone|chan|channel)[-_ ]?(\d+|[a-z])(?=$|[-_. ])|(?<=\d)[-_.](ch\d+|left|right)$",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Recording:
    """Sound or ready-made features, with their labels. Nothing is read until it is asked for.

    The source is a path, a zip's member, a file's bytes, an `Audio`, a (T, L) array of features,
    or the error that explains why there is nothing to read.
    """

    name: str
    source: Path | str | ZipMember | bytes | Audio | np.ndarray | HPSOError = field(repr=False)
    speaker: str = ""
    group: str = ""
    split: str = ""
    columns: tuple[str, ...] = ()  # the names of ready-made features, where a table gives them
    span: tuple[float, float] | None = None  # its first and last second, if it is a segment of a file

    def load(self) -> Audio | np.ndarray:
        """The sound, or the features. Raises `HPSOError`, naming the recording."""
        source = self._reachable()
        if isinstance(source, np.ndarray) and not (source.size and np.isfinite(source).all()):
            raise HPSOError(f"{self.name}: Its features are empty, NaN or infinite. Remove or repair them.")
        return source if isinstance(source, Audio | np.ndarray) else read_audio(source, self.name, self.span)

    @property
    def utterance(self) -> str:
        """The same for recordings that differ only in their format, or in the microphone that made them."""
        if not isinstance(self.source, Path | ZipMember):
            return str(id(self))
        path = self.source if isinstance(self.source, Path) else Path(self.source.member)
        return repr(([MICROPHONE.sub("", part) for part in (*path.parent.parts, path.stem)], self.span))

    @property
    def microphone_twin(self) -> str | None:
        """Its speaker and file name without the microphone, if the name has one. Folders do not count."""
        stem = Path(self.name).stem
        return (
            f"{self.speaker}/{MICROPHONE.sub('', stem)}"
            if MICROPHONE.search(stem) and not self.span
            else None
        )

    def rate(self) -> int | None:
        """The sample rate, without decoding. Features have none."""
        source = self._reachable()
        if isinstance(source, np.ndarray):
            return None
        return source.rate if isinstance(source, Audio) else read_rate(source, self.name)

    def portable(self) -> Recording:
        """A copy that carries its content, or its error, to a machine that cannot see this disk."""
        try:
            source = self.load() if self.span else self._reachable()
            if isinstance(source, str | Path):
                with opened_file(source, self.name) as file:
                    source = file.read()
        except HPSOError as error:
            return replace(self, source=error)
        return replace(self, source=source)

    def _reachable(self) -> Path | str | bytes | Audio | np.ndarray:
        if isinstance(self.source, HPSOError):
            raise HPSOError(str(self.source))
        return self.source.read(self.name) if isinstance(self.source, ZipMember) else self.source


def content_hash(content: Audio | np.ndarray) -> str:
    """A hash of decoded sound or of features."""
    values, rate = (content.signal, content.rate) if isinstance(content, Audio) else (content, None)
    digest = hashlib.sha256(f"{rate} {values.shape} {values.dtype}".encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()
