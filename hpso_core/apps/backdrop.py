"""Ticks take half of the time to draw a figure, and seldom change with a control. So keep their pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.artist import Artist


@contextmanager
def _only(figure: Any, *, axes: bool) -> Iterator[None]:
    """Hide a figure's content and leave its bare `axes`, or the other way round. Nothing moves meanwhile."""
    bare = {
        figure.patch,
        *(each for panel in figure.axes for each in (panel.patch, panel.xaxis, panel.yaxis)),
    }
    parts = [
        *figure.legends,
        *figure.texts,
        *(each for panel in figure.axes for each in panel.get_children()),
    ]
    hidden: list[Artist] = [each for each in (set(parts) - bare if axes else bare) if each.get_visible()]
    engine = figure.get_layout_engine()
    figure.set_layout_engine("none")
    for each in hidden:
        each.set_visible(False)
    try:
        yield
    finally:
        for each in hidden:
            each.set_visible(True)
        figure.set_layout_engine(engine or "none")


def _signature(figure: Any) -> list[Any]:
    axes = [axis for panel in figure.axes if panel.get_visible() for axis in (panel.xaxis, panel.yaxis)]
    ticks = [axis.get_major_formatter().format_ticks(axis.get_majorticklocs()) for axis in axes]
    limits = [(*axis.axes.viewLim.bounds, axis.get_label_text()) for axis in axes]
    return [figure.bbox.bounds, limits, ticks]


class Backdrop:
    """The bare axes of a figure that has been drawn."""

    def __init__(self, figure: Any) -> None:
        self.signature = _signature(figure)
        self.positions = [panel.get_position(original=True) for panel in figure.axes]
        with _only(figure, axes=True):
            figure.canvas.draw()
        self.pixels = figure.canvas.copy_from_bbox(figure.bbox)

    def draw(self, figure: Any) -> bool:
        """Draw a figure over this, if its axes are the same. Their style may differ, so it is a draft."""
        if len(figure.axes) != len(self.positions) or _signature(figure) != self.signature:
            return False
        for panel, position in zip(figure.axes, self.positions, strict=True):
            panel.set_position(position)
            panel.set_in_layout(True)  # which placing it has just turned off
        figure.canvas.restore_region(self.pixels)
        with _only(figure, axes=False):
            figure.draw(figure.canvas.get_renderer())
        return True
