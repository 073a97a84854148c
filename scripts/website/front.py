"""The front page: the swarm and the race as films, and a card for each lesson and dashboard."""

import io
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import av
import numpy as np
from PIL import Image, ImageOps

from hpso_core import Race, Replay, preset, voice_frames
from hpso_core.apps.convergence.words import race_sentence
from hpso_core.apps.home import INTRODUCTION, TITLE, Entry, sections_html
from hpso_core.files import shipped
from hpso_core.plots import plot_race, plot_swarm
from hpso_core.plots.swarm import positions
from scripts.animation import ITERATIONS
from scripts.website.pictures import ON_A_PHONE, PHONE, WIDE, Media, drawn_for

FRAMES_PER_SECOND, FILM_FRAMES = 10, 100
THUMBNAIL = (440, 236)
NEED_PYTHON = '<p class="need">These compute as you watch, so <a href="README.html">they need Python</a>.</p>'
SWARM = "These clusters were designed to trap EM. A swarm of ten whole mixtures finds what it misses."


def front_page(media: Media, frames: int = FILM_FRAMES) -> str:
    points = preset("nested")
    replay = Replay(points.X, points.n_components, max_iter=ITERATIONS).run()
    race = Race(*voice_frames("French")).run()
    moments = np.array(list(positions(replay)))
    moments = moments[np.linspace(0, len(moments) - 1, frames).astype(int)]
    swarm = _film(media, "The swarm", SWARM, moments, lambda at, reuse: plot_swarm(replay, at, reuse=reuse))
    racing = _film(
        media,
        "The race, on real speech",
        race_sentence(race),
        np.linspace(3**0.5, race.budget**0.5, frames) ** 2,  # slowly at first, while EM is still climbing
        lambda until, reuse: plot_race(race, until=until, reuse=reuse or plot_race(race), rescale=False),
    )
    notebooks = shipped("notebooks")

    def thumbnail(entry: Entry) -> str:
        small = ImageOps.contain(Image.open(entry.thumbnail(notebooks)).convert("RGB"), THUMBNAIL)
        return f'<img alt="" loading="lazy" src="{media.image(small)}">'

    dashboards, lessons = sections_html(notebooks, _address, thumbnail)
    dashboards = dashboards.replace("</h2>", f"</h2>{NEED_PYTHON}")
    return (
        f'<div class="hpso hpso-home"><h1>{TITLE}</h1><p>{INTRODUCTION}</p>'
        f'<div class="films">{swarm}{racing}</div>{lessons}{dashboards}</div>'
    )


def _address(entry: Entry) -> str:
    if entry.section == "lessons":
        return f"notebooks/lessons/{entry.name}.html"
    return f"docs/dashboards.html#{entry.title.lower().replace(' ', '-')}"


def _film(media: Media, title: str, caption: str, moments: Sequence[float], draw: Callable[..., Any]) -> str:
    """`draw(moment, reuse)` gives the figure, which may be the last one moved on."""
    films, figure = [], None
    for room in ((WIDE, 1), (PHONE, 1.5)):
        pictures = [drawn_for(figure := draw(moment, figure), *room) for moment in moments]
        films.append(media.file(_mp4(pictures), "mp4"))
    return (
        f'<figure class="film" data-wide="{films[0]}" data-narrow="{films[1]}" data-phone="{ON_A_PHONE}">'
        f'<div class="hpso-slider"><strong>{title}</strong><button class="jupyter-button">Play</button>'
        f'<input type="range" aria-label="Time in {title.lower()}" max="{len(moments) - 1}"></div>'
        f"<div>{media.tag(draw(moments[-1], None), caption)}"
        '<video muted playsinline aria-hidden="true"></video></div>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def _mp4(pictures: Sequence[Image.Image]) -> bytes:
    """A film weighs a tenth of what its pictures would."""
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        width, height = (side - side % 2 for side in pictures[0].size)
        options = {"crf": "30", "g": "50"}
        stream = container.add_stream("h264", FRAMES_PER_SECOND, options, width=width, height=height)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture.crop((0, 0, width, height)))))
        container.mux(stream.encode())
    return file.getvalue()
