"""Finding an idea's sections in JSON, however it is wrapped or broken, or in headed prose."""

import json
import re
from collections.abc import Iterator, Mapping

import json_repair

from sgieval.json_text import as_json
from sgieval.rubrics.embedded_json import objects_in, with_latex_escaped
from sgieval.rubrics.ideas.steps import is_listed, letters
from sgieval.wording import as_text

_NAMES = {
    "idea": "idea coreidea researchidea mainidea proposedidea novelidea proposal researchproposal hypothesis "
    "summary abstract overview",
    "steps": "implementationsteps steps implementation implementationplan plan researchplan procedure",
    "method": "proposedmethod method methods methodology approach",
    "order": "implementationorder order executionorder steporder dependencies edges",
    "data": "dataset datasets data datasources",
    "metrics": "evaluationmetrics metrics evaluation evaluationcriteria",
    "outcome": "expectedoutcome expectedoutcomes outcome outcomes expectedresults expectedresult",
}
SECTIONS = {name: section for section, names in _NAMES.items() for name in names.split()}
_PROPER = {names.split()[0] for names in _NAMES.values()}
"""SGI-Bench's own names."""
_SIGNS = {
    "other": "related|prior|existing|next|future|limitation|risk|reference|novelty",
    "order": "order$|dependenc",
    "outcome": "outcome|expected",
    "metrics": "metric|evaluation",
    "steps": "step|implementation|procedure|protocol|experiment|workflow|pipeline|plan$",
    "data": "data",
    "method": "method|approach|solution",
    "idea": "idea|proposal|hypothesis|concept",
}
"""For a key, or a line that is surely a heading, whose name is none of the above."""
_MAX_NAME_LETTERS = 40

_HEADING = re.compile(
    r" {0,3}(?P<hashes>#{1,6})?(?P<start>[^\w\n(-]{0,8})(?P<item>\(?\d{1,2}[.)]|-(?= ))?[\W_]{0,8}?"
    r"(?P<name>[A-Za-z][A-Za-z _&/-]{0,50}?)(?: ?\([^()]{0,40}\))?"
    r"[ *_]{0,5}(?:(?P<colon>[:：])[ *_]{0,5}(?P<rest>.*))?"
)
_MAX_REPAIRED_CHARS = 30_000
_MAX_OBJECTS = 20
_MOSTLY_JSON = 0.4


def find_sections(text: str) -> dict[str, object]:
    # A model may first repeat the form that it was given, so the fullest object is taken.
    found = [sections for value in _json_values(text) if (sections := _json_sections(value))]
    fullest = max(reversed(found), key=lambda sections: len(as_text(sections)), default={})
    # A small object among prose is a part of that prose, such as a configuration.
    if len(as_text(fullest)) > _MOSTLY_JSON * len(text) or ("idea" in fullest and len(fullest) > 3):
        return fullest
    return _prose_sections(text)


def _by_sign(name: str) -> str | None:
    signs = _SIGNS.items() if len(name) <= _MAX_NAME_LETTERS else ()
    return next((section for section, sign in signs if re.search(sign, name)), None)


def _json_values(text: str) -> Iterator[object]:
    spans = sorted(objects_in(text), key=lambda span: span[0] - span[1])[:_MAX_OBJECTS]
    repairable = _MAX_REPAIRED_CHARS
    for start, end in sorted(spans):
        written = with_latex_escaped(text[start:end])
        try:
            try:
                value = json.loads(written, strict=False)
            except ValueError:
                value = json_repair.loads(written[:repairable])
                repairable = max(0, repairable - len(written))
            yield as_json(value, "response")
        except (ValueError, RecursionError):
            continue


def _json_sections(value: object) -> dict[str, object]:
    if isinstance(value, list):
        return next(filter(None, map(_json_sections, value)), {})
    if not isinstance(value, Mapping):
        return {}
    sections: dict[str, object] = {}
    other = {}
    for key in sorted(value, key=lambda key: (letters(key) not in _PROPER, letters(key) not in SECTIONS)):
        section = SECTIONS.get(letters(key)) or _by_sign(letters(key)) or "other"
        if section == "other" or section in sections:
            other[key] = value[key]
        else:
            is_backward = "depend" in letters(key) and isinstance(value[key], Mapping)
            sections[section] = {"dependencies": value[key]} if is_backward else value[key]
    inner = max(map(_json_sections, value.values()), key=len, default={})
    if len(inner) > len(sections) + 1:  # It is wrapped, as in {"proposal": {...}}.
        return inner
    return {**sections, "other": other} if sections else {}


def _prose_sections(text: str) -> dict[str, object]:
    lines: dict[str, list[str]] = {"opening": []}
    section, depth, is_item = "opening", 0, False
    for line in text.splitlines():
        hashes, heading = len(line) - len(line.lstrip("#")), _HEADING.fullmatch(line.rstrip())
        is_peer = 0 < hashes <= depth
        if heading:
            name, item = (
                letters(heading["name"]),
                bool(heading["item"]) or line.lstrip().startswith(("* ", "•")),
            )
            stands_alone = not heading["rest"] and (hashes or heading["colon"] or "**" in heading["start"])
            named = SECTIONS.get(name) or (_by_sign(name) if stands_alone else None)
            # A step may well be "2. Evaluation:" or "### Data collection".
            is_step = (
                section in ("steps", "method")
                and not is_peer
                and (item or (name not in _PROPER and 0 < depth < hashes))
            )
            if named and (not is_step or (is_item and name in _PROPER)):
                section, depth, is_item = named, hashes, item and not hashes
                lines.setdefault(section, []).append(line if named == "other" else heading["rest"] or "")
                continue
        if is_peer and not (section in ("steps", "method") and re.match(r"(?i)[# *]*(?:step|phase)", line)):
            section = "other"
        if not line.lstrip().startswith("```"):
            lines.setdefault(section, []).append(line)
    if not any(map(is_listed, lines.get("method", ()))) and "steps" not in lines:
        # With no heading for them, a numbered list is the steps.
        for home in (lines.get(name, []) for name in ("idea", "opening", "other")):
            first = next((n for n, line in enumerate(home) if is_listed(line)), 0)
            if first and sum(map(is_listed, home)) > 1:
                lines["steps"], home[first:] = home[first:], []
                break
    return {name: "\n".join(own).strip("\n") for name, own in lines.items()}
