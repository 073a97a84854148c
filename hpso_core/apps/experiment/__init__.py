"""The Experiment dashboard: `hpso compare` as a page."""

import io
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from typing import Any

import anywidget
import ipywidgets as widgets

from hpso_core.apps.assets import asset
from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import button, choice, row, tabs
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.experiment import words
from hpso_core.apps.experiment.form import Form
from hpso_core.apps.frame import Page
from hpso_core.apps.text import Status
from hpso_core.apps.transfer import Download, figure_downloads, table_download
from hpso_core.apps.worker import Worker
from hpso_core.errors import HPSOError
from hpso_core.experiments import wording
from hpso_core.experiments.comparison.tables import ResultTables
from hpso_core.experiments.comparison.workers import FEW_THREADS
from hpso_core.experiments.results import Results, condition_label
from hpso_core.experiments.stream import Step, comparing
from hpso_core.mixture.engine import thread_count
from hpso_core.plots.report import report_files
from hpso_core.plots.style import DPI

WIDTH, HEIGHT = 940, 456
UNDER_TABLE = 280  # the least height of the figure there
VIEWS = {
    "Table 2": "errors",
    "Differences": "differences",
    "Figure 3": "convergence",
    "Confusion": "confusion",
    "DET": "det",
    "Sweep": "sweep",
}
SETTING = ["components", "train_seconds", "test_seconds", "snr_db"]


class _CatchUp(anywidget.AnyWidget):
    """Sends these widgets again once the page is drawn: a browser drops changes while it is building them."""

    _esm = asset("arrived.js")

    def __init__(self, *changing: widgets.Widget) -> None:
        super().__init__()
        self.on_msg(lambda *_: [widget.send_state() for widget in changing])


