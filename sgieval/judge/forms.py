"""The form that a verdict must take on each scale: as a JSON schema, and in words."""

import json
from typing import Any

from sgieval.rubrics.scales import Checklist, Levels, Matching, Preference, Rating, Scale, YesNo


def winners(scale: Preference) -> dict[str, float]:
    """Each answer, with the score that it gives candidate A."""
    return {"A": 1.0, "B": 0.0} | ({"tie": 0.5} if scale.ties else {})


def reply_schema(scale: Scale) -> dict[str, Any]:
    """The reason comes first, so that the verdict can follow from it."""
    match scale:
        case YesNo():
            decision: dict[str, Any] = {"met": {"type": "boolean"}}
        case Rating(low, high):
            decision = {"score": {"type": "integer", "enum": list(range(low, high + 1))}}
        case Checklist(length):
            item = object_schema({"item": {"type": "string"}, "met": {"type": "boolean"}})
            bounds = {"minItems": length, "maxItems": length} if length else {"minItems": 1}
            decision = {"items": {"type": "array", "items": item, **bounds}}
        case Levels(levels):
            decision = {"level": {"type": "string", "enum": [level.label for level in levels]}}
        case Preference():
            decision = {"winner": {"type": "string", "enum": list(winners(scale))}}
        case Matching(items=count, options=options):
            numbers = {"type": "array", "items": {"type": "integer", "enum": list(range(1, options + 1))}}
            match = object_schema(
                {"reference": {"type": "integer"}, "response": {**numbers, "maxItems": options}}
            )
            decision = {"matches": {"type": "array", "items": match, "minItems": count, "maxItems": count}}
    quotes = {"type": "array", "items": {"type": "string"}, "maxItems": 3}
    return object_schema({"reason": {"type": "string"}, "quotes": quotes, **decision})


def reply_format(scale: Scale) -> str:
    match scale:
        case YesNo():
            decision = '"met": true if the criterion is met, and false if it is not'
        case Rating(low, high):
            decision = f'"score": a whole number from {low} to {high}'
        case Checklist(length):
            count = (
                f"exactly {length} objects, in the order given" if length else "objects, one for each item"
            )
            decision = f'"items": a list of {count}, each with "item" (a few words) and "met" (true or false)'
        case Levels(levels):
            lines = [
                json.dumps(level.label, ensure_ascii=False) + f" ({level.meaning})" * bool(level.meaning)
                for level in levels
            ]
            decision = "\n  ".join(['"level": exactly one of these', *lines])
        case Preference(ties):
            decision = '"winner": the better candidate, "A" or "B"' + ', or "tie" if neither is better' * ties
        case Matching(items=count):
            decision = (
                f'"matches": {count} objects, one for each reference item, each with "reference" (its '
                'number) and "response" (a list of the numbers that match it, empty if none does)'
            )
    return (
        "Reply with one JSON object and nothing else. Its keys are:\n"
        '- "reason": your reasoning, in a sentence or two\n'
        '- "quotes": a list of up to three short passages that decide it, copied exactly from the material\n'
        f"- {decision}"
    )


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
