"""Turn the outcomes so far into the tidy tables of `Results`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hpso_core.experiments.comparison.entries import Entry
from hpso_core.experiments.comparison.outcomes import FALSE_ACCEPTS, Outcome
from hpso_core.experiments.comparison.prepared import Condition, PreparedCorpus
from hpso_core.experiments.folder import TABLES
from hpso_core.experiments.results import BETTER, NOISE, UNTESTED, WORSE, Results
from hpso_core.experiments.settings import VERIFICATION
from hpso_core.experiments.statistics import (
    ALPHA,
    Estimate,
    error_interval,
    holm,
    mean_band,
    paired_test,
    seeds_test,
)

POINTS = 30  # on each convergence curve
LEAST_SECONDS = 1e-4
ROUNDING = 1e-5  # nats: a difference as small as this is no finding, however steady


@dataclass(frozen=True, eq=False)
class ResultTables:
    prepared: PreparedCorpus
    outcomes: dict[Entry, dict[int, Outcome]]  # by seed
    pairs: list[tuple[Entry, Entry]]
    about: dict[str, Any]

    @cached_property
    def results(self) -> Results:
        """Each method below builds the table of its own name."""
        names = [name for name in TABLES if name != "tests"]
        return Results(
            self.about, tests=self.tests(), **{name: _join(list(getattr(self, name)())) for name in names}
        )

    def errors(self) -> Iterator[dict[str, Any]]:
        for entry, condition, columns in self._cells():
            rates, clips = self._by_speaker(self._wrong(entry, condition), condition)
            error, low, high = 100 * np.array(error_interval(rates, clips))
            by_seed = [outcome.trials[condition].verification for outcome in self.outcomes[entry].values()]
            verification = dict(zip(VERIFICATION, np.mean(by_seed, axis=0), strict=True))
            counts = {"seeds": len(rates), "speakers": len(clips), "clips": clips.sum()}
            yield columns | {"error": error, "low": low, "high": high} | verification | counts

    def training(self) -> Iterator[dict[str, Any]]:
        for entry, seeds in self.outcomes.items():
            values = {name: self._measure(entry, name) for name in next(iter(seeds.values())).measures}
            means = {name: each.mean() if each.size else np.nan for name, each in values.items()}
            yield entry.columns() | means | {"seeds": len(seeds)}

    def tests(self) -> pd.DataFrame:
        tests = pd.DataFrame(self._tests())
        if len(tests):
            direction = np.where((tests.difference > 0) != (tests.measure == "error"), BETTER, WORSE)
            for scope in ("", "_here"):
                p = tests.groupby("measure")[f"p{scope}"].transform(lambda p: holm(p.to_numpy()))
                tests[f"p_adjusted{scope}"] = p
                tests[f"verdict{scope}"] = np.select([p < ALPHA, p >= ALPHA], [direction, NOISE], UNTESTED)
        return tests

    def _tests(self) -> Iterator[dict[str, Any]]:
        for one, other in self.pairs:
            seeds = sorted(self.outcomes.get(one, {}).keys() & self.outcomes.get(other, {}).keys())
            if not seeds:
                continue
            rival = {
                "rival": other.method,
                "rival_variant": other.variant,
                "rival_components": other.components,
            }
            columns = one.columns() | rival
            for condition in self.prepared.conditions:
                gaps = self._wrong(one, condition, seeds) - self._wrong(other, condition, seeds)
                rates, clips = self._by_speaker(100 * gaps, condition)
                # A few speakers may agree by chance, so never trust them more than independent clips,
                # of which at least one might have differed.
                squares, _ = self._by_speaker(np.square(100 * gaps.mean(axis=0, keepdims=True)), condition)
                least = max((squares / clips).sum() / len(clips) ** 2, (100 / clips.sum()) ** 2)
                # One speaker's model changes the others' errors, so a seed counts as a whole.
                found = paired_test(rates, least), seeds_test(rates.mean(axis=1, keepdims=True), least)
                yield columns | condition._asdict() | _finding("error", *found)
            for name in ("train_likelihood", "held_out_likelihood"):
                # Likelihoods of different features cannot be compared.
                if (
                    one.front_end == other.front_end
                    and self._measure(one, name).size
                    and self._measure(other, name).size
                ):
                    gaps = self._measure(one, name, seeds) - self._measure(other, name, seeds)
                    yield columns | _finding(
                        name, paired_test(gaps, ROUNDING**2), seeds_test(gaps, ROUNDING**2)
                    )

    def curves(self) -> Iterator[dict[str, Any]]:
        """The gain over the first trainer's final likelihood: the mean of the speakers, with a 95% band."""
        baselines: dict[tuple[Any, ...], dict[int, Outcome]] = {}
        for entry, outcomes in self.outcomes.items():
            baseline = baselines.setdefault(
                (entry.components, entry.train_seconds, entry.front_end), outcomes
            )
            seeds = sorted(outcomes.keys() & baseline.keys())
            curves = [curve for seed in seeds for curve in outcomes[seed].histories]
            if not curves:
                continue
            ends = np.array([baseline[seed].measures["train_likelihood"] for seed in seeds])
            for axis in ("iteration", "passes", "seconds"):
                x = _grid(axis, np.array([curve[axis][[0, -1]] for curve in curves]))
                reached = [
                    c["log_likelihood"][(c[axis].searchsorted(x, "right") - 1).clip(0)] for c in curves
                ]
                gains = (np.reshape(reached, (*ends.shape, -1)) - ends[..., None]).mean(axis=0)
                mean, low, high = mean_band(gains)
                yield entry.columns() | {"axis": axis, "x": x, "gain": mean, "low": low, "high": high}

    def det(self) -> Iterator[dict[str, Any]]:
        for entry, condition, columns in self._cells():
            misses = np.mean(
                [each.trials[condition].misses for each in self.outcomes[entry].values()], axis=0
            )
            yield columns | {"false_accept": 100 * FALSE_ACCEPTS, "miss": 100 * misses}

    def by_speaker(self) -> Iterator[dict[str, Any]]:
        for entry, condition, columns in self._cells():
            rates, clips = self._by_speaker(self._wrong(entry, condition), condition)
            names = self._names()[np.unique(self.prepared.truth(condition))]
            for seed, errors in zip(self.outcomes[entry], np.rint(rates * clips).astype(int), strict=True):
                yield columns | {"seed": seed, "speaker": names, "clips": clips, "errors": errors}

    def fits(self) -> Iterator[dict[str, Any]]:
        for entry, seeds in self.outcomes.items():
            for seed, outcome in seeds.items():
                yield entry.columns() | {"seed": seed, "speaker": self._names()[:-1]} | outcome.measures

    def confusion(self) -> Iterator[dict[str, Any]]:
        names = self._names()
        for entry, condition, columns in self._cells():
            named = np.array([outcome.trials[condition].named for outcome in self.outcomes[entry].values()])
            cells = self.prepared.truth(condition) * len(names) + named % len(names)
            cells, counts = np.unique(cells, return_counts=True)
            yield columns | {
                "speaker": names[cells // len(names)],
                "named": names[cells % len(names)],
                "clips": counts,
            }

    def _names(self) -> np.ndarray:
        """The speakers, and last the empty name that a clip without speech gets."""
        return np.array([*self.prepared.train.speakers, ""], object)

    def _cells(self) -> Iterator[tuple[Entry, Condition, dict[str, Any]]]:
        for condition in self.prepared.conditions:
            for entry in self.outcomes:
                yield entry, condition, entry.columns() | condition._asdict()

    def _wrong(self, entry: Entry, condition: Condition, seeds: list[int] | None = None) -> np.ndarray:
        """1 for each clip that was named wrongly, shape (seeds, clips)."""
        named = [self.outcomes[entry][seed].trials[condition].named for seed in seeds or self.outcomes[entry]]
        return (np.array(named) != self.prepared.truth(condition)).astype(float)

    def _by_speaker(self, values: np.ndarray, condition: Condition) -> tuple[np.ndarray, np.ndarray]:
        """Means of (seeds, clips) over each speaker's clips, and the counts of those clips."""
        _, starts, clips = np.unique(self.prepared.truth(condition), return_index=True, return_counts=True)
        return np.add.reduceat(values, starts, axis=1) / clips, clips

    def _measure(self, entry: Entry, name: str, seeds: list[int] | None = None) -> np.ndarray:
        """Shape (seeds, the speakers that have this measure)."""
        values = np.array(
            [self.outcomes[entry][seed].measures[name] for seed in seeds or self.outcomes[entry]]
        )
        return values[:, ~np.isnan(values[0])]


def _finding(measure: str, general: tuple[Estimate, float], here: tuple[Estimate, float]) -> dict[str, Any]:
    """From the test for speakers in general, and that for the speakers here."""
    row: dict[str, Any] = {"measure": measure, "difference": general[0].value}
    for scope, (estimate, p) in (("", general), ("_here", here)):
        row |= {f"low{scope}": estimate.low, f"high{scope}": estimate.high, f"p{scope}": p}
    return row


def _grid(axis: str, spans: np.ndarray) -> np.ndarray:
    """Points from where the typical run has its first result to where the longest ends."""
    first, last = np.median(spans[:, 0]), spans[:, 1].max()
    if axis == "iteration":
        return np.unique(np.geomspace(1, last + 1, POINTS).round()) - 1
    return np.unique(np.geomspace(max(first, LEAST_SECONDS), max(last, LEAST_SECONDS), POINTS))


def _join(blocks: list[dict[str, Any]]) -> pd.DataFrame:
    """One table from blocks of rows, in which a column is an array or else one value for the whole block."""
    sizes = [max(np.size(value) for value in block.values()) for block in blocks]
    rows = [index for index, size in enumerate(sizes) for _ in range(size)]
    arrays = [name for block in blocks[:1] for name, value in block.items() if np.ndim(value)]
    table = (
        pd.DataFrame([block | dict.fromkeys(arrays) for block in blocks]).iloc[rows].reset_index(drop=True)
    )
    return table.assign(**{name: np.concatenate([block[name] for block in blocks]) for name in arrays})
