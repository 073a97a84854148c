"""The stylesheet and the scripts that pages send to the browser, and how a notebook marks our widgets."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"
WIDGET = "application/vnd.jupyter.widget-view+json"
# What a notebook keeps as the text of such an output.
PICTURE_TEXT, PLAYER_TEXT = "A live figure", "Run the notebook to hear this recording."


def asset(name: str) -> str:
    """The text of a file in `apps/static`."""
    return (STATIC / name).read_text(encoding="utf-8")
