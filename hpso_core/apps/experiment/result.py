"""What the Experiment page shows."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from html import escape

import pandas as pd
from matplotlib.figure import Figure

from hpso_core.apps.experiment import words
from hpso_core.apps.result import Result
from hpso_core.errors import HPSOError
from hpso_core.experiments import wording
from hpso_core.plots.comparison import baseline_tests, choose
from hpso_core.plots.comparison_training import sweep_table
from hpso_core.plots.report import report_files
from hpso_core.plots.style import DPI

WIDTH, HEIGHT = 940, 456
UNDER_TABLE = 280  # the least height of the figure there
KINDS = {
    "Table 2": "errors",
    "Differences": "differences",
    "Figure 3": "convergence",
    "Confusion": "confusion",
    "DET": "det",
    "Sweep": "sweep",
}


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentResult(Result):
    """One `kind` of figure of the `Results`. `wanted` is the M and the test that it is about."""

    kind: str = "errors"
    wanted: Mapping[str, float] = field(default_factory=dict)

    about = "The comparison's figure"

    @property
    def name(self) -> str:
        return self.kind

    def sentence(self) -> str:
        if self.finished:
            return words.sentence(self.value, self.wanted)
        return (
            "Stopped. The report has what was finished. Press Run to start again."
            if self.stopped
            else "Training…"
        )

    def figure(self, reuse: Figure | None = None) -> Figure | None:
        figure = self._figure
        return None if isinstance(figure, str) else figure

    @cached_property
    def _figure(self) -> Figure | str:
        """The figure, or why these results cannot have it, such as that there is only one method."""
        wanted = {} if self.kind in ("errors", "differences") else self.wanted
        try:
            figure = self.value.plot(self.kind, width=WIDTH, **wanted)
        except HPSOError as error:
            return str(error)
        if figure.bbox.height < 1.1 * HEIGHT:  # a taller one has rows of panels, which need the room
            height = max(figure.bbox.height, UNDER_TABLE) if self.kind == "errors" else HEIGHT
            figure.set_figheight(height / DPI)
        return figure

    def table(self) -> pd.DataFrame:
        results = self.value
        if isinstance(self._figure, str):
            raise HPSOError(f"This view has no table to save. {self._figure}")
        if self.kind == "errors":
            return results.errors
        if self.kind == "differences":
            return baseline_tests(results, "error")
        if self.kind == "sweep":
            return sweep_table(results, **self.wanted)
        return choose(getattr(results, {"convergence": "curves"}.get(self.kind, self.kind)), **self.wanted)

    def code(self) -> list[str]:
        # The voices are called for, since a folder of that name would come before them.
        bundled = "voices" if self.inputs["corpus"] == "voices" else ""
        return wording.python_lines(self.value, bundled).splitlines()

    def html(self, panel: str) -> str:
        results = self.value
        if panel == "errors":
            if isinstance(self._figure, str):
                return f"<p>{escape(self._figure)}</p>"
            return results.table_html(self.wanted) if self.kind == "errors" else ""
        if panel == "notice":
            at_rest = self.finished or self.stopped
            return f"<p>{escape(wording.summary(results) if at_rest else wording.describe(results))}</p>"
        return words.details_html(results)

    def report(self) -> bytes:
        return _files(self.value)["report.html"]

    def archive(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in _files(self.value).items():
                archive.writestr(name, content)
        return file.getvalue()


_files = lru_cache(maxsize=1)(report_files)
