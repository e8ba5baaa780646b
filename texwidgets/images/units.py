"""Units of length, under the names that files and users give them."""

MICROMETRE = "\N{MICRO SIGN}m"
METRES = {
    "km": 1e3,
    "m": 1.0,
    "cm": 1e-2,
    "mm": 1e-3,
    MICROMETRE: 1e-6,
    "nm": 1e-9,
    "Å": 1e-10,
    "pm": 1e-12,
    "in": 0.0254,
    "ft": 0.3048,
    "US survey ft": 1200 / 3937,
}
_PREFIXES = {"kilo": "km", "": "m", "centi": "cm", "milli": "mm", "micro": MICROMETRE, "nano": "nm"}
_OTHER_NAMES = {
    **{prefix + metre: unit for prefix, unit in _PREFIXES.items() for metre in ("metre", "meter")},
    **dict.fromkeys(("um", "micron", "\N{GREEK SMALL LETTER MU}m", "\\u00b5m"), MICROMETRE),
    **dict.fromkeys(("angstrom", "å", "\\u00c5"), "Å"),
    **dict.fromkeys(("degree", "deg", "degrees_east", "degrees_north"), "degrees"),
    **dict.fromkeys(("foot", "feet"), "ft"),
    **dict.fromkeys(("us survey foot", "us_survey_foot", "foot_us"), "US survey ft"),
    "inch": "in",
    "inches": "in",
    "pixel": "",
    "px": "",
    "unknown": "",
}


def standard_unit(unit: object) -> str:
    """Return a unit's usual symbol, or the name as it is if it is not known.

    Examples
    --------
    >>> standard_unit("Microns"), standard_unit("metre"), standard_unit("s")
    ('µm', 'm', 's')
    """
    name = str(unit).strip()
    return _OTHER_NAMES.get(name.lower(), _OTHER_NAMES.get(name.lower().removesuffix("s") or name, name))


def conversion(unit: str, wanted: str) -> float | None:
    """Return how many of `wanted` make one `unit`, or None if they measure different things.

    A number without a unit is taken to be in the other's.

    Examples
    --------
    >>> conversion("cm", "mm"), conversion("", "mm"), conversion("degrees", "m")
    (10.0, 1.0, None)
    """
    unit, wanted = standard_unit(unit), standard_unit(wanted)
    if unit == wanted or not unit or not wanted:
        return 1.0
    return METRES[unit] / METRES[wanted] if unit in METRES and wanted in METRES else None
