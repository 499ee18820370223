"""What a written rubric may say."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    model_validator,
)

from sgieval.errors import InvalidSubmission
from sgieval.limits import MAX_CRITERIA
from sgieval.rubrics.fields import Filled, comma_separated
from sgieval.rubrics.registry import canonical
from sgieval.rubrics.scales import Scale, YesNo
from sgieval.rubrics.tool_params import Kits
from sgieval.rubrics.validation import path, validate
from sgieval.rubrics.written.scales import read_scale
from sgieval.schemas import Share, Text

FORMAT = 1
DEFAULT_NAME = "inline"


def _readable(number: int) -> int:
    if number != FORMAT:
        raise ValueError(f"is {number}, and this sgieval reads format {FORMAT}. Upgrade sgieval")
    return number


Name = Annotated[Filled, AfterValidator(str.strip), Field(max_length=100)]
Prose = Annotated[Filled, AfterValidator(str.strip), Field(max_length=50_000)]
Weight = Annotated[float, Field(ge=-1e6, le=1e6)]


class _Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, value: object) -> object:
        """Keys in any case, and a key with nothing after it as if it were not there."""
        if not isinstance(value, Mapping):
            return value
        keys = [canonical(str(key)) for key in value]
        if twice := next((key for key in cls.model_fields if keys.count(key) > 1), None):
            raise ValueError(f"gives {twice} twice")
        return {key: item for key, item in zip(keys, value.values(), strict=True) if item is not None}


class _Weighed(_Written):
    name: Name
    weight: Weight = 1
    required: bool = False
    """Failing it fails the whole. A criterion of negative weight is failed by being met."""
    pass_mark: Share | None = None
    tags: Annotated[list[Name], comma_separated] = []

    @property
    def counts(self) -> bool:
        return bool(self.weight) or self.required


class Judged(_Weighed):
    instruction: Prose
    scale: Annotated[Scale, PlainValidator(read_scale)] = YesNo()
    tools: Kits = []


class Called(_Weighed):
    """A criterion that a built-in rubric scores."""

    rubric: Name
    params: dict[str, Any] = {}
    reference: Any = None
    reference_key: Text | None = None

    @model_validator(mode="after")
    def _has_one_reference(self) -> Self:
        if self.reference is not None and self.reference_key is not None:
            raise ValueError("takes reference or reference_key, not both")
        return self


class Heading(_Written):
    format: Annotated[int, AfterValidator(_readable)] = FORMAT
    name: Name = DEFAULT_NAME
    version: Name = "1"
    description: Text = ""
    guidance: Prose | None = None
    pass_mark: Share | None = None
    extends: Any = None
    criteria: Annotated[list[Any], Field(max_length=MAX_CRITERIA)] = []


def read_spec(written: Mapping[str, Any]) -> tuple[Heading, dict[str, Judged | Called]]:
    """The heading, and each criterion by its place. A rubric that is extended comes first."""
    if "format" in written:  # Before all else, since a later format may have other keys.
        validate(Heading, {"format": written["format"]}, "rubric")
    heading = validate(Heading, written, "rubric")
    criteria: dict[str, Judged | Called] = {}
    if (extends := heading.extends) is not None:
        criteria["rubric.extends"] = _called(
            {"rubric": extends} if isinstance(extends, str) else extends, "rubric.extends"
        )
    for number, each in enumerate(heading.criteria):
        place = path("rubric", "criteria", number)
        calls = isinstance(each, Mapping) and "rubric" in map(str.lower, each)
        criteria[place] = _called(each, place) if calls else validate(Judged, each, place)
    _check_together(criteria)
    return heading, criteria


def _called(written: object, place: str) -> Called:
    if isinstance(written, Mapping) and "name" not in map(str.lower, written):
        written = {**written, "name": next((v for k, v in written.items() if k.lower() == "rubric"), "?")}
    return validate(Called, written, place)


def _check_together(criteria: Mapping[str, Judged | Called]) -> None:
    if not criteria:
        raise InvalidSubmission(
            "rubric.criteria", "is missing. List at least one, with a name and an instruction"
        )
    if not any(each.weight for each in criteria.values()):
        raise InvalidSubmission("rubric.criteria", "every weight is 0, so there would be no score")
    # A called rubric's own criteria are listed as NAME.THEIRS.
    prefixes = tuple(f"{each.name}." for each in criteria.values() if isinstance(each, Called))
    seen = set()
    for place, each in criteria.items():
        if each.name in seen or each.name.startswith(prefixes):
            raise InvalidSubmission(f"{place}.name", f"{each.name!r} is taken by another criterion")
        seen.add(each.name)
