"""Results as text for a report: readable tables, LaTeX, and the lines that repeat a run."""

import shlex
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from hpso_core.experiments.results import MEASURES, NOISE, Results, condition_label, entry_label, size_label
from hpso_core.experiments.settings import READING, Comparison

FEW_SPEAKERS = 10
OPTIONS = {"methods": "method", "options": "set"}  # where the command's name is not the setting's
LATEX = str.maketrans(
    {each: rf"\{each}" for each in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)
PAIRS = ("options", "sweep", "front_end")  # given as NAME=VALUE


def describe(results: Results) -> str:
    """The corpus and the size of the run, in a sentence or two."""
    about, seeds = results.about, results.errors.seeds
    train, test = about["train"], about["test"]
    tested = "" if test["speakers"] == train["speakers"] else f" ({test['speakers']} of them tested)"
    amount = (
        f"a median of {train['median_seconds']:g} s for training "
        f"and {test['median_seconds']:g} s for testing, at {about['rate'] / 1000:g} kHz"
        if about["rate"]
        else f"{train['recordings']:,} training and {test['recordings']:,} test recordings of features"
    )
    counts = " to ".join(dict.fromkeys(map(str, (seeds.min(), seeds.max()))))
    return f"{train['speakers']} speakers{tested}, with {amount}. {counts} seed{'s' * (counts != '1')}."


def cautions(results: Results) -> list[str]:
    """What the reader should know before quoting a number."""
    about, errors = results.about, results.errors
    fewest, lengths = errors.speakers.min(), [*errors.test_seconds, *errors.train_seconds]
    notes = []
    if not about["complete"]:
        notes.append("The run was stopped early, so some methods or seeds are missing.")
    if fewest < FEW_SPEAKERS:
        notes.append("With so few test speakers, only a large difference can stand out from the noise.")
    if fewest < about["test"]["speakers"]:
        notes.append(
            "Some speakers have too little test speech for the longer clips, and are not tested on those."
        )
    if not about["rate"] and min(lengths) < float("inf"):
        notes.append(f"Features count as one frame every {about['front_end']['hop_ms']:g} ms.")
    settings = about["settings"]
    for name in about["uneven"]:
        notes.append(f"{name} is set for one method alone, so the contest is not even.")
    if about["rate"] and "committee" in settings["methods"] and len(settings["methods"]) > 1:
        notes += [] if settings["same_features"] else ["The committee has its own, richer features."]
    if settings["sweep"].keys() & about["front_end"].keys():
        notes.append(
            "Likelihoods of different features cannot be compared, so judge the sweep by its errors."
        )
    if about["noise"]:
        notes.append("The noise is a recording, and not white.")
    if about["background"]:
        notes.append("A background corpus also trained the UBMs.")
    if about["skipped"]:
        notes.append(f"Files or speakers left out: {len(about['skipped'])}.")
    if about["notes"]:
        notes.append(f"Other notes on the corpus: {len(about['notes'])}.")
    return notes


def what_was_read(results: Results) -> list[str]:
    """What was used, and all that was left out and why."""
    return list(filter(None, [results.about["read"], *results.about["skipped"], *results.about["notes"]]))


def summary(results: Results) -> str:
    return " ".join([describe(results), *cautions(results)])


def verdict_sentence(name: str, verdict: str) -> str:
    """Such as "HPSO is better.", from a test's verdict on the method with this name."""
    return f"{'The difference' if verdict == NOISE else name} is {verdict}."


def _name(row: dict[str, Any]) -> str:
    trained = condition_label({"train_seconds": row["train_seconds"]})
    return ", ".join(filter(None, (entry_label(row), size_label(row["components"]), trained)))


def training_table(results: Results) -> pd.DataFrame:
    """Likelihoods and work, as means for one speaker."""
    formats = {
        "train_likelihood": (MEASURES["train_likelihood"], ".3f"),
        "held_out_likelihood": (MEASURES["held_out_likelihood"], ".3f"),
        "passes": ("Passes", ",.0f"),
        "seconds": ("Seconds", ".3f"),
    }
    rows = {
        _name(row): {
            title: "–" if pd.isna(row[name]) else format(row[name], form)
            for name, (title, form) in formats.items()
        }
        for row in results.training.to_dict("records")
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def verification_table(results: Results) -> pd.DataFrame:
    """How well each entry tells true claims from false ones, in each condition."""
    titles = {"eer": "EER (%)", "min_dcf": "minDCF", "cllr": "Cllr", "min_cllr": "minCllr"}
    rows = results.errors.to_dict("records")
    cells = [
        {"Test": condition_label(row | {"train_seconds": float("inf")})}
        | {title: "–" if pd.isna(row[name]) else f"{row[name]:.2f}" for name, title in titles.items()}
        for row in rows
    ]
    return pd.DataFrame(cells, list(map(_name, rows)))


def tests_table(results: Results, measure: str) -> pd.DataFrame:
    """Every paired test of one measure."""
    form, rows, names = "+z.1f" if measure == "error" else "+z.3f", [], []
    for row in results.tests.to_dict("records"):
        if row["measure"] == measure:
            rival = {name: row[f"rival_{name}"] for name in ("variant", "components")} | {
                "method": row["rival"]
            }
            names.append(_name(row))
            test = (
                {"Test": condition_label(row | {"train_seconds": float("inf")})} if measure == "error" else {}
            )
            rows.append(
                {"Against": _name(row | rival)}
                | test
                | {
                    "Difference": format(row["difference"], form),
                    "95% interval": f"{row['low']:{form}} to {row['high']:{form}}",
                    "Adjusted p": "< 0.001" if row["p_adjusted"] < 0.001 else f"{row['p_adjusted']:.3f}",
                    "Verdict": row["verdict"],
                    "For these speakers": row["verdict_here"],
                }
            )
    return pd.DataFrame(rows, names)


def latex(results: Results) -> str:
    """Table 2, for a document that uses the booktabs package."""
    table = results.table()
    conditions = table.columns.unique(0)
    span = len(table.columns) // len(conditions)
    headings = [rf"\multicolumn{{{span}}}{{c}}{{{each}}}" for each in conditions]

    def row(cells: list[str]) -> str:
        return " & ".join(cells).replace("–", "--") + r" \\"

    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{Identification error in percent, with 95\% intervals. {describe(results)}}}",
            rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
            r"\toprule",
            row(["", *headings]),
            row(["Method", *(f"${size}$" if size else "" for _, size in table.columns)]),
            r"\midrule",
            *(
                row([name.translate(LATEX), *cells])
                for name, cells in zip(table.index, table.to_numpy(), strict=True)
            ),
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _changed(results: Results) -> dict[str, Any]:
    defaults, settings = Comparison().keywords(), results.about["settings"]
    named = {
        "methods": tuple(settings["methods"]),
        "front_end": settings["front_end"],
    }  # they may be a user's code
    used = Comparison(**{name: settings[name] for name in settings.keys() - named}).keywords() | named
    changed = {name: value for name, value in used.items() if value != defaults[name]}
    return changed | {
        name: results.about[name] for name in (*READING, "background", "noise") if results.about[name]
    }


class _Source(str):
    """Text that stands in a call as code, without quotes."""

    __slots__ = ()
    __repr__ = str.__str__


def _with_code(
    changed: dict[str, Any], written: Callable[[str], str], own: Collection[str]
) -> dict[str, Any]:
    """The settings, with the user's `own` methods and any function as they must be `written`."""
    if own:
        changed["methods"] = tuple(written(name) if name in own else name for name in changed["methods"])
    if function := (changed.get("front_end") or {}).get("function"):
        changed["front_end"] = changed["front_end"] | {"function": written(function)}
    return changed


def python_lines(results: Results, bundled: str = "") -> str:
    """The call that repeats the run. `bundled` names the function that gave the corpus, if one did."""
    own = results.about["own_methods"]
    changed = _with_code(
        _changed(results), lambda name: _Source(own[name]["python"] if name in own else name), own
    )
    arguments = [
        *([f"{bundled}()"] if bundled else map(repr, results.about["sources"])),
        *(f"{name}={value!r}" for name, value in changed.items()),
    ]
    names = ", ".join(filter(None, ["Method" * bool(own), "compare", bundled]))
    return f"from hpso_core import {names}\n\nresults = compare({', '.join(arguments)})"


def command_line(results: Results) -> str:
    """The command that repeats the run. Code that was given in Python must first be put in a module."""

    def listed(value: Any) -> str:
        return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)

    words = ["hpso", "compare", *results.about["sources"], "-o", "results"]
    references = results.about["references"]
    changed = _with_code(
        _changed(results), lambda name: references.get(name, "MODULE:NAME"), results.about["own_methods"]
    )
    for name, value in changed.items():
        flag = f"--{OPTIONS.get(name, name).replace('_', '-')}"
        if name in PAIRS:
            words += [word for key, each in value.items() for word in (flag, f"{key}={listed(each)}")]
        else:
            words += [flag] if value is True else [flag, listed(value)]
    return shlex.join(words)
