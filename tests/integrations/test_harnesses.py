import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sgieval.integrations import langsmith, promptfoo
from tests.integrations.hosts import inspect_log, lm_eval_results, through_lm_eval
from tests.machine import require
from tests.samples import ROOT, judged
from tests.scripted_judge import approve


def test_inspect_scores_a_log_through_the_entry_point():
    require("hosts")
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log
    from inspect_ai.model import ModelOutput

    cut_off = ModelOutput.from_content("canned", "First, 3 + 4 makes 7", stop_reason="max_tokens")
    replies = {"4.2 kJ/mol": "4200 J/mol", "10.0": "10.4", "7": cut_off, "mitochondrion": "The powerhouse"}
    samples = [Sample(input="What is it?", target=target) for target in [*replies, ["NaOH", "lye"]]]
    log = inspect_log(samples, [*replies.values(), "lye"], None)
    options = (
        "--scorer sgieval/grade -S rubric=answer -S params={'tolerance':0.05} --overwrite --display none"
    )
    command = [Path(sys.executable).with_name("inspect"), "score", log.location, *options.split(" ")]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    scored = read_eval_log(log.location)
    (result,) = scored.results.scores
    assert (result.metrics["mean"].value, result.scored_samples, result.unscored_samples) == (0.75, 4, 1)
    first, _, third, *_ = (sample.scores[result.name] for sample in scored.samples)
    assert (first.answer, first.explanation) == ("4200 J/mol", "4200 J/mol equals 4.2 kJ/mol")
    assert third.metadata["grade"]["flags"] == ["no_answer", "truncated"]


def test_lm_eval_runs_the_example_task():
    Path("examples").symlink_to(ROOT / "examples")
    replies = [
        "Final answer: 4200 J/mol",
        "Final answer: 0.002 s",
        "Final answer: 4",
        "About as sour as vinegar",
    ]
    results = lm_eval_results("science_answers", "examples/lm_eval", replies)
    figures = results["results"]["science_answers"]
    assert (figures["score,none"], figures["unscored,none"]) == (2 / 3, 1 / 4)
    logged = json.loads(json.dumps(results["samples"]["science_answers"][0]["score"]))
    assert logged == {
        "score": 1,
        "unscored": False,
        "status": "graded",
        "why": "4200 J/mol equals 4.2 kJ/mol",
    }


def test_lm_evals_documents_are_graded_at_once(judge):
    together = threading.Barrier(4, timeout=60)
    judge.script = lambda request: (together.wait(), approve(request))[1]
    assert through_lm_eval([judged(number) for number in range(4)]) == [1] * 4
    assert not together.broken


def test_promptfoo_gets_a_verdict_with_its_reason():
    context = {"prompt": "How long?", "vars": {"answer": "2.0 ms"}}
    assert promptfoo.get_assert("0.002 s", context) == {
        "pass": True,
        "score": 1,
        "reason": "0.002 s equals 2.0 ms",
        "named_scores": {"unscored": 0},
    }
    assert promptfoo.get_assert({"answer": "3 ms"}, context)["pass"] is False
    fallback = promptfoo.get_assert("Quick as a wink", context | {"config": {"on_unscored": 0}})
    assert (fallback["pass"], fallback["named_scores"]) == (False, {"unscored": 1})
    assert fallback["reason"].startswith("Unscored")


@pytest.mark.parametrize(("config", "passes"), [({}, True), ({"pass_mark": 0.8}, False)])
def test_promptfoo_passes_a_rating_from_its_pass_mark(judge, config, passes):
    judge.replies('{"reason": "Fair.", "score": 7}')
    Path("clear.yaml").write_text("criteria:\n- {name: clear, instruction: It is clear., scale: 0-10}")
    result = promptfoo.get_assert("Heat it.", {"config": {"rubric": "clear.yaml", **config}})
    assert (result["score"], result["pass"]) == (0.7, passes)


def test_a_misspelt_option_is_named():
    with pytest.raises(ValueError, match="no option 'on_unscore'"):
        promptfoo.get_assert("7", {"config": {"on_unscore": 0}})


def test_langsmith_finds_the_reply_or_asks_for_its_key():
    from langchain_core.messages import AIMessage, HumanMessage

    inputs, expected = {"text": "How long?"}, {"expected": "2.0 ms"}
    agent = {"messages": [HumanMessage("How long?"), AIMessage("3 ms"), AIMessage("0.002 s")], "steps": 2}
    assert langsmith.evaluator()(inputs, agent, expected)["score"] == 1
    assert langsmith.evaluator()(inputs, {}, expected)["metadata"]["flags"] == ["no_answer"]
    with pytest.raises(ValueError, match=r"response=KEY\. There are: draft, final"):
        langsmith.evaluator()(inputs, {"draft": "3 ms", "final": "2 ms"}, expected)
    assert (
        langsmith.evaluator(response="final")(inputs, {"draft": "3 ms", "final": "2 ms"}, expected)["score"]
        == 1
    )
