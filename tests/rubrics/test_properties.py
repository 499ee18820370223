import json
from itertools import combinations, starmap

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sgieval import Grader
from sgieval.rubrics.wet_experiment.arguments import read_arguments
from tests import fuzzing, ideas

PIECES = [
    *"0 1 25 1,000 3.5 1e9 10^ - + * / ^ ( ) [ ] { } , ; : = . % ° ± ! $ ** _ \" ' # x e pi A B".split(),
    *"m kg °C s^-1 mol or and not million sqrt sin \\frac \\sqrt \\boxed{ \\text{ \\ ² ½ ٣ ① µ".split(),
    *["<answer>", "</answer>", "<think>", "</think>", "Final answer:", "Wait", "= <Mix>(", " ", " ", "\n"],
]
IDEA_PIECES = [
    *'{ } [ ] , : " 1 2 -> 1-2 "Idea": "Steps": "Order": "from": "to": ```json ## Steps Order Idea'.split(),
    *["\n", "\n1. ", "\n2. ", "\n- ", "Load the data", " then "],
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
RUBRICS = "answer deep_research experimental_reasoning wet_experiment hle data_analysis plan_choice".split()


@example("x = 1\\ ", "")
@given(texts, texts)
def test_any_answer_gets_a_grade_and_a_reference_is_right_against_itself(reference, response):
    fuzzing.answer(reference, response)


@given(texts, texts, texts)
def test_any_protocol_gets_a_grade_and_a_reference_is_right_against_itself(one, other, response):
    fuzzing.protocol(f"a = <Mix>(x={one})\nb = <Mix>(y=a, z={other})", f"a = <Mix>(x={response})")


@given(st.lists(st.sampled_from(IDEA_PIECES) | texts, max_size=25).map("".join))
def test_any_idea_is_read_and_its_order_joins_only_its_steps(text):
    fuzzing.idea(text, "Idea: Fit it.\nSteps:\n1. Load\n2. Fit\nOrder: " + text)


@pytest.mark.usefixtures("minilm")
@settings(max_examples=30)
@given(st.lists(st.sampled_from([*IDEA_PIECES, *ideas.STEPS[:2]]) | texts, max_size=25).map("".join))
def test_any_idea_gets_a_score_from_0_to_1(graders, text):
    for rubric in ("idea_generation", "novelty"):
        grade = graders().grade(ideas.row(f"{ideas.TASK['core_idea']}\n{text}") | {"rubric": rubric})
        assert grade.error is None and 0 <= grade.score <= 1


def as_json(steps, edges, labels):
    order = [f"{labels[a]}-{labels[b]}" for a, b in edges]
    plan = {
        "ImplementationSteps": dict(zip(map(str, labels), steps, strict=False)),
        "ImplementationOrder": order,
    }
    return json.dumps({"Idea": ideas.TASK["core_idea"], **plan})


def as_outline(steps, edges, labels):
    lines = [f"{label}. {step}" for label, step in zip(labels, steps, strict=False)]
    order = ", ".join(f"{labels[a]} -> {labels[b]}" for a, b in edges)
    return "\r\n".join(["## Idea", ideas.TASK["core_idea"], "## Steps", *lines, "## Order", order])


@pytest.mark.usefixtures("minilm")
@settings(max_examples=20)
@given(
    st.permutations(ideas.STEPS),
    st.lists(st.sampled_from(list(combinations(range(6), 2))), min_size=1, max_size=7, unique=True),
    st.lists(st.integers(1, 20), min_size=6, max_size=6, unique=True).map(sorted),
)
def test_a_plan_covers_itself_whatever_its_numbers_and_layout(graders, steps, edges, labels):
    plain = json.loads(as_json(steps, edges, range(1, 7)))
    reference = {
        "implementation_steps": plain["ImplementationSteps"],
        "implementation_order": plain["ImplementationOrder"],
    }
    responses = json.dumps(plain), as_json(steps, edges, labels), as_outline(steps, edges, labels)
    grades = [graders().grade(ideas.row(response, reference)) for response in responses]
    assert [grade.metrics["graph_coverage"] for grade in grades] == [1] * 3
    assert [grade.score for grade in grades] == pytest.approx([grades[0].score] * 3)


@given(
    st.lists(
        st.sampled_from([*'a k1 _ = = , " " ) ( 5 µ # // : ; \\ \''.split(), " ", "\n", 'x="a, b"', "y=z"])
    )
)
def test_the_quick_reading_of_arguments_is_the_general_one(pieces):
    text = "".join(pieces) + ")"
    assert read_arguments(text) == read_arguments("\t" + text)  # A tab is not usual, and changes nothing.


@st.composite
def protocols(draw):
    """Steps, each an action with arguments that are a text or the place of an earlier step."""
    steps = []
    for place in range(draw(st.integers(1, 8))):
        value = (
            st.sampled_from(["5 mL", "10 min", "37 °C", "0.1 M NaCl"]) | st.integers(0, place - 1)
            if place
            else st.just("5 mL")
        )
        arguments = st.dictionaries(st.sampled_from(["sample", "buffer", "time"]), value, min_size=1)
        steps.append((draw(st.sampled_from(["Mix", "Spin down", "Heat"])), draw(arguments)))
    return steps


def written(steps, names, *, before="\n    ", between=",\n    ", equals="=", quote='"', bullet=""):
    def argument(key, value):
        return key + equals + (names[value] if isinstance(value, int) else quote + value + quote)

    return "\n".join(
        f"{bullet}{name} = <{action}>({before}{between.join(starmap(argument, arguments.items()))}{before})"
        for name, (action, arguments) in zip(names, steps, strict=False)
    )


NAMES = [f"s{number}" for number in range(8)]
layouts = st.fixed_dictionaries(
    {
        "before": st.sampled_from(["", " ", "\r\n\t"]),
        "between": st.sampled_from([",", ", ", "\n", ",\r\n  "]),
        "equals": st.sampled_from(["=", " = ", ": "]),
        "quote": st.sampled_from(['"', "'"]),
        "bullet": st.sampled_from(["", "- ", "1. "]),
    }
)


@given(protocols(), protocols(), st.permutations([*NAMES, "Pellet", "x_2", "échantillon"]), layouts)
def test_renaming_and_reformatting_a_protocol_change_nothing(reference, other, names, layout):
    def result(response):
        row = {"rubric": "wet_experiment", "reference": written(reference, NAMES), "response": response}
        grade = Grader().grade(row)
        return grade.score, grade.metrics

    assert result(written(reference, names, **layout))[0] == 1
    assert result(written(other, names, **layout)) == result(written(other, NAMES))


DRESSES = [
    "The answer is {}.",
    "Final answer: **{}**",
    "So $\\boxed{{{}}}$",
    "<answer>\r\n{}\r\n</answer>",
    '{{"answer": "{}"}}',
]
quantities = st.builds(
    "{}{}".format,
    st.sampled_from(["5", "5000", "0.005", "-5", "5e3", "1/200"]),
    st.sampled_from(["", " m", " km", " J/mol"]),
)


@given(quantities, quantities, st.sampled_from(DRESSES))
def test_how_an_answer_is_set_apart_changes_nothing(reference, answer, dress):
    rows = [
        {"rubric": "answer", "reference": reference, "response": text}
        for text in (answer, dress.format(answer))
    ]
    bare, dressed = map(Grader().grade, rows)
    assert dressed.score == bare.score
    assert bare.score == 1 or reference != answer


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
