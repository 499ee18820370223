from hypothesis import given
from hypothesis import strategies as st

from sgieval import Grader
from tests.samples import reasoned

PIECES = [
    *"0 1 25 1,000 3.5 1e9 10^ - + * / ^ ( ) [ ] { } , ; : = . % ° ± ! $ ** _ \" ' # x e pi A B".split(),
    *"m kg °C s^-1 mol or and not million sqrt sin \\frac \\sqrt \\boxed{ \\text{ \\ ² ½ ٣ ① µ".split(),
    *["<answer>", "</answer>", "<think>", "</think>", "Final answer:", "Wait", "= <Mix>(", " ", " ", "\n"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=30)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["answer", "steps", "options", "protocol", "data"]), inner, max_size=3
        )
    ),
    max_leaves=6,
)
RUBRICS = ["answer", "deep_research", "experimental_reasoning", "wet_experiment"]


@given(texts.filter(str.strip), texts)
def test_any_response_gets_a_grade(reference, response):
    for row in (
        {"rubric": "answer", "reference": reference, "response": response},
        {"rubric": "deep_research", "reference": reference, "response": response},
        {"rubric": "wet_experiment", "reference": "a = <Mix>(x=1)", "response": f"a = <Mix>(x={response})"},
        reasoned(response),
    ):
        assert Grader().grade(row).status in ("graded", "partial")


@given(texts.filter(lambda text: text.strip() and "think>" not in text))
def test_a_reference_is_right_against_itself(reference):
    assert Grader().grade({"rubric": "answer", "reference": reference, "response": reference}).score == 1


@given(
    st.sampled_from(RUBRICS),
    st.dictionaries(
        st.sampled_from("id response reference params metadata attachments answer options images".split()),
        values,
    ),
)
def test_any_malformed_row_is_invalid_and_never_an_error(rubric, fields):
    result = Grader().grade({"rubric": rubric, "response": "1", **fields})
    assert result.status != "error"
    assert "NaN" not in result.model_dump_json()
