"""Put the library's messages, which speak to a programmer, in the words of the screen.

A message is a fact and then advice. Arguments get their names on screen, advice that a control can follow is
reworded, and advice that needs Python is dropped.
"""

import re
from collections.abc import Mapping

from .settings import Choice, Setting

REWORDED = {
    r"equalize (the image|them)": "switch Equalise on",
    r"[Gg]ive at most (\d+) moments": r"Lower Moments to \1",
    r"[Gg]ive shorter offsets or a larger region": "Choose a shorter offset, or a larger image",
    r"lower the order": "lower Order",
    r"choose a part that varies": "choose another",
    r"put the images on one grey scale and give a value_range that fits it": "open images of one grey scale",
    r"give one image file": "add the name of one image in it",
    r"give the files of one": "put one series in a folder of its own, and open that",
    r"(could be (channels|opacity) or [\w ]+)[.:].*": r"\1: save it as a TIFF file that names its axes.",
    r"[Gg]ive fewer moments": "Lower Moments",
    r"Give fewer levels or offsets": "Lower Levels or Range",
    r"pick a part, as in .*\)": "save one time point or well as a file of its own, and open that",
    r"labels hold only one class \((.*)\): paint .*": r"Only \1 has pixels of its own: move the marks apart.",
    r"paint it on valid pixels, or leave it out": "paint it on valid pixels, or press Remove",
    r" In a mask, nonzero means use this pixel\.": "",
}
"""Phrases of the library's, and what the screen says for each."""

QUOTED = re.compile(r"(?<![\w=])'[^']*'(?!\w)")
ADVICE = re.compile(
    r"(?i)(or |for .*, )?(give|use|pass|pick|open|call|put|set|try|drop|lower|choose|add|switch)\b"
)
PYTHON = re.compile(r"\btw\.|\w\(|\w=|[a-z]_[a-z]|\.values\b|\bxarray\b|\bcoordinates\b")


def reword(message: str, subjects: Mapping[str, str], settings: Mapping[str, Setting]) -> str:
    """Reword a message, given the screen's name for each image argument and the settings that have controls.

    >>> reword("image is too flat: give another, or use tw.equalize(image).", {"image": "image A"}, {})
    'Image A is too flat: give another.'
    """
    names = QUOTED.findall(message)  # the user's own words, such as a file's name, stay as they are
    places = iter(range(len(names)))
    text = QUOTED.sub(lambda _: f"\0{next(places)}\0", message)
    for phrase, words in REWORDED.items():
        text = re.sub(phrase, words, text)
    for name, setting in settings.items():
        text = _name_control(text, name, setting)
    text = _name_subjects(_drop_python(text), subjects)
    return re.sub("\0(\\d+)\0", lambda match: names[int(match[1])], text)


def _name_control(text: str, name: str, setting: Setting) -> str:
    """Turn ``moments=9`` into "Moments 9", and ``method='frequency'`` into the menu's own words."""
    if isinstance(setting, Choice):
        for value, words in setting.names.items():
            for written in (repr(value), f'"{value}"'):
                text = text.replace(f"{name}={written}", f'{setting.title} "{words}"')
        return text
    text = re.sub(rf"\b(a smaller|a larger|a wider|fewer|more) {name}\b", rf"\1 {setting.title}", text)
    return re.sub(rf"\b{name}=(?=-?\d)", f"{setting.title} ", text)


def _drop_python(text: str) -> str:
    """Drop each alternative of the advice that only code can follow."""
    pieces = re.split(r"(: |\. )", text.removesuffix("."))
    kept = pieces[0]
    for joint, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if ADVICE.match(piece) and PYTHON.search(piece):
            alternatives = re.split(r",(?![^(\[]*[)\]]) (?:or )?", piece)
            # What follows a first alternative with "and", or leads up to it with "for", depends on it.
            usable = [a for a in alternatives if not PYTHON.search(a) and not re.match("(?i)(and|for) ", a)]
            piece = ", or ".join(usable)
            piece = piece[:1].upper() + piece[1:] if joint == ". " else piece
        kept += joint + piece if piece else ""
    return kept + "." * text.endswith(".")


def _name_subjects(text: str, subjects: Mapping[str, str]) -> str:
    """Name the arguments that a message starts with, or compares with the first."""
    known = "|".join(map(re.escape, subjects))
    if not re.match(rf"({known})\b[ ,]", text):
        return text
    text = re.sub(rf"(^|(?<= and )|(?<= but ))({known})\b(?=[ ,])", lambda match: subjects[match[2]], text)
    return text[0].upper() + text[1:]
