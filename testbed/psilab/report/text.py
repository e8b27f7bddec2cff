"""Text that is safe to show, before each format adds its own escapes."""

import json
from collections.abc import Iterable


def printable(text: str) -> str:
    """Spells out control codes, direction overrides and lone surrogates, as Python would."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shown(value: object) -> str:
    """Any JSON value; empty for null."""
    if isinstance(value, list):
        return ",".join(map(shown, value))
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, sort_keys=True)


def code_point(character: str) -> str:
    """Stands in for a character that a font lacks, so that names stay distinct."""
    return f"[U+{ord(character):04X}]"


def clip(text: str, length: int) -> str:
    """Cuts from the middle, since both names and error messages tend to differ at the end."""
    if len(text) <= length:
        return text
    half = (length - 1) // 2
    return f"{text[:half]}…{text[-half:]}"


def listed(words: Iterable[str]) -> str:
    """As in `a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
