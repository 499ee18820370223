"""Looking a judge's quotations up in the material that it was shown."""

from collections.abc import Mapping, Sequence

from sgieval.rubrics.response import shorten
from sgieval.schemas import Evidence


def check_quotes(quotes: Sequence[str], exhibits: Mapping[str, str]) -> list[Evidence]:
    """Each quotation with the exhibit that holds it, white space aside. The response is tried first."""
    names = sorted(exhibits, key=lambda name: name != "response")
    sources = {name: _squeeze(exhibits[name]) for name in names} if quotes else {}
    evidence = []
    for quote in filter(None, dict.fromkeys(map(_squeeze, quotes))):
        source = next((name for name, text in sources.items() if quote in text), None)
        evidence.append(Evidence(source=source or "unknown", quote=shorten(quote), verified=bool(source)))
    return evidence


def _squeeze(text: str) -> str:
    return " ".join(text.split())
