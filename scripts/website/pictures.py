"""A figure as pictures for a wide screen and for a phone, drawn as the dashboards would draw it."""

import hashlib
import io
from html import escape
from pathlib import Path
from typing import Any

from PIL import Image

from hpso_core.apps.canvas import Canvas

WIDE, PHONE = 940, 358  # pixels of room
ON_A_PHONE = "(max-width: 600px)"
SHARP, LIGHT = (2, 2), (1, 1.5)  # the densities of the two, at rest and while a control moves
COLOURS = 96


def drawn_for(figure: Any, width: int, density: float) -> Image.Image:
    """Once it has been drawn for a phone, a figure stays stacked."""
    canvas = Canvas()
    canvas.room = width, density
    canvas.show(figure)
    picture = Image.open(io.BytesIO(canvas.picture()))
    canvas.screen.close()
    canvas.close()
    return picture


class Media:
    """Writes files to `folder`, which a page knows as `address`. Each is named by its content."""

    def __init__(self, folder: Path, address: str) -> None:
        self.folder, self.address = folder, address
        folder.mkdir(parents=True, exist_ok=True)

    def file(self, content: bytes, suffix: str) -> str:
        name = f"{hashlib.sha256(content).hexdigest()[:12]}.{suffix}"
        (self.folder / name).write_bytes(content)
        return f"{self.address}/{name}"

    def image(self, picture: Image.Image) -> str:
        file, few = io.BytesIO(), picture.convert("RGB").quantize(COLOURS, Image.Quantize.FASTOCTREE)
        # Averaging would turn the paper grey.
        few.putpalette([255 if level > 250 else level for level in few.getpalette() or ()])
        few.save(file, "webp", lossless=True, quality=40, method=2)
        return self.file(file.getvalue(), "webp")

    def pair(self, figure: Any) -> list[str]:
        """The addresses of its wide picture and its narrow one."""
        return [self.image(drawn_for(figure, *room)) for room in zip((WIDE, PHONE), LIGHT, strict=True)]

    def tag(self, figure: Any, about: str) -> str:
        """The same pair in HTML, sharper, and with their sizes, so that the text does not jump."""
        wide, narrow = (drawn_for(figure, *room) for room in zip((WIDE, PHONE), SHARP, strict=True))
        sizes = [
            f'width="{each.width // density}" height="{each.height // density}"'
            for each, density in zip((wide, narrow), SHARP, strict=True)
        ]
        return (
            f'<picture><source media="screen and {ON_A_PHONE}" srcset="{self.image(narrow)}" {sizes[1]}>'
            f'<img src="{self.image(wide)}" alt="{escape(about)}" {sizes[0]}></picture>'
        )
