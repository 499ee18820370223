"""The models under test, each run plainly, as an agent with tools, or as an X-Masters ensemble."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast, get_args

from sgieval.endpoints import Endpoint, read_endpoint
from sgieval.errors import Outage, SetupError
from sgieval.judge.conversation import Request
from sgieval.judge.deliberation import consult, list_files
from sgieval.judge.docket import Docket
from sgieval.judge.forms import object_schema
from sgieval.judge.juror import Juror, Turn
from sgieval.judge.models import ChatModel
from sgieval.judge.prompts import Brief, as_material
from sgieval.judge.stacking import in_round, scatter_and_stack
from sgieval.rubrics.images import Image
from sgieval.rubrics.response import without_thinking
from sgieval.rubrics.rubric import prompt
from sgieval.schemas import Failure, TraceStep
from sgieval.study.staff import read_object
from sgieval.tools.agent.tool import Kit

Mode = Literal["plain", "agent", "ensemble"]

_ROLES = ("solver", "critic", "rewriter", "selector")
SEATS = 5
"""Of solvers, critics and rewriters, as in X-Masters."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    name: str
    endpoint: Endpoint
    mode: Mode

    @property
    def seats(self) -> list[Endpoint]:
        """Those after the first are sampled, so that an ensemble's drafts differ."""
        return [
            replace(self.endpoint, sample=seat) for seat in range(SEATS if self.mode == "ensemble" else 1)
        ]

    def calls(self, steps: int) -> tuple[int, int]:
        """The least and the most for one question, where a model may use tools so many times."""
        if self.mode == "ensemble":
            return 3 * SEATS + 1, 3 * SEATS * (steps + 1) + 1
        return 1, 1 + steps * (self.mode == "agent")


def read_subjects(entries: Sequence[str]) -> list[Subject]:
    """Each is `[provider:]model[@URL][#KEY_VARIABLE][+agent|+ensemble]`."""
    subjects = []
    for entry in dict.fromkeys(entries):
        where, _, suffix = entry.rpartition("+")
        mode = cast(Mode, suffix) if where and suffix in get_args(Mode) else None
        where = where if mode else entry
        has_provider = ":" in where.partition("@")[0]
        endpoint = read_endpoint(where if has_provider else f"openai:{where}", "--model")
        try:
            ChatModel(endpoint, 1, "model")
        except Outage as outage:
            raise SetupError(
                f"--model: {outage!s:.200} If its name has a colon, put openai: before it."
            ) from None
        subjects.append(Subject(name=endpoint.model, endpoint=endpoint, mode=mode or "plain"))
    shared = Counter((each.name, each.mode) for each in subjects)
    named = [
        replace(
            each,
            name=(each.endpoint.name if shared[each.name, each.mode] > 1 else each.name)
            + f"+{each.mode}" * (each.mode != "plain"),
        )
        for each in subjects
    ]
    if len({each.name for each in named}) < len(named):
        raise SetupError("--model: two entries are the same model, at the same host, in the same mode.")
    return named


@dataclass(kw_only=True)
class Attempt:
    """One model's work on one question. As an ensemble it is the `Members` of `scatter_and_stack`."""

    mode: Mode
    seats: Sequence[Juror]
    question: str
    images: Sequence[Image]
    kits: Sequence[Kit]
    docket: Docket
    max_tokens: int
    _traces: dict[tuple[int, int], list[TraceStep]] = field(default_factory=dict)

    @property
    def trace(self) -> list[TraceStep]:
        return [step for _, steps in sorted(self._traces.items()) for step in steps]

    async def answer(self) -> Turn:
        """Raises Outage."""
        if self.mode != "ensemble":
            return await self._ask("solver", 0, {})
        drafts = await in_round([self._ask("solver", seat, {}) for seat in range(len(self.seats))])
        return await scatter_and_stack(drafts, self)

    async def criticise(self, seat: int, draft: Turn) -> Turn:
        return await self._ask("critic", seat, _solutions([draft]))

    async def rewrite(self, seat: int, drafts: Sequence[Turn]) -> Turn:
        return await self._ask("rewriter", seat, _solutions(drafts))

    async def select(self, seat: int, drafts: Sequence[Turn]) -> int:
        numbers = list(range(1, len(drafts) + 1))

        def read(reply: dict[str, Any]) -> int:
            if str(reply.get("best")) not in map(str, numbers):
                raise ValueError(f'"best" should be a number from 1 to {len(drafts)}')
            return int(reply["best"]) - 1

        schema = object_schema({"reason": {"type": "string"}, "best": {"type": "integer", "enum": numbers}})
        turn = await self._ask(
            "selector", seat, _solutions(drafts), schema, lambda reply, _: read_object(reply, read)
        )
        return int(turn.value)

    async def _ask(
        self,
        role: str,
        seat: int,
        solutions: Mapping[str, str],
        schema: dict[str, Any] | None = None,
        read: Callable[[str, str], Any] = lambda reply, _: reply,
    ) -> Turn:
        kits = self.kits if self.mode != "plain" and not schema else ()
        drafts, mark = as_material(solutions or {"question": self.question})
        system = [prompt(__package__, f"roles/{role}").format(mark=mark)] if solutions else []
        said = [self.question, *[drafts] * bool(solutions)]
        if kits:
            system.append(
                prompt(__package__, "roles/agent").format(steps=self.docket.allowance.steps, mark=mark)
            )
            said += [f"Attached files:\n{list_files(self.docket.files)}"] * bool(self.docket.files)
        request = Request(
            brief=Brief("\n\n".join(system), "\n\n".join(said), tuple(self.images), mark),
            schema=schema,
            read=read,
            max_tokens=self.max_tokens,
            wanted="choice" if schema else "answer",
            closing=prompt(__package__, "closing"),
        )
        juror = self.seats[seat]
        turn, trace = await consult(role, request, kits, juror, self.docket)
        if self.mode == "ensemble":
            result = turn.message if isinstance(turn, Failure) else turn.text
            trace.append(
                TraceStep(
                    criterion=role,
                    judge=juror.name,
                    tool="ensemble",
                    arguments={"seat": seat + 1},
                    result=result,
                )
            )
        self._traces[_ROLES.index(role), seat] = trace
        if isinstance(turn, Failure):
            raise turn.outage()
        return turn


def _solutions(drafts: Sequence[Turn]) -> dict[str, str]:
    return {
        f"solution_{number}": without_thinking(draft.text)[0] or "(empty)"
        for number, draft in enumerate(drafts, 1)
    }
