"""A matplotlib figure on a page, drawn for the room that it gets and sent as PNG frames."""

import io
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from hpso_core.apps.assets import PICTURE_TEXT, asset
from hpso_core.apps.backdrop import Backdrop
from hpso_core.errors import HPSOError
from hpso_core.plots.style import DPI, drawing, keep_text_plain

FRAME_SECONDS = 1 / 30
REST_SECONDS = 0.15  # a draft that has stood so long is drawn again, sharply
SMALLEST_SCALE = 0.72  # text would be too small below this, so the panels are stacked
NARROWEST, DENSEST = 260, 3


class Pictured(widgets.VBox):
    """A box that also leaves a picture in a saved notebook, where widgets are not shown."""

    def picture(self) -> bytes:
        """The PNG of the first `Canvas` within."""
        boxes = list(self.children)
        while boxes:
            box = boxes.pop(0)
            if isinstance(box, Canvas) and box.picture():
                return box.picture()
            boxes[:0] = getattr(box, "children", ())
        return b""

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = super()._repr_mimebundle_(**options) | {"text/plain": PICTURE_TEXT}
        if png := self.picture():
            bundle["image/png"] = b64encode(png).decode()
        return bundle


class _Screen(anywidget.AnyWidget):
    """Shows a PNG. It sends the {width, density} that it has room for, and the {x, y} of each click."""

    _esm = asset("screen.js")
    png = traitlets.Bytes().tag(sync=True)
    about = traitlets.Unicode().tag(sync=True)
    geometry = traitlets.Dict().tag(sync=True)


