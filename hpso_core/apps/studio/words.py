"""What the Speaker studio says, and what it gives its visitors to read aloud."""

from html import escape

from hpso_core.apps.text import call
from hpso_core.plots.style import FAINT, INK, number, series_colour
from hpso_core.speakers.clip import ClipResult
from hpso_core.speakers.system import SpeakerID
from hpso_core.speech.settings import FrontEnd

PASSAGES = [
    "The old ferry leaves the harbour just before sunrise, carrying fresh bread, cheese and a few sleepy "
    "passengers. Joy usually stands at the rail, watching the gulls as they dive through the spray. When the "
    "weather is good, she can count five islands, and the voyage is pure pleasure.",
    "My neighbour George keeps a garden full of yellow roses, beans and huge purple cabbages. Every Thursday "
    "he pushes a noisy barrow down to the village shop, and swaps them for jam or a measure of flour. Nobody "
    "has ever heard him complain about the rain.",
]
SENTENCES = [
    "Six hungry foxes crossed the frozen lake, while the whole village was fast asleep.",
    "Please bring your umbrella tomorrow, because a thunderstorm is moving in from the north.",
    "Who would have thought that such a small machine could make so much noise?",
]
GUIDE = (
    "Enrol each person by reading a passage, then record a test clip. Every speaker's model scores each 10 "
    "ms frame of speech, and the evidence is the running sum, shown as a lead over the average speaker. "
    "Somebody is always closest, so a second test decides whether to name them: their match, a "
    "log-likelihood ratio against a stranger, must clear a threshold. With EM and HPSO, a small committee "
    "takes that test. Everyone is compared in the band that all share, so a good microphone earns nothing "
    "for its treble. Change the clip's channel, and play it to hear what the system then hears."
)
LIMITS = (
    "This is not access control. It sometimes names a stranger or turns a friend away, and a recording of "
    "somebody passes for them. The room and the microphone count as well as the voice, and each bundled "
    "voice has its own studio, which makes them easy. Your sound stays in this page's memory and is never "
    "written to disk. It goes within a minute of closing the page. A file of voices that you download is "
    "personal data."
)
NOBODY = "Nobody is enrolled. Record, upload or add a voice."
FROM_FILE = (
    "System: {}. A file of voices holds no sound, so its system and settings are fixed. "
    "You can add, rename and remove voices, or remove all and start afresh."
)


def band(front_end: FrontEnd) -> str:
    low, high = front_end.low_hz / 1000, (front_end.high_hz or 0) / 1000
    return f"from {low:.1f} to {high:.1f} kHz" if low else f"up to {high:g} kHz"


def too_narrow(clip: str, system: SpeakerID) -> str:
    narrowest = (system.voices.telephone or system.voices).extractor.front_end
    return f"These voices are compared {band(narrowest)}, which “{clip}” does not reach. Use another clip."


def headline(result: ClipResult | None) -> str:
    """The answer, as HTML."""
    name, colour = "No answer", FAINT
    if result:
        name, colour = "Unknown", INK
        if result.known:
            name, colour = result.closest, series_colour(int(result.scores.argmax()))
    return f'<p><b style="background: {colour}"></b>{escape(name)}</p>'


def sentence(result: ClipResult) -> str:
    ranked = result.scores.sort_values(ascending=False, kind="stable")
    speech = len(result.analysis.frames) * result.analysis.front_end.hop_ms / 1000
    match, threshold = (number(value, ".1f") for value in (result.match, result.threshold))
    if not result.known:
        return (
            f"{result.closest} is closest after {speech:,.1f} s of speech, but not close enough: "
            f"the match is {match}, and a known voice needs {threshold}."
        )
    chance = "over 99%" if result.probability > 0.99 else f"{result.probability:.0%}"
    lead = "is the only voice enrolled"
    if len(ranked) > 1:
        lead = f"leads {ranked.index[1]} by {ranked.iloc[0] - ranked.iloc[1]:.2f} nats per frame"
    return (
        f"After {speech:,.1f} s of speech, {result.closest} {lead}. "
        f"The match of {match} clears {threshold}, and the probability is {chance}."
    )


def python_lines(method: str, options: dict[str, object], bundled: list[str]) -> list[str]:
    """`bundled` names the voices, if they are all bundled ones."""
    system = [f'system = SpeakerID.load("voices.npz")  # from "Save voices": {method}']
    if bundled:
        system = [
            'recordings = voices().part("train").by_speaker()',
            f"names = {bundled!r}",
            f"system = {call('SpeakerID', **options)}.enrol({{name: recordings[name] for name in names}})",
        ]
    imports = ["from hpso_core import SpeakerID" + ", voices" * bool(bundled)]
    return [*imports, "", *system, 'system.identify("clip.wav")  # from "Clip"']
