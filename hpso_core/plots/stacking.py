"""Lay a figure out for a narrow screen: one panel under another, with the text at its full size."""

from typing import Any

from matplotlib.axes import Axes

MARGIN, GAP, COLOUR_BAR = 4, 14, 12  # in pixels, as are all sizes here
LOWEST, TALLEST, PER_TICK = 100, 280, 26  # of a panel
ROOMY = 1000  # text is measured this far inside the figure, since beyond its edge every word wraps


class Stack:
    """Takes over the layout of a `figure`, whose density is `dpi` when a pixel is a screen's pixel."""

    def __init__(self, figure: Any, order: list[Axes], dpi: float) -> None:
        self.figure, self.dpi = figure, dpi
        # matplotlib labels the axes of a colour bar so.
        self.bar = next((axes for axes in figure.axes if axes.get_label() == "<colorbar>"), None)
        panels = [axes for axes in order if axes is not self.bar]
        self.heights = {axes: self._height(axes) for axes in panels}
        figure.set_layout_engine("none")
        for axes in panels:
            _stand_alone(axes, panels[0])
        if self.bar:
            self.bar.set_box_aspect(None)
        for text in figure.texts:
            text.set(wrap=True, x=0.5, ha="center", va="top", ma="center")
        for legend in list(figure.legends):
            labels = [text.get_text() for text in legend.get_texts()]
            legend.remove()
            columns = 3 if max(map(len, labels)) < 7 else 2 if max(map(len, labels)) < 13 else 1
            figure.legend(legend.legend_handles, labels, loc="upper center", ncols=columns, borderaxespad=0)

    def _height(self, axes: Axes) -> float:
        height = axes.get_position().height * self.figure.get_figheight() * self.dpi
        tallest = max(TALLEST, PER_TICK * len(axes.get_yticks()))
        return max(LOWEST, min(height, tallest))

    def arrange(self, width: float) -> None:
        """Place everything in this width. The labels' room is measured, so do it again when they change."""
        figure, panels = self.figure, [axes for axes in self.heights if axes.get_visible()]
        figure.set_size_inches((width + 0.01) / self.dpi, 3 * ROOMY / self.dpi)
        if self.bar:
            self._place(self.bar, 0, ROOMY, COLOUR_BAR, self.heights[panels[0]])
        spans = {}
        for axes in panels:
            left = MARGIN + self._overhang(axes)[0]
            right = 4 * MARGIN + (MARGIN + COLOUR_BAR + self._overhang(self.bar)[2] if self.bar else 0)
            spans[axes] = left, max(width - left - right, LOWEST)
            self._place(axes, left, ROOMY, spans[axes][1], self.heights[axes])  # its title wraps here
        depth: float = MARGIN + sum(self._pixels(legend).height for legend in figure.legends)
        tops: dict[Any, float] = {}
        for axes in panels:
            _, below, _, above = self._overhang(axes)
            tops[axes] = depth + above
            depth += above + self.heights[axes] + below + GAP
        for text in figure.texts:
            tops[text] = depth
            text.set_y(0.5)
            depth += self._pixels(text).height + MARGIN
        figure.set_figheight((round(depth) + 0.01) / self.dpi)
        for axes in panels:
            self._place(axes, spans[axes][0], tops[axes], spans[axes][1], self.heights[axes])
        for text in figure.texts:
            text.set_y(1 - tops[text] / depth)
        if self.bar:
            first = panels[0]
            self._place(
                self.bar, sum(spans[first]) + 2 * MARGIN, tops[first], COLOUR_BAR, self.heights[first]
            )

    def _place(self, axes: Axes, left: float, top: float, width: float, height: float) -> None:
        across, down = self.figure.get_size_inches() * self.dpi
        axes.set_position((left / across, 1 - (top + height) / down, width / across, height / down))

    def _pixels(self, artist: Any) -> Any:
        return artist.get_window_extent().shrunk(*[self.dpi / self.figure.dpi] * 2)

    def _overhang(self, axes: Any) -> list[float]:
        """How far its labels reach beyond the axes: to the left, below, to the right and above."""
        outer, inner = axes.get_tightbbox(bbox_extra_artists=list(axes.texts)), axes.bbox
        gaps = inner.x0 - outer.x0, inner.y0 - outer.y0, outer.x1 - inner.x1, outer.y1 - inner.y1
        return [max(0, gap) * self.dpi / self.figure.dpi for gap in gaps]


def _stand_alone(axes: Any, first: Axes) -> None:
    """Give a panel the labels that it left to its neighbour, and let long ones wrap."""
    axes.tick_params(labelleft=True)
    if axes is not first and axes.get_shared_y_axes().joined(axes, first):
        axes.set_ylabel(axes.get_ylabel() or first.get_ylabel())
        for model in first.get_yticklabels()[:1]:
            axes.tick_params("y", labelcolor=model.get_color(), labelsize=model.get_fontsize())
    if heading := getattr(axes, "heading", None):
        heading.set(x=0, wrap=True)
    axes.xaxis.label.set_wrap(True)
