"""`hpso enrol` and `hpso identify`."""

import os
from pathlib import Path
from typing import Annotated

import typer

import hpso_core
from hpso_core.cli.terminal import (
    CORPUS,
    FAILED,
    SOME_SKIPPED,
    Background,
    CovarianceType,
    Features,
    FrontEndOptions,
    SpeakerLevel,
    SpeakerPattern,
    finish,
    parse_front_end,
    parse_method,
    parse_pairs,
    print_table,
    printable,
)
from hpso_core.errors import HPSOError
from hpso_core.files import atomic_write, editing
from hpso_core.speakers.settings import SYSTEMS, settings_for
from hpso_core.training.settings import COMPONENTS, SEED
lazy from hpso_core.speech.corpus.sources import find_recordings
lazy from hpso_core.speech.corpus.tables import csv_bytes

DEFAULT_METHOD = SYSTEMS[0]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output file if it exists.")]


def enrol(
    corpus: Annotated[str | None, typer.Argument(metavar="CORPUS", help=CORPUS)] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The model file.")] = Path(
        "voices.npz"
    ),
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help=f"One of {', '.join(SYSTEMS)}, or MODULE:NAME.", show_default=DEFAULT_METHOD
        ),
    ] = None,
    components: Annotated[
        str | None,
        typer.Option(
            metavar="M",
            help=f"{COMPONENTS.help} The default is {COMPONENTS.default}, "
            "and background models are sized to the data. With bic, it is chosen for each speaker.",
        ),
    ] = None,
    covariance_type: CovarianceType = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help=SEED.help, show_default=str(SEED.default))
    ] = None,
    options: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the method.")
    ] = None,
    front_end: FrontEndOptions = None,
    background: Background = None,
    speaker_level: SpeakerLevel = None,
    speaker_pattern: SpeakerPattern = None,
    features: Features = None,
    add: Annotated[bool, typer.Option("--add", help="Add the speakers to an existing model file.")] = False,
    extend: Annotated[
        bool, typer.Option("--extend", help="As --add, but a speaker who is there already gets more speech.")
    ] = False,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Remove a speaker from an existing model file.")
    ] = None,
    rename: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="OLD NEW", help="Rename a speaker in an existing model file."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn speakers' voices and save them in a model file.

    \b
    hpso enrol recordings -o voices.npz
    hpso enrol recordings -o paper.npz --method hpso --components 16
    hpso enrol newcomers -o voices.npz --add --remove Alice
    """
    add |= extend
    changing = bool(add or remove or rename)
    if corpus is None and (add or not changing):
        raise HPSOError("Name a corpus, such as a folder with a folder of recordings for each speaker.")
    chosen, features_by = parse_method(method), parse_front_end(front_end)
    # A file holds no code, so a user's own is given again.
    code = {"method": None if isinstance(chosen, str) else chosen, "front_end": features_by.get("function")}
    fixed = components, covariance_type, seed, options, background
    if changing and (
        overwrite or fixed != (None,) * 5 or isinstance(chosen, str) or features_by.keys() - {"function"}
    ):
        raise HPSOError(f"{output} keeps its method, settings and background. To change them, enrol afresh.")
    if corpus is not None and changing and not add:
        raise HPSOError(f"Pass --add too, to add the speakers of {corpus} to {output}.")
    exists = "Pass --add to add speakers to it, or --overwrite to replace it."
    _check_output(output, overwrite or changing, exists)

    with editing(output):  # another command may be adding to it, or may have made it meanwhile
        _check_output(output, overwrite or changing, exists)
        if changing:
            system = hpso_core.SpeakerID.load(output, **code)
        else:
            chosen, changes = chosen or DEFAULT_METHOD, parse_pairs(options)
            changes |= {"covariance_type": covariance_type} if covariance_type else {}
            size = int(components) if components and components.isdecimal() else components
            settings_for(chosen, changes)
            seed = SEED.default if seed is None else seed
            system = hpso_core.SpeakerID(chosen, size, seed, features_by, **changes)
        for name in remove or []:
            system.remove(name)
        if rename:
            system.rename(*rename)
        if corpus is not None:
            columns = features.split(",") if features else None
            system.enrol(
                corpus,
                background,
                extend=extend,
                speaker_level=speaker_level,
                speaker_pattern=speaker_pattern,
                features=columns,
            )
        if not system.speakers:
            raise HPSOError(f"That would leave nobody in {output}. Delete the file instead.")
        system.save(output)
    _summarise(system, output)
    finish(system.skipped.values())


def _summarise(system: hpso_core.SpeakerID, output: Path) -> None:
    names = system.speakers
    listed = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
    print(
        printable(f"{output} holds {len(names)} speaker{'s' * (len(names) > 1)} ({system.method}): {listed}")
    )
    if system.report:
        print(printable(system.report.summary()))
    for changed, kind in enumerate(("recordings like these", "other rooms and microphones, as simulated")):
        if len(expected := system.expected_errors(bool(changed))):
            print(f"\nError rates (0 to 1) to expect on {kind}, by seconds of speech:")
            print_table(expected.dropna(axis=1, how="all").reset_index())


def identify(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file from `hpso enrol`.")],
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE_OR_FOLDER...", help="Recordings, or folders, zips or tables of them."),
    ],
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the table as CSV.")] = None,
    claim: Annotated[
        str | None, typer.Option(metavar="NAME", help="Verify instead: is each recording this speaker?")
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Show every speaker's score instead.")] = False,
    front_end: Annotated[
        str | None,
        typer.Option(
            metavar="function=MODULE:NAME", help="Your own features, if the voices were enrolled with them."
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Say who is speaking in each recording, or that it is nobody enrolled.

    \b
    hpso identify voices.npz clip.wav
    hpso identify voices.npz recordings --csv answers.csv
    """
    if scores and claim is not None:
        raise HPSOError("--scores and --claim give different tables. Pass one of them.")
    if csv:
        _check_output(csv, overwrite, "Choose another name, or pass --overwrite.")

    system = hpso_core.SpeakerID.load(
        model, front_end=front_end and parse_front_end([front_end]).get("function", front_end)
    )
    recordings = find_recordings(files, features=system.voices.extractor.columns or None)
    if scores:
        table = system.scores(recordings)
        failed = table.isna().all(axis=1).to_numpy()
        errors = system.identify([recordings[row] for row in failed.nonzero()[0]]).error
        table = table.reset_index(allow_duplicates=True)
        shown = table[~failed]
    else:
        table = system.identify(recordings) if claim is None else system.verify(recordings, claim)
        errors, shown = table.error.dropna(), table[table.error.isna()].drop(columns="error")
        if claim is None:
            shown["speaker"] = shown.speaker.where(
                shown.known, "unknown (closest: " + shown.speaker.astype(str) + ")"
            )
        answer = "known" if claim is None else "accepted"
        shown[answer] = shown[answer].map({True: "yes", False: "no"})
    if csv:
        with atomic_write(csv) as file:
            file.write(csv_bytes(table))
    if len(shown):
        print_table(shown)
    finish(errors, SOME_SKIPPED if len(shown) else FAILED)


def _check_output(path: Path, overwrite: bool, remedy: str) -> None:
    """Fail before the work, and not after it."""
    exists = os.path.exists(path)  # noqa: PTH110 - never raises
    if not (path.is_file() if exists else os.path.isdir(path.parent)):  # noqa: PTH112
        raise HPSOError(f"Cannot write {path}. Name a file, in a folder that exists.")
    if exists and not overwrite:
        raise HPSOError(f"{path} already exists. {remedy}")
