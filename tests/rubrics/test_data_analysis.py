import json
from pathlib import Path

import pytest

from tests.samples import jsonl

TITLE = "Thermal drift of quartz resonators under cyclic load"


def row(gold, response, question="What is it? Report 3 significant figures.", **fields):
    reference = {"answer": gold, "has_answer": gold is not None}
    return {
        "rubric": "data_analysis",
        "question": question,
        "reference": reference,
        "response": response,
        **fields,
    }


@pytest.mark.parametrize(
    ("gold", "answer", "score"),
    [
        (42, 42, 1),
        (42, "42", 1),
        (42, 42.0, 1),
        (1200, "1,200 files", 1),
        (1200, 1201, 0),
        (42, 42.4, 0),
        (1, True, 0),
        (0, 0, 1),
        (42, [42, 43], 0),
        (42, "42 or 43", 0),
        (6.82, 6.84, 1),
        (6.82, 6.86, 0),
        (6.82, -6.82, 0),
        (0.000123, "1.2e-4", 1),
        (123000.0, "1.23 × 10^5", 1),
        (2.45, 2.449, 1),
        (2.45, 2.4, 1),
        (9.99, 10, 1),
        (0.0, 0, 1),
        (0.0, 0.001, 0),
        (6.82, "about 6.8 (n = 12)", 1),
        (6.82, "high", 0),
        (6.82, "6.8 before the 3 outliers go", None),
        ("no", "No.", 1),
        ("no", False, 1),
        ("no", "not possible", 0),
        ("no", "unknown", 0),
        ("yes", "Yes, p = 0.003", 1),
        ("yes", "yes or no", 0),
        (True, "true", 1),
        (False, "yes", 0),
        ("red", "Red", 1),
        ("red", "infrared", 0),
        ("red", "red or blue", 0),
        ("red", "not red", 0),
        ("red", ["red", "blue"], 0),
        ("red", "The most common colour is red.", 1),
        ("red", "dark red", None),
        ("csv", ".csv", 1),
        ("type_1", "type_10", 0),
        ("A+", "A-", 0),
        ("impossible", "impossible", 1),
        (TITLE, f"Yes, the title is: {TITLE}", 1),
        (TITLE, "How quartz resonators drift with heat", None),
        (None, "not possible", 1),
        (None, "Not possible: no rows match or exist.", 1),
        (None, "not possible, but I guess 4.2", 0),
        (None, "4.2 or not possible", 0),
        (None, "Not possible: the column exists but has no values", 1),
        (None, "not possible (no rows match, so an estimate cannot be made)", 1),
        (None, "Unable to determine", 1),
        (None, "N/A", 1),
        (None, "not possible (likely 42)", 0),
        ("no", "No, it is not possible to tell", 0),
        (12, "12 (or 13)", 0),
        (6.82, "6.82 (×10^3)", None),
        ("control", "control (tied with treated, 42 rows each)", None),
        ("control", "control, 42 rows", 1),
        ("0.5mM", "0.5 mM", 1),
        (TITLE, f"Yes, {TITLE}", 1),
        ("Effects of heat on yeast", "The effects of heat upon yeast", None),
        (1.45, 1.36, 0),
        (None, "no", 0),
        (None, 0, 0),
        (None, None, 0),
    ],
)
def test_an_answer_is_compared_by_the_type_of_the_gold_value(grade, gold, answer, score):
    assert grade(row(gold, json.dumps({"answer": answer}))).score == score


@pytest.mark.parametrize(
    ("gold", "response", "score"),
    [
        (7, 'If there were none I would say {"answer": "not possible"}.\n```json\n{"answer": 7}\n```', 1),
        (7, "<think>{'answer': 7}</think>{'answer': 8}", 0),
        (7, "I counted the rows. The answer is 7.", 1),
        (None, "It is not possible to tell from these files.", 1),
        (None, "I don't know.", 0),
        (None, "There is no pH column, so the mean cannot be determined.", 1),
        (None, "\\boxed{\\text{not possible}}", 1),
        (None, "It is not possible to read file 3. The mean of the others is 4.2.", 0),
        (12, "It is not possible to read the hidden file. Final answer: 12", 1),
        (12, '```\nprint({"answer": int(n)})\n```\nThe answer is 12.', 1),
        (12, '{"answer": 12, "why": "With the header row the answer is 13."}', 1),
        (12, "The answer is 12!", 1),
        (None, "[Error] not possible", 0),
    ],
)
def test_the_last_answer_that_is_said_aloud_counts(grade, gold, response, score):
    assert grade(row(gold, response)).score == score


