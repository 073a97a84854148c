"""The Experiment dashboard: `hpso compare` as a page."""

from contextlib import closing
from dataclasses import replace

import ipywidgets as widgets

from hpso_core.apps.controls import button, choice, row, tabs
from hpso_core.apps.dashboard import Dashboard, Steps, View
from hpso_core.apps.experiment import words
from hpso_core.apps.experiment.form import Form, comparison_controls, comparison_steps
from hpso_core.apps.experiment.result import KINDS, ExperimentResult
from hpso_core.apps.frame import Page
from hpso_core.apps.result import Inputs
from hpso_core.apps.worker import in_background
from hpso_core.experiments.results import condition_label
from hpso_core.experiments.settings import CONDITION

SETTING = ["components", "train_seconds", *CONDITION]


class ComparisonView(View):
    """The tabs and the menu beside them choose how the results are shown, and do not disturb the run."""

    def __init__(self, page: Dashboard) -> None:
        super().__init__(page)
        self.kind = tabs(list(KINDS)[:-1])
        about = "The M and the test that the sentence and the figure are about."
        self.setting = choice("Show", [], help=about).add_class("hpso-unlabelled")
        self.progress = widgets.FloatProgress(max=1)
        self._offering = False
        for control in (self.kind, self.setting):
            control.observe(lambda _: None if self._offering else page.redraw(), "value")

    def inputs(self) -> Inputs:
        return self.page.form.inputs()

    def run(self, inputs: Inputs) -> Steps:
        if (last := self.last(inputs)) and last.finished:
            self.progress.value = 1
            yield last
            return
        self.progress.value, scored = 0, None
        yield "Starting…"
        with closing(in_background(comparison_steps(inputs))) as steps:
            for step in steps:
                if step is None:
                    yield None
                    continue
                self.progress.value = step.done / step.total if step.stage == "Training" else 0
                if step.scored is not scored:
                    scored = step.scored
                    yield ExperimentResult(inputs, step.results, finished=step.results.about["complete"])
                if step.done < step.total:
                    yield f"{step.stage}: {step.done:,} of {step.total:,}…"

    def showing(self, result: ExperimentResult) -> ExperimentResult:
        """List the figures and the settings that these results have, and keep the visitor's choice."""
        errors = result.value.errors
        settings = errors[SETTING].drop_duplicates()
        if settings.components.any():  # the methods that size themselves appear under every M
            settings = settings[settings.components > 0]
        choices = {
            f"M={each['components']}, " * bool(each["components"]) + condition_label(each): each
            for each in settings.to_dict("records")
        }
        kinds = [kind for kind in KINDS if kind != "Sweep" or errors.variant.any()]
        for control, options in ((self.kind, kinds), (self.setting, list(choices))):
            if list(control.options) != options:
                self._offering = True
                chosen, control.options = control.value, options
                control.value = chosen if chosen in options else options[0]
                self._offering = False
        return replace(result, kind=KINDS[self.kind.value], wanted=choices[self.setting.value])


class Experiment(Dashboard):
    title, guide = "Experiment", words.GUIDE
    question = "Does a better likelihood name the speaker more often?"

    def __init__(self) -> None:
        super().__init__(comparison_controls(), panels=("errors", "notice", "table"))
        self.form = Form(self)
        self.view = ComparisonView(self)

    def build(self) -> Page:
        view, panels = self.view, self.panels
        buttons = row(button("Run", self.refresh, primary=True), button("Stop", self.stop))
        return self.lay_out(
            [buttons, view.progress, self.form],
            [row(view.kind, view.setting).add_class("hpso-views"), self.status],
            stage=[panels["errors"]],
            under=[panels["notice"]],
            saves=[
                self.download("Report", "report.html", ExperimentResult.report),
                self.download("All files", "comparison.zip", ExperimentResult.archive),
            ],
            below=[panels["table"]],
        ).add_class("hpso-experiment")


def experiment_page() -> Page:
    return Experiment().build()
