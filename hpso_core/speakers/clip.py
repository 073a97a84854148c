"""Everything that a system makes of one clip, for the figures of the studio and of lesson 6."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hpso_core.speakers.system import SpeakerID
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import Analysis


@dataclass(frozen=True, eq=False)
class ClipResult:
    analysis: Analysis
    scores: pd.Series  # by speaker
    evidence: pd.DataFrame  # as `SpeakerID.evidence`
    match: float  # the closest speaker's log-likelihood ratio against an impostor
    threshold: float
    probability: float  # as in `SpeakerID.identify`

    @classmethod
    def of(cls, system: SpeakerID, audio: Any, order: Sequence[str] = ()) -> ClipResult:
        """`order` lists the speakers in another order than the system's, which gives them their colours."""
        names, audio = list(order) or system.speakers, load_audio(audio)
        voices, found = system.voices.analyse(audio)
        clip = voices.score([found.frames])
        scores = pd.Series(clip.scores[0], system.speakers)
        answer = clip.match[0], clip.threshold[0], clip.probability[0]
        return cls(found, scores[names], system.evidence(audio)[names], *answer)

    @property
    def closest(self) -> str:
        return str(self.scores.idxmax())

    @property
    def known(self) -> bool:
        return bool(self.match >= self.threshold)