def test_a_bare_value_is_a_reference_too(grade):
    assert grade(row(None, "6.8", reference="6.82")).score == 1
    assert grade(row(None, "not possible", reference="not possible")).metrics == {
        "abstained": 1,
        "answerable": 0,
    }


def test_the_significant_figures_come_from_the_question_or_a_param(grade):
    reply = '{"answer": 6.8}'
    assert grade(row(6.823, reply, "Report 4 significant figures.")).score == 0
    assert grade(row(7.1, reply, "Give two sig figs.")).score == 1
    assert grade(row(7.1, reply, "What is it?")).score == 0
    assert grade(row(7.1, reply, "What is it?", params={"significant_figures": 2})).score == 1
    assert (
        grade(row(7, reply, "To 2 significant figures.", reference={"answer": 7, "_type": "float"})).score
        == 1
    )


@pytest.mark.parametrize("reference", [{"has_answer": True}, {"answer": "many", "_type": "int"}])
def test_an_unusable_gold_value_is_invalid(grade, reference):
    assert grade(row(1, "1", reference=reference)).status == "invalid"


def test_the_summary_gives_the_precision_and_recall_of_abstention(grade_file):
    pairs = [(None, "not possible"), (None, "3"), (None, "4"), (None, ""), (5, "not possible"), (5, "5")]
    text = grade_file(jsonl(row(*pair) for pair in pairs)).stderr
    assert "accuracy 33.3%" in text
    assert "abstention precision 50.0%" in text
    assert "abstention recall 25.0%" in text
    assert "official" not in text
    assert "abstention precision none" in grade_file(jsonl([row(5, "5")])).stderr


def test_the_gyms_own_folders_are_read(cli):
    def gold(answer):
        question = {"question": 'How many rows are in "{path}"?', "variables": {"{path}": "a.csv"}}
        return {"question": question, "answer": {"answer": answer, "has_answer": True, "_type": "int"}}

    tool, said = {"type": "mcp_call", "output": '{"answer": 0}'}, '{"answer": 12}'
    saved = {
        "1.rows": {
            "output": [
                tool,
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]},
            ]
        },
        "1.files": {"role": "assistant", "content": [tool, {"type": "text", "text": said}]},
        "2.rows": {"output": {"answer": 12}, "steps": []},
    }
    Path("qa").mkdir()
    Path("qa/1.json").write_text(json.dumps({"rows": gold(12), "files": gold(12)}))
    Path("qa/2.json").write_text(json.dumps({"rows": gold(13), "size": gold(12)}, indent=2))
    for name, reply in saved.items():
        Path(f"{name}.json").write_text(
            json.dumps({"status": "success", "response": reply, "model": "m"}, indent=2)
        )
    Path("2.size.json").write_text(json.dumps({"status": "error", "error": "timed out", "model": "m"}))
    run = cli("grade", *(f"{name}.json" for name in [*saved, "2.size"]), "--references", "qa")
    assert [(each["id"], each["score"], each["extracted"]) for each in run.grades] == [
        ("1.rows", 1, "12"),
        ("1.files", 1, "12"),
        ("2.rows", 0, "12"),
        ("2.size", 0, None),
    ]
    Path("short.jsonl").write_text(jsonl([{"id": "size", "answer": 12}, {"id": "rows", "answer": 12}]))
    plain, ambiguous = cli("grade", "short.jsonl", "--references", "qa").grades
    assert plain["score"] == 1
    assert "could be '1.rows' or '2.rows'" in ambiguous["error"]["message"]
