"""Each host's way of calling a scorer, from Submissions' fields to scores. None stands for unscored.

Inspect, lm-eval and LangSmith are the real packages. The others are called as their sources call them.
"""

import json
import math
import uuid
from datetime import UTC, datetime
from pathlib import Path

from sgieval.integrations import langsmith, lm_eval, openrlhf, promptfoo, swift, trl, verl
from tests.machine import require

TEMPLATE = (
    "<|im_start|>system\nBe exact to 3 m.<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
)


def columns(row):
    """What a dataset holds beside the prompt."""
    return {name: row.get(name) for name in ("rubric", "reference", "params")}


def chat(row):
    return [{"role": "system", "content": "Be exact to 3 m."}, {"role": "user", "content": row["question"]}]


def as_lists(rows):
    return {name: [columns(row)[name] for row in rows] for name in columns({})}


def through_trl(rows, **options):
    return trl.reward(**options)(
        prompts=[chat(row) for row in rows],
        completions=[[{"role": "assistant", "content": row["response"]}] for row in rows],
        completion_ids=[[1]] * len(rows),
        trainer_state=object(),
        log_extra=lambda *_: None,
        log_metric=lambda *_: None,
        **as_lists(rows),
    )


def through_swift(rows, **options):
    return swift.reward_class(**options)(args=None)(
        [row["response"] for row in rows],
        messages=[[*chat(row), {"role": "assistant", "content": row["response"]}] for row in rows],
        trainer_state=None,
        finish_reason=["stop"] * len(rows),
        **as_lists(rows),
    )


def extra_info(row):
    return {
        "question": row["question"],
        "answer": "A worked solution.",
        **columns(row),
        "reference": "Smith 2020",
    }


def through_verl(rows, **options):
    return [
        verl.compute_score(
            data_source="science",
            solution_str=row["response"],
            ground_truth=row["reference"],
            extra_info=extra_info(row),
            **options,
        )["score"]
        for row in rows
    ]


def through_verl_batch(rows, **options):
    results = verl.compute_score_batch(
        data_sources=["science"] * len(rows),
        solution_strs=[row["response"] for row in rows],
        ground_truths=[row["reference"] for row in rows],
        extra_infos=[extra_info(row) for row in rows],
        **options,
    )
    return [result["score"] for result in results]


def rollout(row):
    prompt = TEMPLATE.format(row["question"])
    label = json.dumps(columns(row))
    return {"query": [f"{prompt}{row['response']}<|im_end|>\n"], "prompts": [prompt], "labels": [label]}


def through_openrlhf(rows, **options):
    return [openrlhf.reward(**options)(*rollout(row).values())["rewards"] for row in rows]


def through_promptfoo(rows, **options):
    contexts = [{"prompt": json.dumps(chat(row)), "vars": columns(row), "config": options} for row in rows]
    return [
        promptfoo.get_assert(row["response"], context)["score"]
        for row, context in zip(rows, contexts, strict=True)
    ]


def through_langsmith(rows, **options):
    from langsmith.evaluation import run_evaluator
    from langsmith.schemas import Example, Run

    evaluator, scores = run_evaluator(langsmith.evaluator(**options)), []
    for row in rows:
        inputs = {"question": row["question"]}
        run = Run(
            id=uuid.uuid4(),
            trace_id=uuid.uuid4(),
            name="target",
            run_type="chain",
            start_time=datetime.now(UTC),
            inputs=inputs,
            outputs={"output": row["response"]},
        )
        example = Example(id=uuid.uuid4(), inputs=inputs, outputs=columns(row))
        scores.append(evaluator.evaluate_run(run, example).score)
    return scores


def inspect_log(samples, replies, scorer):
    require("hosts")
    from inspect_ai import Task, eval
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import solver

    @solver
    def canned():
        async def solve(state, generate):
            reply = replies[state.sample_id - 1]
            state.output = ModelOutput.from_content("canned", reply) if isinstance(reply, str) else reply
            return state

        return solve

    (log,) = eval(
        Task(dataset=samples, solver=canned(), scorer=scorer), model="mockllm/model", display="none"
    )
    if log.error:
        raise RuntimeError(log.error.message)
    return log


def through_inspect(rows, **options):
    require("hosts")
    from inspect_ai.dataset import Sample

    from sgieval.integrations.inspect_ai import grade

    samples = [Sample(input=row["question"], metadata=columns(row)) for row in rows]
    log = inspect_log(samples, [row["response"] for row in rows], grade(**options))
    values = [next(iter(sample.scores.values())).value for sample in log.samples]
    return [None if math.isnan(value) else value for value in values]


def lm_eval_results(task, folder, replies):
    require("hosts")
    from lm_eval import simple_evaluate
    from lm_eval.api.model import LM
    from lm_eval.tasks import TaskManager

    class Canned(LM):
        loglikelihood = loglikelihood_rolling = None

        def generate_until(self, requests):
            return [replies[request.doc_id] for request in requests]

    manager = TaskManager(include_path=str(folder), include_defaults=False)
    return simple_evaluate(Canned(), tasks=[task], task_manager=manager, log_samples=True)


def through_lm_eval(rows, **options):
    # A table has one type a column, so these are saved as text.
    docs = [
        {
            "question": row["question"],
            "rubric": row["rubric"],
            "reference": row["reference"],
            "params": row.get("params"),
        }
        for row in rows
    ]
    cells = [
        {name: json.dumps(cell) if isinstance(cell, dict | list) else cell for name, cell in doc.items()}
        for doc in docs
    ]
    file = Path(f"{uuid.uuid4().hex}.jsonl")
    file.write_text("".join(json.dumps(doc) + "\n" for doc in cells))
    task = {
        "task": "rows",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(file)}, "cache_dir": "datasets"},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "question",
        "doc_to_target": "reference",
        "process_results": lm_eval.process_results_with(**options),
        "metric_list": [
            {"metric": "score", "aggregation": lm_eval.mean_score, "higher_is_better": True},
            {"metric": "unscored", "aggregation": lm_eval.unscored_share, "higher_is_better": False},
        ],
    }
    results = lm_eval_results(task, ".", [row["response"] for row in rows])
    return [sample["score"]["score"] for sample in results["samples"]["rows"]]


CAN_SKIP = [through_trl, through_langsmith, through_inspect, through_lm_eval]
NEED_A_NUMBER = [through_verl, through_verl_batch, through_openrlhf, through_promptfoo]
HOSTS = CAN_SKIP + NEED_A_NUMBER + [through_swift]
