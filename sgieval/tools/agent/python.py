"""`run_python`: the sandbox, with the attachments in its folder."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import Field

from sgieval.tools.agent.tool import Arguments, Result, Tool
from sgieval.tools.sandbox.jobs import Execution, Job, Script
from sgieval.tools.toolbox import Workbench

MAX_SECONDS = 60

_SCRIPT = "_sgieval_check.py"
_MAX_OUTPUT_CHARS = 200_000
_MAX_ERROR_CHARS = 2000


class RunPython(Arguments):
    """Run a Python script and get what it prints. The attachments are in its working folder. NumPy and SciPy
    are usually installed. It has no network and a minute to run, and nothing is kept between calls."""

    code: str = Field(min_length=1, description="A whole script. Print what you want to see.")


def python_tool(
    bench: Workbench, files: Mapping[str, bytes], case: str, seconds_left: Callable[[], float]
) -> Tool:
    async def run(arguments: RunPython) -> Result:
        async def make() -> Any:
            script = Script(_SCRIPT, max(0.1, min(MAX_SECONDS, seconds_left())))
            job = Job(files={**files, _SCRIPT: arguments.code.encode()}, steps=[script])
            async with bench.session() as session:
                (execution,) = await session.run(job)
            return {"output": _output(execution), "sandbox": session.backend}

        # It is cached because output may vary between runs, and a replay has to see the same.
        contents = [(name, hashlib.sha256(data).hexdigest()) for name, data in files.items()]
        settings = bench.tools.settings
        machine = [
            value for name, value in settings if name.startswith("sandbox") and name != "sandbox_slots"
        ]
        ran = await bench.tools.memo.recall(("python", arguments.code, contents, machine, case), make, dict)
        bench.sandbox = ran["sandbox"]
        return Result(ran["output"], "python") if ran["output"] else Result("The script printed nothing.")

    return Tool("run_python", RunPython, run)


def _output(execution: Execution) -> str:
    printed = execution.stdout.rstrip()
    if (left_out := len(printed) - _MAX_OUTPUT_CHARS) > 0:
        printed = f"{printed[:_MAX_OUTPUT_CHARS]}\n[{left_out:,} more characters are left out]"
    failure = "" if execution.succeeded else f"The script {execution.ending}."
    # The failure comes first, where paging cannot hide it.
    complaint = execution.stderr.strip()[-_MAX_ERROR_CHARS:]
    return "\n".join(filter(None, [failure, complaint, printed] if failure else [printed, complaint]))
