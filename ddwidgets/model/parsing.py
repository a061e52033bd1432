"""Read numbers as people type them."""

import math
import re
import unicodedata

from .validation import InputError

MAX_LENGTH = 100  # characters; no number needs more, and matching stays quick
_DECIMAL = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:\s*/\s*({_DECIMAL}))?\s*(%?)")


def plain_text(text: str) -> str:
    """Text with typographic digits, signs and spaces turned into ordinary ones."""
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹⁰-⁹])", " ", text)  # 1½ is not 11/2, and 10² is not 102
    return unicodedata.normalize("NFKC", spaced).translate({0x2212: "-", 0x2044: "/", 0xFEFF: None}).strip()


def parse_number(text: str, field: str, *, thousands: bool = True) -> float:
    """Read a decimal, a fraction, a percentage or infinity. Without `thousands`, 1,000 can only be 1.

    >>> [parse_number(text, "p") for text in ("1/4", "25%", "0,25", "2.5e-1", "∞")]
    [0.25, 0.25, 0.25, 0.25, inf]
    """
    plain = plain_text(text[:MAX_LENGTH]).lower().removeprefix("≈")
    if plain in ("inf", "infinity", "∞"):
        return math.inf
    if thousands and re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain):
        raise InputError(f"{field}: the comma in “{plain}” could mark decimals or thousands. Use a point, or none.")
    match = _NUMBER.fullmatch(plain)
    if not match or len(text) > MAX_LENGTH:
        raise InputError(f"{field}: “{text.strip()[:30]}” is not a number. Type, say, 0.25, 1/3 or 25%.")
    top, bottom = (float(part.replace(",", ".")) for part in (match[1], match[2] or "1"))
    if bottom == 0 or not math.isfinite(top / bottom):
        raise InputError(f"{field}: “{plain}” has no finite value. Type, say, 0.25, 1/3 or 25%.")
    return top / bottom / (100 if match[3] else 1) + 0.0


def is_number(text: str) -> bool:
    """Whether text has the form of a number."""
    return len(text) <= MAX_LENGTH and bool(_NUMBER.fullmatch(plain_text(text).lower()))
