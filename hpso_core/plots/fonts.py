"""Names in any script: find an installed font for each letter, or else spell it in Latin letters."""

from contextlib import suppress
from functools import cache

from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

OWN_FONT = "DejaVu Sans"  # it comes with matplotlib, and lacks Chinese, Japanese, Korean and Indian scripts


def _has(path: str, letter: str) -> bool:
    with suppress(OSError, RuntimeError):  # such as a font of coloured bitmaps
        return bool(FT2Font(path).get_char_index(ord(letter)))
    return False


@cache
def _installed() -> list[font_manager.FontEntry]:
    """Upright fonts, with plain sans-serif ones first. A "last resort" font draws every letter as a box."""
    manager = font_manager.fontManager
    known = {font.fname for font in manager.ttflist}
    for path in set(font_manager.findSystemFonts()) - known:  # installed since matplotlib made its list
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    fonts = [font for font in manager.ttflist if font.style == "normal" and "resort" not in font.name.lower()]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, font.weight != 400, font.name))


_found: dict[str, str] = {}  # the file of each font that has been of use, since its letters come together


@cache
def font_for(letter: str) -> str | None:
    """The name of a font that has this letter, if any has."""
    if letter.isascii() or _has(font_manager.findfont(OWN_FONT), letter):
        return OWN_FONT
    for name, path in _found.items():
        if _has(path, letter):
            return name
    for font in _installed():
        if _has(font.fname, letter):
            _found[font.name] = font.fname
            return font.name
    return None


def fonts_for(text: str) -> list[str]:
    return list(dict.fromkeys([OWN_FONT, *filter(None, map(font_for, text))]))


def legible(text: str) -> str:
    """The text, with a Latin spelling for each letter that would be a box: 李明 may become LiMing."""
    return "".join(letter if font_for(letter) else anyascii(letter) for letter in text)
