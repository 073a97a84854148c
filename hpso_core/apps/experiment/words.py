"""What the Experiment page says: its sentence, and Table 2 as it fills in."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hpso_core.apps.text import times_words
from hpso_core.experiments.results import Results, entry_label, html_list
from hpso_core.experiments.settings import CONDITION, ENTRY
from hpso_core.experiments.wording import training_table, verdict_sentence, what_was_read
from hpso_core.plots.comparison import choose, setting_label
from hpso_core.plots.report import html_table

GUIDE = (
    "Each method trains a model for every speaker, and then names the speaker of short clips from other "
    "recordings. The table gives the percentage named wrongly, with its 95% interval. Intervals are wide "
    "because speakers differ, so the verdict comes from a paired test on the same clips. Your own corpus is "
    "a zip with a folder for each speaker, perhaps inside train and test folders, or a CSV table of "
    "features. It stays in this page's memory."
)
MOST_SKIPPED = 50  # the report lists them all


def sentence(results: Results, wanted: Mapping[str, float]) -> str:
    """The baseline beside its best rival, at one M and condition."""
    errors = choose(results.errors, **wanted)
    rows = errors.merge(results.training[[*ENTRY, "passes"]], on=ENTRY).to_dict("records")
    planned = list(results.about["settings"]["methods"])
    base, *rivals = sorted(rows, key=lambda row: planned.index(row["method"]))
    start = f"{setting_label(errors)}: {entry_label(base)} errs on {base['error']:.1f}%"
    start = start[0].upper() + start[1:]
    if not rivals:
        return f"{start} of clips."
    best = min(rivals, key=lambda row: row["error"])
    name = entry_label(best) + ", the best of the rest," * (len(rivals) > 1)
    times = best["passes"] / base["passes"]
    cost = f", for {times_words(times)} the passes" if pd.notna(times) and best["components"] else ""
    return f"{start} and {name} on {best['error']:.1f}%{cost}. {_verdict(results.tests, best, base)}".strip()


def _verdict(tests: pd.DataFrame, one: Any, base: Any) -> str:
    wanted = {name: one[name] for name in (*ENTRY, *CONDITION)}
    wanted |= {"measure": "error", "rival": base["method"], "rival_variant": base["variant"]}
    for test in tests.to_dict("records"):
        if all(test[name] == value for name, value in wanted.items()):
            return verdict_sentence(entry_label(one), test["verdict"])
    return ""


def details_html(results: Results) -> str:
    """The findings, the likelihoods and the work, and whatever was left out."""

    def section(title: str, lines: list[str]) -> str:
        return f"<h2>{title}</h2>{html_list(lines)}" if lines else ""

    return (
        (f"<h2>What differs</h2>{results.verdicts_html()}" if len(results.tests) else "")
        + f"<h2>Training, for one speaker</h2>{html_table(training_table(results))}"
        + section("What was read", what_was_read(results)[:MOST_SKIPPED])
    )
