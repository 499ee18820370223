"""Values put into words, for a person or a judge to read."""

from collections.abc import Mapping

QUOTE_CHARS = 300
"""How much of a text a rationale or a quotation repeats."""


def shorten(text: str, length: int = QUOTE_CHARS) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def as_text(value: object, indent: str = "") -> str:
    """A structure as indented lines. JSON would escape quotes and backslashes, which a judge then quotes."""
    if not isinstance(value, Mapping | list):
        return "" if value is None else str(value)
    pairs = (
        ((f"{k}:", v) for k, v in value.items()) if isinstance(value, Mapping) else (("-", v) for v in value)
    )
    return "\n".join(
        indent + label + ("\n" if isinstance(item, Mapping | list) else " ") + as_text(item, indent + "  ")
        for label, item in pairs
    )


def numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
