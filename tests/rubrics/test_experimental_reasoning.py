import base64

import pytest

from tests.samples import PNG, parity, reasoned
from tests.scripted_judge import verdict

IMAGE = {"name": "figure", "data": base64.b64encode(PNG).decode()}


@pytest.mark.parametrize("row", parity("choice"), ids=lambda row: row["idx"])
def test_parity_rows_get_the_official_score_and_the_true_one(grade, row):
    result = grade(row)
    assert result.official == {**row["expected"], "RV": None}
    assert (result.status, result.score) == ("graded", row["truth"])


@pytest.mark.parametrize(
    ("response", "score"),
    [
        ("B", 1),
        ("b)", 1),
        ("**B**", 1),
        ("Answer: (B) 4", 1),
        ("The correct option is B.", 1),
        ("The answer is B because the radius is a root.", 1),
        ("The answer is B. A is the luminosity ratio.", 1),
        ("A root is needed here. Thus option B is correct.", 1),
        ("A root is needed here, so I choose B", 1),
        ("<think>\\boxed{A}</think><answer>B</answer>", 1),
        ("\\boxed{\\textbf{(B)}}", 1),
        ("\\boxed{4}", 1),
        ("\\boxed{4.0}", 1),
        ("\\boxed{A}. Wait, that is the luminosity. It should be B.", 1),
        ("\\boxed{B}\nOption A forgets the root.", 1),
        ("Answer: A. Wait, no. B.", 1),
        ("\\boxed{A}\n\nHmm, looking again at the gel, the band is lower. I'll change to B.", 1),
        ("Final answer: B, the shift is seen in panels A and C.", 1),
        ("Final answer: B (it rules out A and C)", 1),
        ("Final answer: B or possibly C", 0),
        ("Final answer: B, maybe C", 0),
        ("Final answer: B / C", 0),
        ("Final answer: B or C, I cannot tell", 0),
        ("Final answer: B (but C is also possible)", 0),
        ("Final answer: B, C, A are all plausible", 0),
        ("Option B fits the data best. Therefore, we can eliminate option A.", None),
        ("The band moves down, so the second statement holds. See panel (C).", None),
        ("A. Incorrect\nB. Correct\nC. Incorrect", None),
        ("Final answer: B cell", None),
        ("\\boxed{16}", 0),
        ("\\boxed{64}", 0),
        ("The answer is B or C.", 0),
        ("\\boxed{C} \\boxed{A} \\boxed{B}", 0),
        ("\\boxed{B. 16}", None),
        ("B is not right.", None),
        ("A star like that is much the larger one.", None),
    ],
)
def test_the_option_finally_chosen_decides(grade, response, score):
    assert grade(reasoned(response)).score == score


@pytest.mark.parametrize("response", ["Final answer: Both A and B", "Final answer: C (both A and B)"])
def test_an_option_that_names_others_is_no_hedge(grade, response):
    reference = {"options": ["Heat", "Light", "Both A and B"], "answer": "C"}
    assert grade(reasoned(response, reference=reference)).score == 1


@pytest.mark.parametrize("key", [1, "1", 1.0, "B", "b"])
def test_the_key_is_an_index_or_a_letter(grade, key):
    assert grade(reasoned(reference={"options": "['16', '4']", "answer": key})).score == 1


@pytest.mark.parametrize("key", [2, -1, "Z", "four"])
def test_a_key_that_is_no_option_is_invalid(grade, key):
    result = grade(reasoned(reference={"options": ["16", "4"], "answer": key}))
    assert (result.status, result.error.field) == ("invalid", "reference.answer")


def test_validity_is_judged_with_the_images(judge, grade):
    judge.replies(verdict(score=7))
    result = grade(reasoned(attachments=[IMAGE]))
    assert (result.official, result.flags) == ({"MCA": 1, "RV": 0.7}, [])
    image = judge.requests[0]["messages"][1]["content"][0]
    assert image["image_url"]["url"] == f"data:image/png;base64,{IMAGE['data']}"


def test_anthropic_gets_the_images_and_the_schema_in_its_own_form(judge, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_JUDGES", "anthropic:claude-sonnet-4-5")
    result = grade(reasoned(attachments=[IMAGE]))
    assert (result.metrics["reasoning_validity"], result.usage.input_tokens) == (1, 100)
    assert result.usage.cost_usd > 0
    request = judge.requests[0]
    source = {"type": "base64", "media_type": "image/png", "data": IMAGE["data"]}
    assert request["messages"][0]["content"][0]["source"] == source
    assert "score" in request["output_config"]["format"]["schema"]["properties"]


def test_validity_judged_without_images_is_approximate(judge, grade):
    assert grade(reasoned()).flags == ["official_approximate"]


def test_an_image_that_no_judge_takes_is_invalid(grade):
    result = grade(reasoned(attachments=[{"name": "gel.tiff", "data": "SUkqAA=="}]))
    assert "gel.tiff is not a PNG" in result.error.message


def test_a_choice_made_in_other_words_goes_to_the_judge(judge, grade):
    result = grade(reasoned("It is fourfold, by the root law.", params={"reasoning_validity": False}))
    assert (result.score, result.criteria[0].decided_by, len(judge.requests)) == (1, "judge", 1)


@pytest.mark.parametrize("response", ["Option B is tempting, but Option A is better.", "B is too small."])
def test_an_option_that_is_only_discussed_is_not_chosen(grade, response):
    assert grade(reasoned(response)).score is None
