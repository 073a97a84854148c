"""`hpso compare`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

import hpso_core
from hpso_core.cli.terminal import (
    CORPUS,
    Background,
    CovarianceType,
    Features,
    FrontEndOptions,
    SpeakerLevel,
    SpeakerPattern,
    finish,
    parse_front_end,
    parse_list,
    parse_method,
    parse_pairs,
    parse_sweep,
    printable,
    warn,
)
from hpso_core.experiments.settings import JOBS, Comparison
lazy from hpso_core.experiments import wording
lazy from hpso_core.experiments.results import VERDICTS_KEY

DEFAULTS = Comparison()


def _option(name: str, *flags: str) -> Any:
    """The option for a setting, in the setting's own words."""
    spec, default = Comparison.specs()[name], DEFAULTS.keywords()[name]
    own = ", or give MODULE:NAME" * (name == "methods")
    about = spec.help + (f" Choose from {', '.join(spec.choices)}{own}." if spec.choices else "")
    if not isinstance(default, tuple):
        return typer.Option(
            *flags, metavar="N", help=f"{about}  [default: {default:.3g}]", show_default=False
        )
    return typer.Option(
        *flags,
        metavar="A,B",
        help=about + (f"  [default: {', '.join(map(str, default))}]" if default else ""),
    )


def compare(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help=CORPUS)] = "voices",
    test: Annotated[
        str | None,
        typer.Argument(metavar="TEST", help="The test corpus. Without it, TRAIN is split by recording."),
    ] = None,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Gets the report. A stopped run goes on from there."
        ),
    ] = Path("results"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace another comparison's files, or edited ones.")
    ] = False,
    keep_fits: Annotated[
        bool, typer.Option("--keep-fits", help="Keep the fits, which describe voices, for a larger run.")
    ] = False,
    methods: Annotated[list[str] | None, _option("methods", "--method", "--methods")] = None,
    components: Annotated[list[str] | None, _option("components")] = None,
    covariance_type: CovarianceType = None,
    seeds: Annotated[int, _option("seeds")] = DEFAULTS.seeds,
    first_seed: Annotated[int, _option("first_seed")] = DEFAULTS.first_seed,
    test_seconds: Annotated[list[str] | None, _option("test_seconds")] = None,
    train_seconds: Annotated[list[str] | None, _option("train_seconds")] = None,
    snr_db: Annotated[list[str] | None, _option("snr_db")] = None,
    noise: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A recording to add at --snr-db, in place of white noise."),
    ] = None,
    channel: Annotated[list[str] | None, _option("channel")] = None,
    background: Background = None,
    options: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a trainer's setting, such as w=0.5 or em.tol=1e-4."
        ),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B",
            help="Try each value of a method's or the front end's setting. Several sweeps make a grid.",
        ),
    ] = None,
    front_end: FrontEndOptions = None,
    same_features: Annotated[
        bool, typer.Option("--same-features", help=Comparison.specs()["same_features"].help)
    ] = False,
    test_share: Annotated[float, _option("test_share")] = DEFAULTS.test_share,
    speaker_level: SpeakerLevel = None,
    speaker_pattern: SpeakerPattern = None,
    features: Features = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help=JOBS.help)] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Fit on a Dask cluster, such as tcp://127.0.0.1:8786."),
    ] = None,
) -> None:
    """Compare training methods on a corpus, and write a report.

    \b
    hpso compare -o results
    hpso compare train test -o results --method em,hpso,hpso+,committee --seeds 5
    hpso compare recordings -o inertia --method em,hpso --sweep w=0.1,0.5,0.9
    """

    lists = {
        "methods": methods,
        "components": components,
        "test_seconds": test_seconds,
        "train_seconds": train_seconds,
        "snr_db": snr_db,
        "channel": channel,
    }
    settings: dict[str, Any] = {name: parse_list(*texts) for name, texts in lists.items() if texts}
    if methods:
        settings["methods"] = list(map(parse_method, settings["methods"]))
    settings |= {
        "covariance_type": covariance_type or DEFAULTS.covariance_type,
        "seeds": seeds,
        "first_seed": first_seed,
        "test_share": test_share,
        "same_features": same_features,
        "options": parse_pairs(options),
    }
    settings |= {"sweep": parse_sweep(sweep), "front_end": parse_front_end(front_end) or None}
    try:
        results = hpso_core.compare(
            train,
            test,
            background=background,
            noise=noise,
            folder=output,
            overwrite=overwrite,
            keep_fits=keep_fits,
            speaker_level=speaker_level,
            speaker_pattern=speaker_pattern,
            features=features.split(",") if features else None,
            jobs=jobs,
            scheduler=scheduler,
            **settings,
        )
    except KeyboardInterrupt:
        warn("Stopped. The same command will go on from the finished fits.")
        raise
    about = results.about
    print(printable(f"{about['corpus']}: {wording.summary(results)}"))
    print(printable(about["read"]))
    print(f"\n{results}")
    print(
        "\nFor one speaker (likelihoods in nats per frame)",
        wording.training_table(results).to_string(),
        sep="\n",
    )
    if len(results.tests):
        print("\nWhat differs", results.verdicts().to_string(), textwrap.fill(VERDICTS_KEY, 110), sep="\n")
    print(f"\nReused {about['reused_fits']:,} of {about['fits']:,} fits.")
    print(printable(f"Report: {output / 'report.html'}"))
    finish(about["skipped"])
