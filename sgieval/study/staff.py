"""The models that work on a study, with one cache and one limit on cost between them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import json_repair

from sgieval.json_text import as_json
from sgieval.judge import loop
from sgieval.judge.conversation import Request
from sgieval.judge.deliberation import consult
from sgieval.judge.docket import Allowance, Docket
from sgieval.judge.pipeline import Pipeline
from sgieval.judge.prompts import Brief, as_material
from sgieval.judge.spending import Account
from sgieval.judge.verdicts import Unreadable
from sgieval.rubrics.embedded_json import objects_in
from sgieval.rubrics.response import without_thinking
from sgieval.rubrics.rubric import Params, prompt
from sgieval.rubrics.tool_params import scope_of
from sgieval.schemas import Failure
from sgieval.settings import load_settings
from sgieval.tools.agent.tool import Kit
from sgieval.tools.toolbox import Workbench

T = TypeVar("T")


class Staff(Pipeline):
    def __init__(self, state: Path, max_cost: float | None) -> None:
        """Replies are kept in `state` whatever the settings say, since resuming depends on them."""
        settings = load_settings(max_cost=max_cost, home=state, cache=True)
        super().__init__(settings.model_copy(update={"redis_url": None}))
        self.planning = Account()
        """Of the judge's work other than grading."""

    @property
    def has_judge(self) -> bool:
        return bool(self.endpoints)

    @property
    def judge_models(self) -> list[str]:
        return [endpoint.model for endpoint in self.endpoints]

    def summary_of(self, task: str) -> str:
        """A rubric that a bank's row brings along has none here."""
        return self.catalog.find(task).summary if task in self.catalog.names() else ""

    def kits(self, *, has_files: bool = False) -> list[Kit]:
        """The tools that are set up."""
        there: dict[Kit, bool] = {
            "python": True,
            "files": has_files,
            "search": bool(self.tools.providers),
            "url": self.tools.is_online,
        }
        return [kit for kit, is_there in there.items() if is_there]

    def docket(self, account: Account, params: Params, files: Mapping[str, bytes]) -> Docket:
        bench = Workbench(self.tools, scope_of(params))
        allowance = Allowance.of(self.settings, params)
        return Docket(
            inquiries=(), files=files, allowance=allowance, panel=False, account=account, bench=bench
        )

    def ask_judge(
        self,
        wanted: str,
        exhibits: Mapping[str, str],
        schema: dict[str, Any],
        read: Callable[[dict[str, Any]], T],
        kits: Sequence[Kit] = (),
    ) -> T:
        """Put the prompt named `wanted` to the first judge. A ValueError from `read` is sent back."""
        material, mark = as_material(exhibits)
        system = "\n\n".join([prompt(__package__, wanted), prompt(__package__, "material").format(mark=mark)])
        request = Request(
            brief=Brief(system, f"{material}\n\nNow give the {wanted}, as JSON.", (), mark),
            schema=schema,
            read=lambda reply, _: read_object(reply, read),
            max_tokens=self.settings.judge_max_tokens,
            wanted=wanted,
            closing=prompt(__package__, "closing"),
        )

        async def ask() -> T:
            judge, docket = (await self.graph()).jurors[0], self.docket(self.planning, Params(), {})
            turn, _ = await consult(wanted, request, kits, judge, docket)
            if isinstance(turn, Failure) and kits:  # It may manage once a schema holds its reply.
                turn, _ = await consult(wanted, request, (), judge, docket)
            if isinstance(turn, Failure):
                raise turn.outage()
            value: T = turn.value
            return value

        return loop.run(ask())


def read_object(reply: str, read: Callable[[dict[str, Any]], T]) -> T:
    text, _ = without_thinking(reply)
    start, end = max(objects_in(text), key=lambda span: span[1] - span[0], default=(0, 0))
    try:
        if not isinstance(found := json_repair.loads(text[start:end]), dict):
            raise ValueError("it holds no JSON object")
        return read(as_json(found, "it"))
    except (ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from None
