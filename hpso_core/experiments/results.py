"""What a comparison found: tidy tables, the paper's Table 2 laid out from them, and the findings in words."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from math import inf, nan
from pathlib import Path
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

from hpso_core import plots
from hpso_core.errors import HPSOError
from hpso_core.experiments.fairness import uneven
from hpso_core.experiments.folder import FIGURE_NAMES, TABLES, write_folder
from hpso_core.experiments.settings import label_of
from hpso_core.files import looked_in, shipped, user_path
from hpso_core.speakers.settings import ADAPTED
from hpso_core.speech.settings import CHANNEL_NAMES

BETTER, WORSE, NOISE = "better", "worse", "within the noise"
UNTESTED = "not tested"  # for the speakers here, which takes two seeds or more
SCOPES = {"verdict_here": "These speakers", "verdict": "In general"}
VERDICTS_KEY = (
    "Each cell judges the first method of its row. The left half holds for these speakers across seeds, and "
    "needs two seeds or more. The right half asks whether other people would agree. Training and held-out "
    "are likelihoods, “noise” is no clear difference, and “1/2” is one test of two."
)
MEASURES = {
    "error": "Identification error",
    "train_likelihood": "Training likelihood",
    "held_out_likelihood": "Held-out likelihood",
}
CLASSIC = {"pre_emphasis": 0.97, "n_mels": 26, "n_cepstra": 12, "n_deltas": 255, "vad_db": 40.0}
SUMMARIES = ("errors", "training", "tests", "curves", "det")  # the tables that name no speaker


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What `compare` found. Start with `table()`, `verdicts()` and `plot()`; `save` writes it all.

    Errors are in percent, likelihoods in nats per frame, and `low` to `high` is a 95% interval.

    Each table starts with method, variant (the swept values), components (0 if the method sizes itself) and
    train_seconds. Infinity means all the training speech, whole test recordings, or no noise.
    """

    about: dict[str, Any]  # the corpus, what was skipped, the settings and the versions
    errors: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row per entry and condition
    training: pd.DataFrame = field(default_factory=pd.DataFrame)  # each entry's likelihoods and work
    tests: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row per paired test
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)  # the paper's Figure 3
    det: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_speaker: pd.DataFrame = field(default_factory=pd.DataFrame)  # errors for each seed and speaker
    fits: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row per fit
    confusion: pd.DataFrame = field(default_factory=pd.DataFrame)  # who was named as whom, over all seeds

    @classmethod
    def load(cls, folder: str | Path) -> Results:
        """Read the summaries in a results `folder`: all but the three tables that name speakers."""
        text = dict.fromkeys(("method", "variant", "rival", "rival_variant"), "")
        words_stay = {"dtype": dict.fromkeys(text, str), "keep_default_na": False, "na_values": ""}
        try:
            about = json.loads((user_path(folder) / "settings.json").read_bytes())
            files = [user_path(folder) / f"{name}.csv" for name in about["tables"] if name in SUMMARIES]
            tables = {file.stem: pd.read_csv(file, **words_stay).fillna(text) for file in files}
            if "same_features" not in about["settings"]:
                _migrate_first_format(about, tables)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise HPSOError(
                f"{folder}{looked_in(folder)} holds no readable results. Name the output of a comparison."
            ) from error
        return cls(about, **tables)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that have rows."""
        tables = {name: getattr(self, name) for name in TABLES}
        return {name: table for name, table in tables.items() if len(table)}

    def settings_json(self) -> bytes:
        """The file that `load` starts from."""
        return json.dumps(self.about | {"tables": list(self.tables())}, indent=2).encode()

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the report, the tables and the figures to `folder`, as `compare(folder=...)` does.

        Files of another comparison, or edited ones, are replaced only with `overwrite`.
        """
        write_folder(user_path(folder), plots.report_files(self), self.about, overwrite)

    def plot(self, kind: str = "errors", **wanted: Any) -> Figure:
        """A figure of this `kind`: "errors", "differences", "convergence", "sweep", "confusion" or "det".

        The last four show one M and condition, which `wanted` may pick, as in `components=8, test_seconds=1`.
        """
        if kind not in FIGURE_NAMES:
            raise HPSOError(f"There is no figure {kind!r}. Choose from: {', '.join(FIGURE_NAMES)}.")
        return plots.FIGURES[kind](self, **wanted)

    def table(self) -> pd.DataFrame:
        """The paper's Table 2, as text: error and interval, with a column for each condition and M.

        A method that sizes itself has the same entry under every M. An entry that is still to come is "…".
        """
        settings, rows = self.about["settings"], self.errors.to_dict("records")
        sizes = settings["components"] if set(settings["methods"]) - set(ADAPTED) else [0]
        columns = pd.MultiIndex.from_product(
            [dict.fromkeys(map(condition_label, rows)), map(size_label, sizes)]
        )
        labels = [
            entry_label({"method": method, "variant": variant}) for method, variant in self.about["rows"]
        ]
        cells: dict[tuple[str, ...], str] = {
            (
                entry_label(row),
                condition_label(row),
                size_label(size),
            ): "{error:.1f} ({low:.1f}–{high:.1f})".format(**row)
            for row in rows
            for size in ([row["components"]] if row["components"] else sizes)
        }
        return pd.DataFrame(
            [[cells.get((label, *column), "…") for column in columns] for label in labels], labels, columns
        )

    def table_html(self, marked: Mapping[str, Any] | None = None) -> str:
        """`table` for a page. The cells of the `marked` M and condition get the class "hpso-marked"."""
        table = self.table().rename(index=escape).rename_axis(columns=["Error in %", "(95% interval)"])
        for column in table:
            is_marked = marked and column == (condition_label(marked), size_label(marked["components"]))
            opening = '<strong class="hpso-marked">' if is_marked else "<strong>"
            table[column] = table[column].str.replace(r"^(\S+)", rf"{opening}\1</strong>", regex=True)
        return table.to_html(border=0, escape=False)

    def verdicts(self) -> pd.DataFrame:
        """A row for each pair of methods: who wins for these speakers, and who for speakers in general.

        The first asks whether other seeds would agree, and the second whether other people would.
        """
        short = {"error": "Error", "train_likelihood": "Training", "held_out_likelihood": "Held-out"}
        rows = {
            name: [_tally(tests[scope][tests.measure == measure]) for scope in SCOPES for measure in short]
            for name, tests in self._pairs()
        }
        columns = pd.MultiIndex.from_product([SCOPES.values(), short.values()])
        return pd.DataFrame(rows.values(), list(rows), columns)

    def verdicts_html(self) -> str:
        """`verdicts` for a page, with its key."""
        return f"{self.verdicts().to_html(border=0)}<p>{VERDICTS_KEY}</p>" if len(self.tests) else ""

    def findings(self) -> list[str]:
        """A sentence for each pair of methods, over all their tests."""
        sentences = []
        for name, tests in self._pairs():
            parts = [
                f"{words.lower()} {verdict(tests[tests.measure == measure])}"
                for measure, words in MEASURES.items()
                if measure in set(tests.measure)
            ]
            sentences.append(f"{name}: {'; '.join(parts)}.")
        return sentences

    def _pairs(self) -> Iterator[tuple[str, pd.DataFrame]]:
        pairs = self.tests.groupby(["method", "rival"], sort=False) if len(self.tests) else ()
        for (method, rival), tests in pairs:
            against = "the sweep's first point" if method == rival else label_of(rival)
            yield f"{label_of(method)} against {against}", tests

    def __repr__(self) -> str:
        return f"Identification error in percent (95% interval)\n{self.table().to_string()}"

    def _repr_html_(self) -> str:
        return self.table_html() + self.verdicts_html()


