import asyncio
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from sgieval.integrations import openrlhf, swift, trl, verl
from tests.integrations.hosts import TEMPLATE, rollout
from tests.machine import require
from tests.samples import PNG, ROOT, judged, parity, ruled
from tests.scripted_judge import Held


def test_trl_takes_a_benchmarks_own_columns_and_never_its_logged_answer(grade):
    right = parity("wet")[0]
    columns = {name: [cell] * 2 for name, cell in right.items()}
    completions = [right["answer"], "I do not know."]
    assert trl.reward()(prompts=["Plan it."] * 2, completions=completions, **columns) == [1, 0]
    assert trl.reward(official="final_score")(completions=completions, **columns) == [1, 0]
    with pytest.raises(ValueError, match=r"has no 'final'\. It has: action_sequence_similarity"):
        trl.reward(official="final")(completions=completions, **columns)


def test_trl_finds_the_reference_under_its_usual_names_or_a_given_one():
    assert trl.reward()(completions=["7", "7"], solution=["7", "8"]) == [1, 0]
    assert trl.reward(reference="key")(completions=["7"], answer=["8"], key=[7]) == [1]
    assert trl.reward(reference="key")(completions=["7"], answer=["7"], key=[None]) == [None]
    with pytest.raises(ValueError, match=r"no column 'kye'\. There are: key"):
        trl.reward(reference="kye")(completions=["7"], key=[7])


STUB = 'def double(x):\n    """Twice x."""\n'
HUMANEVAL = {"entry_point": "double", "test": "def check(f):\n    assert f(3) == 6"}


@pytest.mark.parametrize(
    ("columns", "prompt", "right", "wrong"),
    [
        ({"solution": "We have $2^8=4^x$, so $x=\\boxed{4}$."}, "Solve.", "So $\\boxed{4}$", "\\boxed{8}"),
        ({"answer": "She sold 48/2 = <<48/2=24>>24.\n#### 72"}, "How many?", "The answer is 72.", "#### 24"),
        ({"choices": ["3", "1", "4", "2"], "answer": 2}, "Which?", "C", "\\boxed{D}"),
        ({"choices": ["3", "1", "4", "2"], "answer": 2, "rubric": "answer"}, "Which?", "4", ""),
        ({"answer": "7", "metadata": "from the web", "steps": 3, "options": []}, "?", "7", "8"),
        ({"answer": '{"a": 1}'}, "?", '{"a": 1}', ""),
        ({"answer": "8"}, "What is 3 + 5?<think>\n", "Hm.</think>8", "The answer is 8."),
        (HUMANEVAL, [{"role": "user", "content": STUB}], "    return 2 * x", "    return x"),
        (HUMANEVAL, f"Complete this, please:\n{STUB}", f"{STUB}    return 2 * x", f"{STUB}    return x"),
    ],
)
def test_datasets_are_read_as_they_are_published(columns, prompt, right, wrong):
    require("local")
    columns = {name: [cell] * 2 for name, cell in columns.items()}
    assert trl.reward()(prompts=[prompt] * 2, completions=[right, wrong], **columns) == [1, 0]


def test_a_decoded_image_reaches_the_judge(judge):
    class Decoded:
        def save(self, file, format):
            file.write(PNG)

    assert trl.reward()(completions=["B"], options=[["4", "2"]], answer=[1], images=[[Decoded()]]) == [1]
    assert "data:image/png" in json.dumps(judge.requests)


def test_trl_is_told_the_share_that_is_unscored_and_can_pickle_the_reward():
    logged, reward = {}, pickle.loads(pickle.dumps(trl.reward("answer")))
    assert reward(
        completions=["7", "The powerhouse"], answer=["7", "mitochondrion"], log_metric=logged.__setitem__
    ) == [1, None]
    assert logged == {"rewards/sgieval_answer/unscored": 0.5}


def test_the_ttrl_examples_tasks_reward_an_idea_and_its_format():
    require("minilm")
    task = json.loads((ROOT / "examples/ttrl/tasks.jsonl").read_text().splitlines()[0])
    idea = "Observe each star in three colours, since starspots change its colour and a transit hardly does."
    completions = [f"<think>Spots are cool.</think><answer>{idea}</answer>", "Knead the dough and bake it."]
    columns = {name: [cell] * 2 for name, cell in task.items()}
    on_topic, off_topic = trl.reward("novelty")(completions=completions, **columns)
    assert on_topic > 0.3 > off_topic
    assert trl.reward("novelty", official="format_reward")(completions=completions, **columns) == [1, 0]


def test_the_tokenizers_that_comes_with_a_trainer_gives_the_same_scores():
    require("minilm")
    older = Path(sys.prefix, "beside-trainers")
    if not older.exists() and not os.environ.get("CI"):
        pytest.skip("needs the tokenizers that `make test` installs")
    code = (
        "import tokenizers, sgieval; print(tokenizers.__version__[0])\n"
        "idea = 'Naïve stacking of 光 curves finds transits. ' * 90\n"
        "row = dict(rubric='novelty', response=idea, reference=['Box search.'])\n"
        "print(sgieval.Grader().grade(row).official['innovation'])"
    )
    (new, score), (old, same) = (
        subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ | path).split()
        for path in ({}, {"PYTHONPATH": str(older)})
    )
    assert (new, old, float(same)) == ("1", "0", float(score))


def test_swift_passes_on_that_a_completion_was_cut_off():
    reward = swift.reward_class("answer")(args=None)
    assert reward(["So it is 7"] * 2, solution=["7"] * 2, finish_reason=["stop", "length"]) == [1, 0]
    assert type(reward).__name__ == "sgieval_answer"


