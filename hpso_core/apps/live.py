"""A lesson's live figure, in one call."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ipywidgets as widgets
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from matplotlib.figure import Figure

from hpso_core.apps.canvas import Canvas, Pictured
from hpso_core.apps.controls import row
from hpso_core.apps.frame import stylesheet
from hpso_core.apps.text import Status
from hpso_core.apps.transfer import figure_downloads
from hpso_core.apps.worker import Worker
from hpso_core.plots.style import Sheet


class LiveFigure(Pictured):
    """What `live` returns. The website draws its pictures ahead of time from `drawn` and the `controls`."""

    def __init__(self, draw: Callable[..., Any], controls: dict[str, widgets.Widget]) -> None:
        super().__init__()
        self._draw, self.controls = draw, controls

    def drawn(self, **changes: Any) -> tuple[Figure, str]:
        """The figure and its sentence, for the controls' values with these `changes`."""
        drawn = self._draw(**{name: control.value for name, control in self.controls.items()} | changes)
        return drawn if isinstance(drawn, tuple) else (drawn, "")


def live(draw: Callable[..., Any], **controls: widgets.Widget) -> LiveFigure:
    """A figure that follows its controls, and stays as a picture when the notebook is saved.

    `draw` gets each control's value by name. It returns a figure from `plots.style.new_figure`, or the figure
    and a sentence about it. An error in the first drawing is raised; later ones appear under the figure.

        live(draw, steps=slider("EM steps", 5, 0, 50), data=choice("Data", ["nested", "crowded"]))
    """
    canvas, status = Canvas(keep_axes=True), Status()
    worker = Worker(status)
    when_drawn = partial(worker.errand, ready=lambda: False)
    footer = row(status, *figure_downloads(canvas, "figure", status, when_drawn))
    box = LiveFigure(draw, controls)
    box.children = [stylesheet(), row(*controls.values()), canvas, footer]

    def redraw(draft: bool) -> None:
        try:
            figure, sentence = box.drawn()
        except Exception:
            canvas.clear()  # or it would stand for settings that it was not drawn with
            raise
        canvas.screen.about = description(figure, sentence)
        canvas.show(figure, draft=draft)
        status.say(sentence)

    def job() -> Iterator[None]:
        box.add_class("hpso-stale")
        try:
            redraw(draft=True)
        finally:
            box.remove_class("hpso-stale")
        yield from canvas.rest()

    redraw(draft=False)
    canvas.on_resize(lambda: None if canvas.is_fitted else worker.start(job))
    for control in controls.values():
        control.observe(lambda _: worker.start(job), "value")
    return box.add_class("hpso").add_class("hpso-live")


def still(figure: Figure) -> Pictured:
    """A figure without controls, which is drawn again for the screen that it is on."""
    canvas, worker = Canvas(about=description(figure)), Worker(Status())
    canvas.show(figure)
    canvas.on_resize(lambda: None if canvas.is_fitted else worker.start(canvas.show))
    return Pictured([stylesheet(), canvas]).add_class("hpso")


def start_served_lesson() -> None:
    """From now on, a figure that ends a cell is shown `still`."""
    # A control's redrawing shares the interpreter with the lesson's later cells, and must get it back soon.
    sys.setswitchinterval(0.0002)
    formatter: Any = InteractiveShell.instance().display_formatter
    formatter.ipython_display_formatter.for_type(Sheet, lambda figure: display(still(figure)))


def description(figure: Figure, sentence: str = "") -> str:
    """For those who cannot see the figure."""
    return ". ".join(filter(None, ["A figure", *(axes.get_title("left") for axes in figure.axes), sentence]))
