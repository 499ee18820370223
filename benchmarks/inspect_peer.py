"""The baseline: Inspect AI scores the logged responses of a file, and writes its log.

`FILE` is scored with `exact`, and `FILE JUDGE_URL IN_FLIGHT` with `model_graded_fact`.
"""

import sys
import tempfile

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import GenerateConfig, ModelOutput, get_model
from inspect_ai.scorer import exact, model_graded_fact
from inspect_ai.solver import solver


def sample(row):
    return Sample(input=row["question"], target=row["reference"], metadata={"response": row["response"]})


@solver
def logged():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("logged", state.metadata["response"])
        return state

    return solve


def main(file, url=None, in_flight=64):
    scorer, in_flight = exact(), int(in_flight)
    if url:
        config = GenerateConfig(max_connections=in_flight)
        scorer = model_graded_fact(
            model=get_model("openai-api/judge/scripted", base_url=url, api_key="none", config=config)
        )
    task = Task(dataset=json_dataset(file, sample), solver=logged(), scorer=scorer)
    with tempfile.TemporaryDirectory() as folder:
        (log,) = eval(task, model="mockllm/model", display="none", log_dir=folder, max_samples=in_flight)
    assert log.status == "success" and log.results.completed_samples == len(task.dataset), log.error
    assert not url or log.results.scores[0].metrics["accuracy"].value == 1


if __name__ == "__main__":
    main(*sys.argv[1:])
