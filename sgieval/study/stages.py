"""The four stages as a checkpointed graph.

START -> select -> customize -> predict -> grade -> report -> END

A checkpoint says where a run stopped and what the judge's planning has cost. What a stage made is in the
study's folder, so that a person can change it between two runs.
"""

from collections.abc import Callable
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

from sgieval.schemas import Usage
from sgieval.study.study import Study

_THREAD: RunnableConfig = {"configurable": {"thread_id": "study"}}


class _State(TypedDict, total=False):
    planning: dict[str, Any]


def run_stages(study: Study, *, only_plan: bool) -> None:
    """Go on from the checkpoint, or from the start if what came before it may have been edited."""
    stages = [study.select, study.customize, study.predict, study.grade, study.report]
    builder = StateGraph(_State)
    builder.add_sequence([(stage.__name__, _node(stage, study)) for stage in stages])
    builder.add_edge(START, "select")
    builder.add_edge("report", END)
    with SqliteSaver.from_conn_string(str(study.folder.state / "checkpoints.sqlite3")) as checkpoints:
        graph = builder.compile(checkpointer=checkpoints)
        last = graph.get_state(_THREAD)
        study.staff.planning.usage = Usage(**last.values.get("planning", {}))
        goes_on = last.next == ("predict",) and study.is_planned and not only_plan
        stop = ["predict"] if only_plan else []
        graph.invoke(None if goes_on else _State(), _THREAD, interrupt_before=stop, durability="sync")


def _node(stage: Callable[[], None], study: Study) -> Any:
    def run(state: _State) -> _State:
        stage()
        return {"planning": study.staff.planning.usage.model_dump()}

    return run
