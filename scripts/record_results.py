"""Run the comparisons of docs/results.md, keep their summaries in data/results, and rewrite its tables.

    python scripts/record_results.py --an4 FOLDER --librispeech FOLDER --work FOLDER [NAME ...]

Each corpus folder holds SPLIT/SPEAKER/FILE, as docs/results.md describes. A comparison whose folder is not
given keeps its tables. A stopped run goes on from the fits in --work, which should be outside the project.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hpso_core.experiments import wording
from hpso_core.experiments.results import MEASURES, SUMMARIES, Results, recorded, verdict
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing
from hpso_core.plots.comparison import plot_differences
from hpso_core.plots.comparison_training import convergence_figure
from hpso_core.progress import watching
from hpso_core.speech.corpus import load_corpus

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/results.md"
# Each has its corpus, its test split unless the corpus is bundled, and its test lengths.
STUDIES = {
    "voices": ("voices", None, (0.5, 1)),
    "japanese-vowels": ("japanese-vowels", None, ("whole",)),
    "librispeech": ("librispeech", "test", (0.5, 2)),
    "librispeech-other-chapter": ("librispeech", "test-other-chapter", (0.5, 2)),
    "an4": ("an4", "test", (0.5, 2)),
}
METHODS = (
    *("em", "em-converged", "hpso", "restarts", "plain-restarts", "hpso+"),
    *("hpso-ensemble", "em-ensemble", "ubm", "committee"),
)
BLOCK = re.compile(r"(<!-- (\w+) (\S+) -->\n).*?(<!-- end -->)", re.S)


def run(name: str, folder: Path | None, work: Path | None, seeds: int) -> Results:
    corpus, split, lengths = STUDIES[name]
    halves = (
        [replace(load_corpus(folder / each), name=f"{corpus}/{each}") for each in ("train", split)]
        if split
        else [corpus]
    )
    settings = Comparison(methods=METHODS, seeds=seeds, test_seconds=lengths)
    with watching(True) as show:
        for step in comparing(*halves, settings=settings, keep=work):
            show(step)
    if skipped := step.results.about["skipped"]:
        raise SystemExit(f"{name} must be whole. {skipped[0]}")
    return step.results


def save(results: Results, folder: Path) -> None:
    """Only the tables that name no speaker."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = {name: results.tables()[name] for name in SUMMARIES}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")
    (folder / "settings.json").write_bytes(Results(results.about, **tables).settings_json())


def markdown(table: pd.DataFrame) -> str:
    headings = [", ".join(each) if isinstance(each, tuple) else each for each in table.columns]
    rows = [["", *headings], ["---", *["---:"] * len(headings)], *map(list, table.itertuples())]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def pair_verdicts(pair: str) -> str:
    """One pair of methods across the studies: the range of its differences, and what stands out."""
    method, rival = pair.split("-vs-")
    rows = {}
    for name in STUDIES:
        tests = recorded(name).tests
        tests = tests[(tests.method == method) & (tests.rival == rival)]
        rows[name] = {MEASURES[measure]: verdict(each) for measure, each in tests.groupby("measure")}
    return markdown(pd.DataFrame.from_dict(rows, orient="index"))


def filled(page: str) -> str:
    """The page, with each marked block made afresh from data/results."""
    blocks = {
        "errors": lambda name: f"{wording.describe(recorded(name))}\n\n{markdown(recorded(name).table())}",
        "training": lambda name: markdown(wording.training_table(recorded(name))),
        "command": lambda name: f"```sh\n{wording.command_line(recorded(name))}\n```\n",
        "pair": pair_verdicts,
    }
    return BLOCK.sub(lambda found: found[1] + blocks[found[2]](found[3]) + found[4], page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Only these, of: {', '.join(STUDIES)}")
    for option in ("--an4", "--librispeech", "--work"):
        parser.add_argument(option, type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.names or STUDIES:
        corpus, split, _ = STUDIES[name]
        folder = getattr(arguments, corpus, None)
        if folder or not split:
            save(run(name, folder, arguments.work, arguments.seeds), ROOT / "data/results" / name)
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
    for name, draw in {"differences": plot_differences, "convergence": convergence_figure}.items():
        draw(recorded("an4")).savefig(ROOT / f"docs/images/results-{name}.png")
