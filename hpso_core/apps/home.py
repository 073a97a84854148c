"""The home page: a picture and a line for each notebook that it finds.

A notebook gives its `title` and `hpso: {line, order}` in its metadata. Its picture is `thumbnails/NAME.png`.
"""

import json
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from urllib.parse import quote

from IPython.display import Markdown

from hpso_core.apps.assets import asset
from hpso_core.files import shipped

SECTIONS = {"dashboards": "Dashboards", "lessons": "Lessons"}
TITLE = "Can a swarm train a better voice model?"
CREDIT = (
    "Voices: Allison Smith, June Wallack, Carlo Flora, Maxim Topal, and Marco Menardi and Paola Dal Zot "
    "(www.voip.ammdomus.it); CC BY and CC BY-SA 3.0. HPSO is by Xue, Yao, Wang and Zhou (2013)."
)
INTRODUCTION = (
    "Speaker recognition fits a Gaussian mixture to each voice, and EM, the usual trainer, gets stuck. "
    "Race it against a particle swarm on real speech, and see when the swarm helps and when it does not."
)


@dataclass(frozen=True)
class Entry:
    """One dashboard or lesson."""

    section: str
    name: str
    title: str
    line: str
    order: float

    @property
    def path(self) -> str:
        """Its address within the notebooks folder."""
        return f"{self.section}/{quote(self.name)}.ipynb"

    def thumbnail(self, notebooks: Path) -> Path:
        return notebooks / "thumbnails" / f"{self.name}.png"


def entries(notebooks: Path) -> list[Entry]:
    """The dashboards, then the lessons, each by `order` and then by file name."""
    found: list[Entry] = []
    for section in SECTIONS:
        paths = sorted(path for path in (notebooks / section).glob("[!.]*.ipynb") if path.stem != "home")
        found += sorted((read_entry(path) for path in paths), key=lambda entry: entry.order)
    return found


def first_lesson() -> Entry:
    return next(entry for entry in entries(shipped("notebooks")) if entry.section == "lessons")


def read_entry(path: Path) -> Entry:
    metadata = json.loads(path.read_bytes())["metadata"]
    ours = metadata.get("hpso", {})
    title = metadata.get("title", path.stem) + "".join(
        re.findall(r" \(new.*\)$", path.stem)
    )  # see server/copies.py
    return Entry(path.parent.name, path.stem, title, ours.get("line", ""), ours.get("order", 100))


def _thumbnail(entry: Entry, notebooks: Path) -> str:
    """Its picture, if it has one, inside the tag: the server hands out no files."""
    png = entry.thumbnail(notebooks)
    if not png.exists():
        return ""
    return f'<img alt="" src="data:image/png;base64,{b64encode(png.read_bytes()).decode()}">'


def sections_html(
    notebooks: Path, link: Callable[[Entry], str], picture: Callable[[Entry], str]
) -> list[str]:
    """Each section's heading and cards. `link` gives an entry's address, and `picture` its image tag."""

    def card(entry: Entry) -> str:
        words = f"<strong>{escape(entry.title)}</strong><span>{escape(entry.line)}</span>"
        return f'<a href="{link(entry)}">{picture(entry)}{words}</a>'

    found = entries(notebooks)
    return [
        f'<h2>{heading}</h2><div class="hpso-cards">{cards}</div>'
        for section, heading in SECTIONS.items()
        if (cards := "".join(card(entry) for entry in found if entry.section == section))
    ]


def home_html(notebooks: Path) -> str:
    """The page's content, with links relative to the dashboards folder."""
    sections = sections_html(
        notebooks, lambda entry: f"../{entry.path}", partial(_thumbnail, notebooks=notebooks)
    )
    content = f"<h1>{TITLE}</h1><p>{INTRODUCTION}</p>{''.join(sections)}<footer>{CREDIT}</footer>"
    return f'<style>{asset("style.css")}</style><main class="hpso hpso-home">{content}</main>'


def _row(entry: Entry, notebooks: Path) -> str:
    link = f'<a href="../{entry.path}"><b>{escape(entry.title)}</b></a><br>{escape(entry.line)}'
    picture = f'<img alt="" width="240" src="../thumbnails/{quote(entry.name)}.png">'
    return f'<tr><td>{picture * entry.thumbnail(notebooks).exists()}</td><td align="left">{link}</td></tr>'


def home_page() -> Markdown:
    """The home page for JupyterLab, which opens a link in a tab only if it is not in a widget."""
    notebooks, parts = Path.cwd().parent, [f"# {TITLE}", INTRODUCTION]
    for section, heading in SECTIONS.items():
        rows = [_row(entry, notebooks) for entry in entries(notebooks) if entry.section == section]
        parts += [f"## {heading}", f"<table>{''.join(rows)}</table>"] if rows else []
    return Markdown("\n\n".join([*parts, CREDIT]))