def html_list(lines: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>" if lines else ""


def size_label(components: float) -> str:
    return f"M={components}" if components else ""


def verdict(tests: pd.DataFrame) -> str:
    """Such as "within the noise, and for these speakers better (+0.069 nats on average)", for one measure."""

    def outcome(verdicts: pd.Series) -> str:
        if verdicts.nunique() == 1:
            return str(verdicts.iloc[0])
        found = [f"{name} in {count}" for name, count in _wins(verdicts).items()]
        return f"{' and '.join(found)} of {len(verdicts)} tests" if found else NOISE

    words, here = outcome(tests.verdict), outcome(tests.verdict_here)
    if here not in (words, UNTESTED):
        words += f", and for these speakers {here}"
    unit, form = ("points", "+z.1f") if tests.measure.iloc[0] == "error" else ("nats", "+z.3f")
    return f"{words} ({tests.difference.mean():{form}} {unit}{' on average' * (len(tests) > 1)})"


def _wins(verdicts: pd.Series) -> dict[str, int]:
    return {name: count for name in (BETTER, WORSE) if (count := int((verdicts == name).sum()))}


def _tally(verdicts: pd.Series) -> str:
    """Such as "better", "worse 1/2" or "noise"."""
    total = len(verdicts)
    found = [name if count == total else f"{name} {count}/{total}" for name, count in _wins(verdicts).items()]
    return ", ".join(found) or ("noise" if (verdicts == NOISE).any() else "–")


def _migrate_first_format(about: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    """In the first results folders, any `front_end` was for all methods, and seeds were not tested."""
    about["settings"]["same_features"] = about["settings"]["front_end"] is not None
    about |= {
        "background": None,
        "noise": None,
        "speaker_pattern": None,
        "features": None,
        "read": "",
        "notes": [],
        "own_methods": {},
        "references": {},
    }
    settings = about["settings"]
    about["uneven"] = uneven(settings["methods"], [*settings["options"], *settings["sweep"]])
    about["rows"] = [key.partition(" ")[::2] for key in about["method_settings"]]
    # The default features were the classic ones. One command cannot give those beside the committee's own.
    if about["rate"] and (settings["same_features"] or "committee" not in settings["methods"]):
        settings["front_end"] = CLASSIC | (settings["front_end"] or {})
    settings["channel"] = ["unchanged"]
    for table in tables.values():
        if "snr_db" in table:
            table["channel"] = table.snr_db.map(lambda _: "unchanged", na_action="ignore")
    tables["errors"] = tables["errors"].assign(min_dcf=nan, cllr=nan, min_cllr=nan)
    if "tests" in tables:
        missing = dict.fromkeys(("low_here", "high_here", "p_here", "p_adjusted_here"), nan)
        tables["tests"] = tables["tests"].assign(**missing, verdict_here=UNTESTED)


def entry_label(row: Any) -> str:
    """Such as "HPSO, w=0.5", from a row of any table."""
    return ", ".join(filter(None, (label_of(row["method"]), row["variant"])))


def condition_label(row: Any) -> str:
    """Such as "0.5 s clips, 10 dB SNR", from a row of any table."""
    forms = {"test_seconds": "{:g} s clips", "snr_db": "{:g} dB SNR", "train_seconds": "trained on {:g} s"}
    whole = ["whole recordings"] if row.get("test_seconds") == inf else []
    numbers = [form.format(row[name]) for name, form in forms.items() if row.get(name, inf) < inf]
    channel = [row["channel"]] if row.get("channel") in CHANNEL_NAMES[1:] else []
    return ", ".join(whole + numbers + channel)


def recorded(name: str) -> Results:
    """The `Results` of a comparison that ships with the package. docs/results.md describes them.

    `name` is "an4", "librispeech", "librispeech-other-chapter", "japanese-vowels" or "voices".
    """
    folder = shipped("data") / "results"
    names = sorted(each.name for each in folder.iterdir() if each.is_dir())
    if name not in names:
        raise HPSOError(f"There are no recorded results called {name!r}. Choose from: {', '.join(names)}.")
    return Results.load(folder / name)
