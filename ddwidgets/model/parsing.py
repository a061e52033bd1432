"""The one grammar of numbers, for what people type, paste and name, and for the cells of a table.

A text is read under each decimal mark. `1,6` fits only the comma, and `950` is the same under both. `1.200` and `1,200`
fit both and differ, so something else has to settle them. Where nothing does, a point marks decimals, and a comma is
refused.
"""

import math
import re
import unicodedata

from .validation import InputError

MAX_LENGTH = 100  # characters; no number needs more, and matching stays quick
MARKS = (".", ",")
SEPARATORS = {".": ",", ",": "."}  # of thousands, beside each decimal mark
PERCENT = "%"

_SPACE = " \xa0\u2009\u202f"
_CURRENCY = "$€£¥₹"
_LETTER = "A-Za-zµμΩ°℃℉"


def number_pattern(mark: str) -> str:
    """A number with a decimal mark, and any currency or unit, as both `re` and Arrow read it."""
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{SEPARATORS[mark]}'’{_SPACE}][0-9]{{3}})+"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:\{mark}[0-9]*)?|\{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    unit = rf"[%‰{_CURRENCY}]|[{_LETTER}][{_LETTER}/·²³^]*[23]?"
    before = rf"(?P<first>[-+−(]?)(?:(?P<currency>[{_CURRENCY}])[{_SPACE}]?(?P<second>[-−(]?))?"
    return rf"^{before}(?P<digits>{digits})[{_SPACE}]?(?P<unit>{unit})?(?P<last>[-)]?)$"


def grouping_pattern(mark: str) -> str:
    """What to remove from the digits, so that only the mark is left to replace."""
    return rf"[^-+0-9eE\{mark}]"


_NUMBERS = {mark: re.compile(number_pattern(mark)) for mark in MARKS}
SIGNS = {"": 1, "+": 1, "-": -1, "−": -1, "()": -1}  # what the groups first, second and last may add up to


def unit_of(text: str) -> str | None:
    """The unit or currency of a number, which may be empty; None if the text is no number."""
    matches = (pattern.match(text) for pattern in _NUMBERS.values() if len(text) <= MAX_LENGTH)
    return next((match["currency"] or match["unit"] or "" for match in matches if match), None)


def _values(text: str) -> dict[str, float]:
    """What a number with no unit is, under each decimal mark that it fits."""
    values = {}
    for mark, pattern in _NUMBERS.items():
        match = pattern.match(text)
        if match and match["first"] in SIGNS and text == match["first"] + match["digits"]:
            digits = re.sub(grouping_pattern(mark), "", match["digits"])
            values[mark] = SIGNS[match["first"]] * float(digits.replace(mark, "."))
    return values


def _parts(plain: str) -> list[dict[str, float]]:
    """Those of a fraction's top and bottom, or of the one number. There are none if the text is neither."""
    parts = [_values(part.strip()) for part in plain.removesuffix(PERCENT).split("/")]
    return parts if len(plain) <= MAX_LENGTH and len(parts) <= 2 and all(parts) else []


def plain_text(text: str) -> str:
    """Text with typographic digits, signs and spaces turned into ordinary ones."""
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹⁰-⁹])", " ", text)  # 1½ is not 11/2, and 10² is not 102
    return unicodedata.normalize("NFKC", spaced).translate({0x2212: "-", 0x2044: "/", 0xFEFF: None}).strip()


def parse_number(text: str, field: str, *, thousands: bool = True) -> float:
    """Read a decimal, a fraction, a percentage or infinity. Without `thousands`, 1,000 can only be 1.

    >>> [parse_number(text, "p") for text in ("1/4", "25%", "0,25", "2.5e-1", "∞")]
    [0.25, 0.25, 0.25, 0.25, inf]
    """
    plain = plain_text(text[: MAX_LENGTH + 1]).lower().removeprefix("≈")
    if plain in ("inf", "infinity", "∞"):
        return math.inf
    if len(text) > MAX_LENGTH or not (parts := _parts(plain)):
        raise InputError(f"{field}: “{text.strip()[:30]}” is not a number. Type, say, 0.25, 1/3 or 25%.")
    preferred = "," if "," in plain else "."
    if thousands and preferred == "," and any(len(set(part.values())) > 1 for part in parts):
        raise InputError(f"{field}: the comma in “{plain}” could mark decimals or thousands. Use a point, or none.")
    top, bottom, *_ = [part[preferred if preferred in part else min(part)] for part in parts] + [1.0]
    if bottom == 0 or not math.isfinite(top / bottom):
        raise InputError(f"{field}: “{plain}” has no finite value. Type, say, 0.25, 1/3 or 25%.")
    return top / bottom / (100 if plain.endswith(PERCENT) else 1) + 0.0


def is_number(text: str) -> bool:
    """Whether text has the form of a number."""
    return len(text) <= MAX_LENGTH and bool(_parts(plain_text(text).lower()))


def as_number(name: str) -> float | None:
    """The one finite number that a name spells, if it does."""
    if not re.match(r"[-+−.,]*\d", name):  # most names, quickly
        return None
    try:
        return parse_number(name, "name")
    except InputError:
        return None
