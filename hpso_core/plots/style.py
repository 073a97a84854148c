"""The look of every figure: one palette, one colour per method, and type that reads from a back row."""

import io
import threading
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hpso_core.experiments.settings import LABELS as LABELS
from hpso_core.plots.fonts import OWN_FONT, fonts_for, legible
from hpso_core.plots.stacking import Stack
from hpso_core.training.methods import METHODS

INK, MUTED, FAINT, GRID = "#1c2430", "#566070", "#b4bbc6", "#e9ecf1"
# From the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
BLUE, ORANGE, GREEN, WINE = "#0072b2", "#d55e00", "#009e73", "#882255"
AMBER, SKY, INDIGO, PINK = "#e69f00", "#56b4e9", "#332288", "#cc79a7"
PALETTE = (BLUE, ORANGE, GREEN, WINE, AMBER, SKY, INDIGO, PINK)
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"

COLOURS = {name: str(method.colour) for name, method in METHODS.items()} | {"ubm": AMBER, "committee": INDIGO}
# For users' own methods, first those that are least like the usual rivals'.
SPARE = ("#000000", "#8856d8", "#a6761d", "#ee3377", "#66a61e", "#777777", "#225555", "#b8a000")

PAGE_SIZE = (940, 476)  # of a dashboard's figure, in pixels
DPI = 108  # makes matplotlib's 10-point type 15 pixels high, with no change to its global settings
AGAINST = {"iteration": "Iterations", "passes": "Work (passes)", "seconds": "Time (s)"}
GAIN = "Gain over EM (nats per frame)"
drawing = threading.RLock()  # matplotlib's text layout is not safe across threads


def series_colour(place: int, name: str = "") -> str:
    """A method's own colour, or else the palette's for this place in a list."""
    return COLOURS.get(name, PALETTE[place % len(PALETTE)])


def method_colours(own: Mapping[str, str | None]) -> dict[str, str]:
    """Every method's colour by its name, given the colours, if any, that a user's `own` methods ask for."""
    spare = cycle([colour for colour in SPARE if colour not in own.values()] or SPARE)
    return COLOURS | {name: colour or next(spare) for name, colour in own.items()}


def shortened(name: str, letters: int = 14) -> str:
    """A user's name for something, on one line and short enough for a figure."""
    line = legible(" ".join(str(name).split()))
    return line if len(line) <= letters else f"{line[: letters - 1]}…"


def keep_text_plain(artist: Artist) -> None:
    """Make all text within `artist` show as typed, so a speaker called `$x_$` is not a formula."""
    if isinstance(artist, Text):
        artist.set_parse_math(False)
        if artist.get_fontfamily()[0] in ("sans-serif", OWN_FONT):
            artist.set_fontfamily(fonts_for(artist.get_text()))
    elif artist.get_visible():  # asking a hidden axis for its parts would make its ticks
        for child in artist.get_children():
            keep_text_plain(child)


class Panel(Axes):
    """Axes in the house style, which survives `clear`. The title is `panel.get_title("left")`."""

    def clear(self) -> None:
        super().clear()
        self.heading: Text | None = None  # the title
        self.set_prop_cycle(color=PALETTE)
        self.set_axisbelow(True)
        self.grid(color=GRID, linewidth=0.7)
        self.tick_params(which="both", length=0, pad=4, labelsize=9, labelcolor=MUTED)
        self.spines[["top", "right"]].set_visible(False)
        self.spines[["left", "bottom"]].set_color(FAINT)
        for axis in (self.xaxis, self.yaxis):
            axis.label.set(color=MUTED, fontsize=9.5)
        self.locator_params(nbins=5)

    def set_title(self, label: str, *args: Any, **options: Any) -> Text:
        # A fixed `y` spares matplotlib from measuring every tick label to place the title.
        style: dict[str, Any] = {
            "loc": "left",
            "fontsize": 10.5,
            "fontweight": "bold",
            "color": INK,
            "y": 1.0,
            "pad": 7,
        }
        self.heading = super().set_title(label, *args, **style | options)
        return self.heading

    def legend(self, *args: Any, **options: Any) -> Legend:
        style = {"frameon": False, "fontsize": 9.5, "labelcolor": INK, "handlelength": 1.4}
        return super().legend(*args, **style | options)


class Sheet(Figure):
    """A figure whose subplots are `Panel`s and whose text is never mathtext. Write symbols in Unicode."""

    def __init__(self, width: int = PAGE_SIZE[0], height: int = PAGE_SIZE[1], layout: Any = None) -> None:
        super().__init__(figsize=((width + 0.01) / DPI, (height + 0.01) / DPI), dpi=DPI, layout=layout)
        FigureCanvasAgg(self)
        self.full_width = width
        self.stack: Stack | None = None
        self.target: Axes | None = None  # the panel that is there to be clicked
        self.target_steps = 41  # the presses of an arrow key that cross it
        self.timelines: list[Axes] = []  # the panels that run along a sound, for a playhead to sweep

    def reading_order(self) -> list[Axes]:
        return self.axes

    def stack_panels(self, width: float) -> None:
        """Put each panel under the last, to fit a screen this narrow. There is no way back."""
        keep_text_plain(self)
        self.stack = self.stack or Stack(self, self.reading_order(), DPI)
        self.stack.arrange(width)

    def savefig(self, *args: Any, **options: Any) -> None:
        with drawing:
            super().savefig(*args, **options)

    def add_subplot(self, *args: Any, **options: Any) -> Any:
        if "projection" not in options:
            options.setdefault("axes_class", Panel)
        return super().add_subplot(*args, **options)

    def supxlabel(self, t: str, **options: Any) -> Text:
        return super().supxlabel(t, **{"color": MUTED, "fontsize": 9.5} | options)

    def legend(self, *args: Any, **options: Any) -> Legend:
        style = {"loc": "outside upper right", "frameon": False, "fontsize": 9.5}
        return super().legend(*args, **style | options)

    def draw(self, renderer: Any) -> None:
        keep_text_plain(self)
        for axes in self.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if axis.get_scale() != "linear":  # matplotlib writes powers of ten as mathtext
                    for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks()):
                        tick.label1.set_parse_math(True)
                        tick.label2.set_parse_math(True)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """A notebook shows a figure that ends a cell."""
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def new_figure(width: int = 880, height: int = 400, *, layout: Any = "constrained") -> Figure:
    """An empty figure of this size in pixels, which pyplot knows nothing of.

    `layout=None` with `figure.subplots_adjust` draws twice as fast, and holds the axes still in an animation.

    >>> left, right = new_figure().subplots(1, 2)
    """
    return Sheet(width, height, layout)


def number(value: float, form: str) -> str:
    """As `format`, with a true minus sign."""
    return format(value, form).replace("-", "−")


def signed(gain: float) -> str:
    return number(gain, "+z.3f")


def round_up(value: float) -> float:
    """The next of a few round numbers. Limits that seldom change are calmer to watch and quicker to draw."""
    power = 10 ** np.floor(np.log10(value))
    return float(next(step for step in (1, 1.5, 2, 3, 5, 10) if step * power >= value) * power)


def gain_ticks(axis: Any, count: int) -> None:
    """About `count` round ticks, each with its sign."""
    axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda gain, _: number(round(gain, 9), "+g") if abs(gain) > 1e-9 else "0")
    )
