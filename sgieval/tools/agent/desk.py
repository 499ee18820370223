"""`Desk`: the tools that one model may call while it works on one question."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from pydantic import Field, ValidationError

from sgieval.text import encodable
from sgieval.tools.agent.files import Files
from sgieval.tools.agent.literature import Literature
from sgieval.tools.agent.python import python_tool
from sgieval.tools.agent.tool import Arguments, BadCall, Kit, Result, Tool
from sgieval.tools.toolbox import Workbench

PART_CHARS = 8000
"""About 2,000 tokens: a dense page of a paper."""


class ReadMore(Arguments):
    """Read a further part of a long result."""

    result: int = Field(ge=1, description="The number that the result's last line gives.")
    part: int = Field(ge=1)


class Desk:
    def __init__(
        self,
        bench: Workbench,
        kits: Collection[Kit],
        *,
        files: Mapping[str, bytes],
        material: Sequence[str],
        case: str,
        seconds_left: Callable[[], float],
    ) -> None:
        """`case` names the question in the cache, for results that only its own replay may reuse."""
        tools, literature = [], Literature(bench, material, case)
        lacks = {
            "files": not files and "read files, because nothing is attached",
            "search": not bench.tools.providers and "search, because SGIEVAL_SEARCH is not set",
            "url": not bench.tools.is_online and "read URLs, because SGIEVAL_SEARCH names no web provider",
        }
        for kit in kits:
            if lack := lacks.get(kit):
                bench.flags.add("tool_missing")
                bench.notes.add(f"The judge could not {lack}")
        kits = [kit for kit in kits if not lacks.get(kit)]
        if "python" in kits:
            tools.append(python_tool(bench, files, case, seconds_left))
        if "files" in kits:
            tools += Files(bench, files).tools()
        if "search" in kits:
            tools.append(literature.search_tool())
        if "url" in kits:
            tools.append(literature.url_tool())
        if tools:
            tools.append(Tool("read_more", ReadMore, self._read_more))
        self._tools = {tool.name: tool for tool in tools}
        self._long: list[tuple[str | None, list[str]]] = []
        self.definitions = [tool.definition for tool in tools]

    async def call(self, name: str, arguments: Mapping[str, object] | str) -> Result:
        """A mistake of the model's is a result. A failure of ours raises an Outage."""
        try:
            if name not in self._tools:
                raise BadCall(f"There is no such tool. There are: {', '.join(self._tools)}")
            if isinstance(arguments, str):
                raise BadCall("The arguments are not a whole JSON object")
            tool = self._tools[name]
            try:
                checked = tool.arguments.model_validate({k: v for k, v in arguments.items() if v is not None})
            except ValidationError as error:
                problems = "; ".join(f"{each['loc'][0]!s:.40}: {each['msg']}" for each in error.errors()[:5])
                raise BadCall(f"{problems}. It takes: {', '.join(tool.arguments.model_fields)}") from None
            result = await tool.run(checked)
        except BadCall as error:
            return Result(f"Error: {error}.")
        result = replace(result, text=encodable(result.text))
        if name == "read_more" or len(result.text) <= PART_CHARS:
            return result
        self._long.append((result.source, _parts(result.text)))
        return replace(self._part(len(self._long), 1), picture=result.picture)

    async def _read_more(self, arguments: ReadMore) -> Result:
        if arguments.result > len(self._long):
            raise BadCall(f"result: there are {len(self._long)} long results so far")
        if arguments.part > (count := len(self._long[arguments.result - 1][1])):
            raise BadCall(f"part: that result has {count} parts")
        return self._part(arguments.result, arguments.part)

    def _part(self, number: int, part: int) -> Result:
        source, parts = self._long[number - 1]
        further = f" For the next, call read_more with result={number} and part={part + 1}."
        return Result(
            f"{parts[part - 1]}\n[Part {part} of {len(parts)}.{further * (part < len(parts))}]", source
        )


def _parts(text: str) -> list[str]:
    """Cut at the end of a line, or else of a word, so that no row or number is split."""
    parts, start = [], 0
    while len(text) - start > PART_CHARS:
        earliest, latest = start + PART_CHARS // 2, start + PART_CHARS
        end = text.rfind("\n", earliest, latest) + 1 or text.rfind(" ", earliest, latest) + 1 or latest
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]