def test_verl_always_gets_the_same_keys():
    call = {
        "data_source": "s",
        "on_unscored": "0.5",
        "reward_router_address": "r",
        "reward_model_tokenizer": None,
    }
    assert verl.compute_score(solution_str="0", ground_truth=0, **call) == {"score": 1, "unscored": 0}
    assert verl.compute_score(solution_str="7", ground_truth=None, **call) == {"score": 0.5, "unscored": 1}


LONG = (
    "Background. " * 40 + "The options run from 3 up to 9, and some say the final answer: 7. What is 3 + 5?"
)
LLAMA = (
    "<|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>\n\n"
)


@pytest.mark.parametrize(
    ("prompt", "decoded", "ending"),
    [
        (LONG, LONG + " ", "</s>"),
        (LLAMA.format(LONG), "<|begin_of_text|>" + LLAMA.format(LONG), "<|eot_id|><|pad|><|pad|>"),
        (f"[INST] {LONG}[/INST]", f"<s>[INST]{LONG.replace(' ', '  ')} [/INST] ", " </s>"),
        (LLAMA.format(LONG), LLAMA.format(LONG)[300:], "<|eot_id|>"),
        (f"<｜User｜>{LONG}<｜Assistant｜>", f"<｜User｜>{LONG}<｜Assistant｜>", "<｜end▁of▁sentence｜>"),
        (
            f"<start_of_turn>user\n{LONG}<end_of_turn>",
            f"<bos><start_of_turn>user\n{LONG}<end_of_turn>",
            "<end_of_turn>\n<eos>",
        ),
    ],
)
def test_openrlhfs_prompt_and_tokens_are_cut_from_the_response(prompt, decoded, ending):
    queries = [decoded + response + ending for response in ("8", "", "<|begin_of_box|>8<|end_of_box|>")]
    assert openrlhf.reward()(queries, [prompt] * 3, ["8", "7", "8"])["rewards"] == [1, 0, 1]


def test_a_cut_few_shot_prompt_is_not_taken_for_the_response():
    turn = TEMPLATE.format("{} Please reason step by step, and box your final answer.")
    prompt = (
        turn.format("2 + 2?") + "\\boxed{4}" + turn.format("3 + 4?") + "\\boxed{7}" + turn.format("5 + 2?")
    )
    queries = [prompt[12:] + "<|im_end|>", prompt[12:] + "7<|im_end|>"]
    assert openrlhf.reward()(queries, [prompt] * 2, ["7", '{"question": "?", "answer": 7}'])["rewards"] == [
        0,
        1,
    ]


def test_a_prompt_that_the_tokenizer_changed_is_found_or_else_unscored():
    prompt = "Is 1.5 \u212b long? <|vision_start|><|image_pad|><|vision_end|><|im_end|>"
    query = prompt.replace("\u212b", "\u00c5").replace("<|image_pad|>", "<|image_pad|>" * 9) + "No"
    assert openrlhf.reward(on_unscored=-1)([query, "No"], [prompt] * 2, ["no"] * 2)["rewards"] == [1, -1]


def test_a_think_block_that_the_prompt_opened_is_no_answer():
    prompt = "<｜User｜>What is 3 + 5?<｜Assistant｜><think>\n"
    queries = [prompt + "The answer is 8.", prompt + "Maybe 7.</think>8"]
    assert openrlhf.reward()(queries, [prompt] * 2, ["8", "8"])["rewards"] == [0, 1]


def test_the_route_refuses_what_it_cannot_grade_and_says_why(serve):
    server, good = serve(), rollout(ruled(question="?"))
    for query, body, words in [
        ("", good | {"prompts": ["Another prompt"]}, "does not hold its prompt"),
        ("", good | {"labels": [1, 2]}, "lists of one length"),
        ("", good | {"labels": None}, "reference is missing"),
        ("", good | {"labels": ["{'test_list': [b'x', 1j], 'code': 3}"]}, "reference.tests"),
        ("", {"queries": good["query"]}, "query: is missing"),
        ("", {"query": [""] * 4097, "prompts": []}, "at most 4096"),
        ("?rubric=anser&on_unscored=0", good, "there is no 'anser'"),
        ("?rubric=/etc/rubric.yaml", good, "names a file"),
        ("?fallback=0", good, "?fallback is not an option"),
        ("?on_unscored=skip", good, "on_unscored should be"),
    ]:
        reply = server.post(f"/openrlhf{query}", json=body)
        assert (reply.status_code, words in reply.json()["detail"][0]["msg"]) == (422, True), reply.text


def test_the_route_answers_before_openrlhf_gives_up(judge, serve):
    judge.script = held = Held()
    reply = serve().post("/openrlhf?wait=0.2&on_unscored=-1", json=rollout(judged()))
    held.release()
    assert reply.json() == {"rewards": -1, "scores": -1, "extra_logs": {"unscored": 1}}


def test_openrlhfs_client_can_give_the_key_in_the_url_of_that_route_alone(serve, monkeypatch):
    require("hosts")
    import aiohttp

    monkeypatch.setenv("SGIEVAL_API_KEYS", "the-key")
    server = serve()

    async def post(login, path):
        url = server.url.replace("//", f"//{login}") + path
        async with (
            aiohttp.ClientSession() as session,
            session.post(url, json=rollout(ruled(question="?"))) as reply,
        ):
            return reply.status

    calls = [
        ("x:the-key@", "/openrlhf"),
        ("x:wrong@", "/openrlhf"),
        ("", "/openrlhf"),
        ("x:the-key@", "/grade"),
    ]
    assert [asyncio.run(post(*call)) for call in calls] == [200, 401, 401, 401]
    assert "the-key" not in server.log
