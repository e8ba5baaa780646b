"""Fit words into a figure, and find fonts for the letters that matplotlib's own lacks."""

import unicodedata
from collections.abc import Iterable

from matplotlib import font_manager, ft2font
from matplotlib.text import Text


def width(text: str, size: float) -> float:
    """Estimate the pixels that text of `size` pixels takes. Chinese and its like fill a square a letter."""
    return size * sum(1 if unicodedata.east_asian_width(letter) in "WF" else 0.56 for letter in text)


def wrap(text: str, room: float, size: float) -> list[str]:
    """Break text at spaces into lines that fit `room` pixels."""
    lines: list[str] = []
    for word in text.split():
        if lines and width(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def cover(texts: Iterable[Text]) -> None:
    """Give texts, after their own font, installed ones that have the letters which it lacks."""
    foreign = [text for text in texts if not text.get_text().isascii()]
    own = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    letters = {letter for text in foreign for letter in text.get_text() if letter.isprintable()}
    if missing := {letter for letter in letters if not own.get_char_index(ord(letter))}:
        families = _families_with(missing)
        for text in foreign:
            text.set_fontfamily([*text.get_fontfamily(), *families])


def _families_with(letters: set[str]) -> list[str]:
    """Search the machine's fonts: matplotlib's list of them misses any installed since it was made."""
    families = []
    for path in sorted(
        font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Bold" in path, path)
    ):
        try:
            font = ft2font.FT2Font(path)
        except (OSError, RuntimeError):  # a damaged font, or one of bitmaps
            continue
        found = {letter for letter in letters if font.get_char_index(ord(letter))}
        if found and font.scalable:
            if all(entry.fname != path for entry in font_manager.fontManager.ttflist):
                font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            letters = letters - found
        if not letters:
            break
    return families
