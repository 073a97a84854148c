"""The one sample rate at which everybody is heard, so that nobody is told from the others by bandwidth."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.extractor import SPEECH_RATE, Extractor, NarrowBandError
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.features import DEFAULT
from hpso_core.speech.settings import FrontEnd
from hpso_core.speech.telephone import TELEPHONE_RATE


@dataclass(eq=False)
class Band:
    rates: Mapping[Recording, int]
    front_end: FrontEnd
    telephone: bool = False  # somebody has only telephone speech, though their files claim a higher rate

    def widest(self, barred: dict[Recording, HPSOError]) -> Extractor:
        """At the lowest rate of any usable sound, or at 16 kHz if that is lower and the front end allows.

        Sound of a low rate that turns out to be unusable is added to `barred`.
        """
        wanted = max(SPEECH_RATE, round(2 * (self.front_end.high_hz or 0)))
        rate = min(TELEPHONE_RATE if self.telephone else wanted, max(self.rates.values()))
        for recording, own_rate in sorted(self.rates.items(), key=lambda each: each[1]):
            if own_rate < rate and recording not in barred:
                try:
                    Extractor.at(own_rate, DEFAULT).extract(recording)
                except NarrowBandError:
                    pass  # it has speech, and the loader will deal with its band
                except HPSOError as error:
                    barred[recording] = HPSOError(str(error))
                    continue
                return Extractor.at(own_rate, self.front_end)
        return Extractor.at(rate, self.front_end)

    def needless(self, used: Collection[Recording], rate: int) -> list[Recording]:
        """The sound that set this low `rate` and was then left out, as a speaker with too little is."""
        if self.telephone or not used or any(self.rates[one] <= rate for one in used):
            return []
        return [one for one, own_rate in self.rates.items() if own_rate == rate]

    def notes(self, used: Collection[Recording], rate: int) -> list[str]:
        """Names a recording that narrowed the band for the others, if one did."""
        lowest = [one.name for one in used if self.rates[one] == rate < SPEECH_RATE]
        if not 0 < len(lowest) < len(used):
            return []
        return [f"{min(lowest)}: Its rate is {rate:,} Hz, so the treble of the others is not used."]