class Experiment(Dashboard):
    """One visitor's comparison. One thread trains and another draws, so neither waits for the other."""

    title, question, guide = (
        "Experiment",
        "Does a better likelihood name the speaker more often?",
        words.GUIDE,
    )

    def __init__(self) -> None:
        super().__init__()
        self.note = Status().add_class("hpso-notice")
        self.worker.status = Status()  # not on the page, since the visitor may have moved on
        self.painter = Worker(self.note)
        self._lock = threading.Lock()  # so that an abandoned run never writes to the page
        self._opened = threading.Event()
        self.scored: ResultTables | None = None
        self._run: object | None = None  # the comparison in progress, if any
        self._stale = False  # whether the results on show are from earlier settings
        self._choices: dict[str, Any] = {}
        self._drawn: tuple[Results, str, str] | None = None

        self.form = Form(self.refresh, self.status)
        self.view = tabs(list(VIEWS)[:-1])
        self.setting = choice("", [], help="The M and the test that the sentence and the figure are about.")
        for control in (self.view, self.setting):
            control.observe(self._repaint, "value")
        self.table, self.details = (
            widgets.HTML().add_class("hpso-errors"),
            widgets.HTML().add_class("hpso-table"),
        )
        self.canvas = Canvas(about="The comparison's figure")
        self.excuse = Status()  # in place of a figure that these results cannot have
        self.stage = widgets.VBox([self.table, self.canvas]).add_class("hpso-stage")
        self.progress = widgets.FloatProgress(max=1)
        self._files = lru_cache(maxsize=1)(report_files)
        self.refresh()

    def build(self) -> Page:
        status = self.status

        def slow(label: str, filename: str, make: Callable[[], bytes]) -> Download:
            return Download(label, filename, make, self.note, Worker(self.note).start)

        saves = row(
            slow("Report", "report.html", lambda: self._report()["report.html"]),
            slow("All files", "comparison.zip", self._zip),
            *figure_downloads(self.canvas, "comparison", status),
            table_download(lambda: self.results.errors, "errors", status),
        )
        buttons = row(button("Run", self.refresh, primary=True), button("Stop", self.stop))
        shown = (self.table, self.canvas.image, self.progress, self.setting, self.details, self.code)
        catch_up = _CatchUp(*shown, self.stage, self.note, status)
        self._opened.wait()  # for the first result: the rest come in while the browser loads
        if not self._drawn:
            self.painter.wait()
        return self.page(
            side=[buttons, self.progress, self.form],
            main=[
                row(self.view, self.setting).add_class("hpso-views"),
                *(status, self.stage, self.note),
                row(saves).add_class("hpso-tools"),
            ],
            below=[self.details, catch_up],
        ).add_class("hpso-experiment")

    @property
    def results(self) -> Results:
        if not self.scored:
            raise HPSOError("There are no results yet. Press Run, and let one method finish.")
        return self.scored.results

    def refresh(self, *_: object) -> None:
        with self._lock:
            self._run, self._stale = (run := object()), True
            self.status.say("Starting…")
            self.status.add_class("hpso-busy")
            self.stage.add_class("hpso-stale")
            self.progress.value = 0
        self.worker.start(lambda: self._train(run))

    def stop(self) -> None:
        """Answer at once. The fits in hand end unseen."""
        with self._lock:
            if self._run:
                kept = "Nothing was finished." if self._stale else "The report has what was finished."
                self.status.say(f"Stopped. {kept} Press Run to start again.")
                self._end()

    def _end(self) -> None:
        self._run = None
        self._repaint()
        self._opened.set()
        self.status.remove_class("hpso-busy")

    def _repaint(self, _: Any = None) -> None:
        if self.scored:
            self.painter.start(self._paint)

    def _train(self, run: object) -> None:
        jobs = min(thread_count(), FEW_THREADS)  # more would be processes, which take seconds to start
        said = self.worker.status
        said.say("")
        with said.catching(), closing(comparing(**self.form.arguments(), jobs=jobs)) as steps:
            for step in steps:
                with self._lock:
                    if self._run is not run:
                        break
                    self._advance(step)
        with self._lock:
            if self._run is run:
                if said.text:
                    self.status.say(said.text, error=True)
                self._end()

    def _advance(self, step: Step) -> None:
        if step.done % (step.total // 50 + 1) == 0 or step.done == step.total:
            self.progress.value = step.done / step.total if step.stage == "Training" else 0
            self.status.say(f"{step.stage}: {step.done:,} of {step.total:,}…")
        if step.scored and step.scored is not self.scored:
            self.scored, self._stale = step.scored, False
            self._repaint()

    def _paint(self) -> Iterator[None]:
        results = self.results
        self._offer(results)
        yield  # if that moved a control, its own job takes over
        view, wanted = self.view.value, self._choices[self.setting.value]
        sentence, self.table.value = words.sentence(results, wanted), results.table_html(wanted)
        with self._lock:
            if not self._stale and results is self.results:
                self.stage.remove_class("hpso-stale")
                if results.about["complete"]:
                    self.status.say(sentence)
        self.note.say(wording.describe(results) if self._run else wording.summary(results))
        if self._drawn != (drawn := (results, view, self.setting.value)):
            self._draw(results, view, wanted)
            self._drawn = drawn
            self._opened.set()
        yield
        self.code.show(wording.python_lines(results))
        self.details.value = words.details_html(results)

    def _draw(self, results: Results, view: str, wanted: dict[str, float]) -> None:
        try:
            figure = results.plot(
                VIEWS[view], width=WIDTH, **({} if view in ("Table 2", "Differences") else wanted)
            )
        except HPSOError as error:  # such as differences, with only one method so far
            self.excuse.say(str(error))
            self.stage.children = [self.excuse]
            return
        if figure.bbox.height < 1.1 * HEIGHT:  # a taller one has rows of panels, which need the room
            height = max(figure.bbox.height, UNDER_TABLE) if view == "Table 2" else HEIGHT
            figure.set_figheight(height / DPI)
        self.canvas.show(figure)
        self.stage.children = [self.table, self.canvas] if view == "Table 2" else [self.canvas]

    def _offer(self, results: Results) -> None:
        """List the views and the settings that these results have, and keep the visitor's choice."""
        settings = results.errors[SETTING].drop_duplicates()
        if settings.components.any():  # the methods that size themselves appear under every M
            settings = settings[settings.components > 0]
        self._choices = {
            f"M={each['components']}, " * bool(each["components"]) + condition_label(each): each
            for each in settings.to_dict("records")
        }
        views = [view for view in VIEWS if view != "Sweep" or results.errors.variant.any()]
        for control, options in ((self.view, views), (self.setting, list(self._choices))):
            if list(control.options) != options:
                chosen, control.options = control.value, options
                control.value = chosen if chosen in options else options[0]

    def _report(self) -> dict[str, bytes]:
        results, said = self.results, self.note.text
        self.note.say("Writing the report…")
        files = self._files(results)
        if self.note.text == "Writing the report…":
            self.note.say(said)
        return files

    def _zip(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self._report().items():
                archive.writestr(name, content)
        return file.getvalue()


def experiment_page() -> Page:
    return Experiment().build()
