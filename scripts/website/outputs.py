"""Inside a lesson's kernel: show figures, live figures and players as HTML that needs no Python."""

import json
from collections.abc import Collection
from html import escape
from itertools import product
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import HTML, display

from hpso_core.apps.controls import Slider
from hpso_core.apps.live import LiveFigure, description
from hpso_core.apps.player import Player
from hpso_core.plots.style import Sheet
from scripts.website.grid import Axis, grid
from scripts.website.pictures import Media


class StaticOutputs:
    """Takes over the kernel's display of those three. A live figure gets `most` pictures."""

    def __init__(self, folder: str, address: str, most: int) -> None:
        self.media, self.most = Media(Path(folder), address), most
        self.mentioned: Collection[float] = ()  # the numbers in the text that goes with the running cell
        self._players: list[Player] = []
        formatter: Any = InteractiveShell.instance().display_formatter
        for kind, html in {Sheet: self._still, LiveFigure: self._live, Player: self._player}.items():
            formatter.ipython_display_formatter.for_type(kind, lambda it, html=html: display(HTML(html(it))))

    def _still(self, figure: Sheet) -> str:
        return self.media.tag(figure, description(figure))

    def _player(self, player: Player) -> str:
        self._players.append(player)
        sound = f'src="{self.media.file(player.wav, "wav")}"' if player.wav else ""
        return f'<audio id="player-{len(self._players)}" controls preload="metadata" {sound}></audio>'

    def _sounds(self) -> dict[str, bytes]:
        return {f"player-{number}": player.wav for number, player in enumerate(self._players, 1)}

    def _live(self, live: LiveFigure) -> str:
        axes, views, sounds = grid(live.controls, self.mentioned, self.most), [], []
        for values in product(*(axis.values for axis in axes.values())):
            figure, sentence = live.drawn(**dict(zip(axes, values, strict=True)))
            about = description(figure, sentence)
            views.append({"pictures": self.media.pair(figure), "sentence": sentence, "about": about})
            sounds.append(self._sounds())
        figure, sentence = live.drawn()  # last, so that the later cells find things as they expect
        # A figure may load a player, as it does when a slider adds noise.
        for name in [name for name in sounds[0] if len({each[name] for each in sounds}) > 1]:
            for view, each in zip(views, sounds, strict=True):
                view.setdefault("sounds", {})[name] = self.media.file(each[name], "wav")
        controls = "".join(_control(live.controls[name], axis) for name, axis in axes.items())
        return (
            f'<form class="hpso hpso-live" autocomplete="off" data-views="{escape(json.dumps(views))}">'
            f'<div class="hpso-row">{controls}</div>{self.media.tag(figure, description(figure, sentence))}'
            f'<div class="hpso-status"><p role="status">{escape(sentence)}</p></div></form>'
        )


def _control(control: Any, axis: Axis) -> str:
    """Its value in the page is a place on the `axis`."""
    labels = escape(json.dumps(axis.labels))
    if isinstance(control, Slider):
        field = (
            f'<span class="hpso-number" aria-hidden="true">{axis.labels[axis.opening]}</span>'
            f'<input type="range" max="{len(axis.labels) - 1}" value="{axis.opening}" data-labels="{labels}">'
        )
    else:
        options = "".join(
            f'<option value="{place}"{" selected" * (place == axis.opening)}>{escape(label)}</option>'
            for place, label in enumerate(axis.labels)
        )
        field = f'<select data-labels="{labels}">{options}</select>'
    name = f'<span class="widget-label">{control.description}</span>'
    return f'<label class="hpso-control hpso-slider" title="{escape(control.tooltip)}">{name}{field}</label>'