class Canvas(Pictured):
    """Shows a figure from `plots.style.new_figure`. `about` describes it to those who cannot see it.

    `show` draws everything, in 50 to 150 ms. For animation, create what moves with `animated=True`, change
    its data and call `update`, which repaints only that, in about 20 ms. `keep_axes` suits a series of new
    figures on much the same axes.
    """

    def __init__(self, figure: Figure | None = None, about: str = "", *, keep_axes: bool = False) -> None:
        self.screen = _Screen(about=about or "A figure")
        self.screen.on_msg(self._on_message)
        super().__init__([self.screen])
        self.add_class("hpso-canvas")
        self.figure: Any = figure
        self.room: tuple[float, float] = (
            float("inf"),
            1,
        )  # the browser's width, and its pixels for each of them
        self._clicked: Callable[[Axes, float, float], object] | None = None
        self._resized: Callable[[], object] = lambda: None
        self._view: list[Any] | None = None
        self._backgrounds: dict[float, Any] = {}  # of that view, by density
        self._drawn_at, self._is_draft = 0.0, False
        self._keep_axes = keep_axes
        self._backdrop: Backdrop | None = None

    def on_click(self, callback: Callable[[Axes, float, float], object] | None) -> None:
        """Call `callback(axes, x, y)`, in data coordinates, for each click or Enter inside any axes."""
        self._clicked = callback

    def on_resize(self, callback: Callable[[], object]) -> None:
        """Call this when the figure appears in a browser, and whenever its room changes."""
        self._resized = callback

    def suits(self, figure: Any) -> bool:
        """Whether this figure can be used again. One that was stacked cannot be spread out."""
        return figure is not None and bool(figure.stack) == self._is_narrow(figure)

    @property
    def is_fitted(self) -> bool:
        """Whether the picture was drawn for the present room."""
        return self.figure is None or self._view == self._current_view()

    def show(self, figure: Figure | None = None, *, draft: bool = False) -> None:
        """Draw the whole figure, or a new one in its place."""
        self._view = None
        self.update(figure, draft=draft)

    def update(self, figure: Figure | None = None, *, draft: bool = False) -> None:
        """Repaint the animated artists. The rest only for a new figure, limits, labels, titles or room.

        A `draft` ignores the screen's density and may reuse axes, to be quicker. End with `rest`.
        """
        with drawing:
            if figure and figure is not self.figure:
                self.figure, self._view = figure, None
            self._drawn_at, density = time.perf_counter(), self.room[1]
            self._is_draft = draft and (density > 1 or self._keep_axes)
            png = self._paint(1 if draft else density, draft)
            with self.screen.hold_sync():
                self.screen.png, self.screen.geometry = png, self._geometry()
            if self._keep_axes and not draft and not self.figure.stack:
                self.figure.set_dpi(DPI * self._scale())
                self._backdrop = Backdrop(self.figure)

    def sharpen(self) -> None:
        """Draw a draft again for the screen's density, if nothing newer has come for a moment."""
        if self._is_draft and time.perf_counter() > self._drawn_at + REST_SECONDS:
            self.update()

    def rest(self) -> Iterator[None]:
        """The end of a job: wait for that moment, unless another job comes."""
        while self._is_draft:
            time.sleep(0.005)
            yield
            self.sharpen()

    def clear(self) -> None:
        self.figure, self._is_draft, self.screen.png = None, False, b""

    def pace(self) -> None:
        """Wait until it is time for another frame. Call this in a loop that plays an animation."""
        time.sleep(max(0.0, self._drawn_at + FRAME_SECONDS - time.perf_counter()))

    def picture(self) -> bytes:
        return self.screen.png

    def export(self, kind: str) -> bytes:
        """The figure as a "png", "pdf" or "svg" file, fit for print."""
        if not self.picture():
            raise HPSOError("There is no figure on show, so there is nothing to save.")
        file = io.BytesIO()
        self.figure.savefig(file, format=kind, dpi=2 * DPI)
        return file.getvalue()

    def _is_narrow(self, figure: Any) -> bool:
        return self.room[0] < SMALLEST_SCALE * figure.full_width

    def _scale(self) -> float:
        scale = 1 if self.figure.stack else self.room[0] / self.figure.full_width
        return 1 if scale > 0.98 else scale  # the browser squeezes in the last few pixels

    def _paint(self, density: float, draft: bool) -> bytes:
        figure, agg = self.figure, self.figure.canvas
        if self._view != self._current_view():
            self._backgrounds = {}
            if figure.stack or self._is_narrow(figure):
                figure.stack_panels(min(self.room[0], figure.full_width))
        figure.set_dpi(DPI * self._scale() * density)
        if density in self._backgrounds:
            agg.restore_region(self._backgrounds[density])
        elif draft and self._backdrop and self._backdrop.draw(figure):
            self._view = self._current_view()
        else:
            agg.draw()
            self._backgrounds[density], self._view = agg.copy_from_bbox(figure.bbox), self._current_view()
        for artist in self._moving():
            keep_text_plain(artist)
            figure.draw_artist(artist)
        png = io.BytesIO()
        pixels = Image.frombuffer("RGBA", agg.get_width_height(), agg.buffer_rgba())
        pixels.convert("RGB").save(png, "png", compress_level=1)
        return png.getvalue()

    def _moving(self) -> list[Artist]:
        found = [child for axes in self.figure.axes for child in axes.get_children() if child.get_animated()]
        return sorted((artist for artist in found if artist.axes.get_visible()), key=Artist.get_zorder)

    def _current_view(self) -> list[Any]:
        panels = [
            (axes.get_xlim(), axes.get_ylim(), axes.get_xlabel(), axes.get_ylabel(), axes.get_title("left"))
            for axes in self.figure.axes
        ]
        return [min(self.room[0], 0.98 * self.figure.full_width), self.room[1], *panels]

    def _geometry(self) -> dict[str, Any]:
        """What the browser needs to know of the figure. Boxes are in shares of it, from the bottom left."""
        figure = self.figure
        geometry = {
            "size": (figure.get_size_inches() * DPI * self._scale()).round().tolist(),
            "timelines": [axes.get_position().bounds for axes in figure.timelines if axes.get_visible()],
        }
        if self._clicked:
            axes = figure.target or figure.axes[0]
            limits = {"across": axes.get_xlim(), "up": axes.get_ylim(), "steps": figure.target_steps}
            geometry["target"] = {"box": axes.get_position().bounds, **limits}
        return geometry

    def _on_message(self, _: Any, message: dict[str, float], __: Any) -> None:
        if "width" in message:
            self.room = max(NARROWEST, message["width"]), min(DENSEST, max(1, message["density"]))
            self._resized()
        elif self._clicked and (figure := self.figure):
            for axes in figure.axes:
                # In shares, and not in pixels, whose size the worker may be changing.
                left, bottom, width, height = axes.get_position().bounds
                inside = (message["x"] - left) / width, (message["y"] - bottom) / height
                if 0 <= min(inside) <= max(inside) <= 1:
                    point = (axes.transScale + axes.transLimits).inverted().transform(inside)
                    self._clicked(axes, *map(float, point))
