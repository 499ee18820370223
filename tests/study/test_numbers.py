import pytest

from sgieval import Grade
from sgieval.report.gathering import Gathering
from sgieval.study.numbers import NumberCheck

SCORES = {"gpt-4.1": 0.8126, "A": 0.4, "qwen3:8b": 0.25}


@pytest.fixture(scope="module")
def check():
    gathering = Gathering()
    for model, score in SCORES.items():
        for number in range(14):
            provenance = {"version": "1", "problem": str(number)}
            gathering.add(
                Grade(
                    rubric="rigor2",
                    status="graded",
                    score=score,
                    metadata={"model": model},
                    provenance=provenance,
                )
            )
    return NumberCheck(gathering.report("Title"), 14)


@pytest.mark.parametrize(
    ("text", "unfounded"),
    [
        ("gpt-4.1 scores 81.3 out of 100 on rigor2 (95% interval 81.3 to 81.3), and A 40.", []),
        ("GPT-4.1 has a score of 81%, on 14 questions.", []),
        ("gpt-4.1 beats qwen3:8b (81.26 against 25.0), by 56.3 points.", []),
        ("The scores are 81.3 for gpt-4.1 and 25 for qwen3:8b, of three models.", []),
        ("gpt-4.1 scores 81.4.", ["81.4"]),
        ("gpt-4.1 scores 40.0, and A 81.3.", ["40.0", "81.3"]),
        ("It is 25 for gpt-4.1.", ["25"]),
        ("gpt-4.1 leads A by 56.3 points.", ["56.3"]),
        ("A is right 95% of the time, on 1,400 questions in seven fields.", ["95", "1,400", "seven"]),
        ("gpt-4.1 is twice as good.", ["twice"]),
        ("qwen3:8b scores 56.3.", ["56.3"]),
        ("gpt-4.1 beats qwen3:8b, which scores 81.3.", ["81.3"]),
        ("gpt-4.1 and qwen3:8b score 25.0 and 81.3 respectively.", ["25.0", "81.3"]),
        ("gpt-4.1 and qwen3:8b score 81.3 and 25.0 respectively.", []),
        ("Qwen scores 81.3, and GPT 4.1 scores 81.3.", ["81.3"]),
        ("qwen3:8b is right ninety percent of the time, or 3%, or -25.0.", ["ninety", "3", "-25.0"]),
        ("gpt-4.1 is 3x better, or three times higher.", ["3x", "three times higher"]),
        ("With 81.3, gpt-4.1 leads; at 25.0, qwen3:8b is last on a 100-point scale, at the 95% level.", []),
        ("qwen3:8b uses no scaffold for the double-slit questions.", []),
        ("It is significant (p < .05).", [".05"]),
    ],
)
def test_a_number_must_stand_in_the_tables_for_the_model_that_it_is_said_of(check, text, unfounded):
    assert check.unfounded(text) == unfounded
