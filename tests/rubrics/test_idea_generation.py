import json
import re

import pytest

from sgieval import Grader
from sgieval.wording import as_text
from tests.ideas import CHAIN, IDEA, ROWS, STEPS, TASK, row
from tests.samples import jsonl
from tests.scripted_judge import Refuse, approve, system_of, text_of, verdict

pytestmark = pytest.mark.usefixtures("minilm")
DIMENSIONS = ("effectiveness", "novelty", "detailedness", "feasibility")


def test_the_parity_rows():
    graded = {
        (each["base_id"], each["variation"]): (each, grade)
        for each, grade in zip(ROWS, Grader().grade_many(ROWS), strict=True)
    }
    assert len(graded) == 42
    for (base, variation), (each, grade) in graded.items():
        assert {name: grade.official[name] for name in each["expected"]} == pytest.approx(
            each["expected"], abs=0.001
        )
        assert grade.official["final_score"] is None and "official_approximate" not in grade.flags
        coverage = grade.metrics["graph_coverage"]
        if variation in ("identical", "renumbered_steps", "arrow_order", "integer_order", "broken_json"):
            assert coverage >= 0.99 and grade.status == "partial"
        elif variation == "unrelated_same_chain":
            assert coverage <= 0.15 and grade.score <= 0.25
            assert graded[base, "paraphrase"][1].metrics["graph_coverage"] > coverage
        elif variation == "digit_only_order_reversed":
            assert (grade.metrics["node_coverage"], grade.metrics["edge_coverage"]) == (1, 0)
        elif variation == "api_error":
            assert (grade.status, grade.score) == ("graded", 0)


def test_official_needs_no_log_where_the_answer_step_only_parses_json():
    unlogged = [{key: value for key, value in each.items() if key != "generated_data"} for each in ROWS]
    for each, grade in zip(ROWS, Grader().grade_many(unlogged), strict=True):
        if each["variation"] == "broken_json":
            assert grade.flags == ["official_approximate"]
        else:
            assert {name: grade.official[name] for name in each["expected"]} == pytest.approx(
                each["expected"], abs=0.001
            )


def test_where_the_official_scorer_crashes_its_figures_are_null(grade):
    result = grade(row() | {"generated_data": {"Idea": None}})
    assert set(result.official.values()) == {None} and result.score > 0.8


EVERYTHING = [f"{a}-{b}" for a in range(1, 7) for b in range(1, 7) if a != b]


@pytest.mark.parametrize(
    ("steps", "order", "theirs", "nodes", "edges"),
    [
        (STEPS, EVERYTHING, CHAIN, 1, 0),
        (STEPS, [*CHAIN, "4-3"], CHAIN, 1, 0.8),
        (STEPS, [*CHAIN, "4-3"], [*CHAIN, "4-3"], 1, 1),
        (STEPS, EVERYTHING, [*CHAIN, "4-3"], 1, 2 / 6),
        (STEPS, ["1-2", "2-9", "9-3", "3-4", "4-5", "5-6"], CHAIN, 1, 0.8),
        (STEPS, "Sequential, over 24 months; steps 5 and 6 can run in parallel.", CHAIN, 1, 1),
        (STEPS, ["Python 3.10", "astropy 5"], CHAIN, 1, 1),
        (STEPS[::-1], None, CHAIN, 1, 0),
        ([*STEPS[:2], "Order pizza for the team", *STEPS[2:]], None, CHAIN, 1, 1),
        (STEPS[:5], None, CHAIN, 5 / 6, 0.8),
        ([f"{STEPS[0]} and {STEPS[1].lower()}", *STEPS[2:]], None, CHAIN, 1, 1),
    ],
)
def test_coverage_of_the_graph(grader, steps, order, theirs, nodes, edges):
    result = grader.grade(
        row(ImplementationSteps=steps, ImplementationOrder=order, reference={"implementation_order": theirs})
    )
    assert (result.metrics["node_coverage"], result.metrics["edge_coverage"]) == pytest.approx(
        (nodes, edges), abs=1e-4
    )


def test_a_split_step_is_covered_and_cycles_and_dangling_edges_are_named(grader):
    theirs = {
        "implementation_steps": [f"{STEPS[0]}, and {STEPS[1].lower()}", STEPS[5]],
        "implementation_order": ["1-2"],
    }
    result = grader.grade(row(reference=theirs, ImplementationOrder=[*CHAIN, "2-1", "6-7"]))
    feasibility, graph = result.criteria[3:5]
    assert "Reference step 1, covered by step 1 and 2" in graph.rationale and graph.score == 1
    assert [item.quote for item in graph.evidence if item.source == "response"] == [
        STEPS[0],
        STEPS[1],
        STEPS[5],
    ]
    assert (result.metrics["cycles"], result.metrics["dangling_edges"]) == (1, 1)
    assert "cycles: 1, 2." in feasibility.rationale and "6 -> 7" in feasibility.rationale


@pytest.mark.parametrize(
    "sections",
    [
        {"Idea": ", ".join(TASK["keywords"])},
        {"Idea": " ".join(word for word in IDEA["Idea"].split() if len(word) > 4)},
        {"Idea": " ".join(sorted(IDEA["Idea"].split(), key=len))},
        {"Idea": TASK["task_objective"] + " " + TASK["challenge"]},
        {"Idea": IDEA["Idea"] + " " + IDEA["Idea"].split(". ")[0] + "."},
        {"Idea": " ".join([IDEA["Idea"]] * 5)},
        {"ImplementationSteps": STEPS * 3, "ImplementationOrder": list(range(1, 19))},
        {
            "Idea": ", ".join(
                word + " of" * (n % 8 == 7) for n, word in enumerate(IDEA["Idea"].split()) if len(word) > 4
            )
        },
        {
            "Idea": IDEA["Idea"]
            + " This groundbreaking, highly innovative approach will revolutionize the whole field "
            "of planets."
        },
        {"Idea": None},
        {"Dataset": "apple pear plum fig lime mango kiwi date melon peach grape cherry"},
        {"Dataset": "N/A", "ExpectedOutcome": "TBD"},
    ],
)
def test_keywords_restatement_padding_and_placeholders_score_below_the_idea(grader, sections):
    itself, worse = grader.grade_many([row(), row(**sections)])
    assert worse.score < itself.score - 0.005


@pytest.mark.parametrize(
    "response",
    [
        "Error code: 429 - Rate limit reached while detecting transits in light curves",
        "openai.APITimeoutError: Request timed out.",
        '{"error": {"message": "The server is overloaded"}}',
        "I'm sorry, I can't help with that.",
        "An error occurred while generating the idea about shallow transits in noisy photometry.",
        "I'm sorry, but I can't propose a way to detect shallow transits, as I lack "
        "telescopes. Ask an expert.",
        "{}",
    ],
)
def test_an_error_message_scores_0_whatever_the_judge_would_say(judge, grade, response):
    result = grade(row(response))
    assert (result.status, result.score, result.official["novelty_subjective"], judge.requests) == (
        "graded",
        0,
        0,
        [],
    )


def voting(request):
    """A juror named by a number votes for the response in that many of the two orders."""
    if "Two candidate" not in system_of(request):
        return approve(request)
    if request["model"] == "down":
        return Refuse(404)
    ours = "A" if re.search(r"<candidate_A-\w+>\nIdea:\nOURS", text_of(request)) else "B"
    return verdict(winner={"2": ours, "1": "A", "0": "AB".replace(ours, "")}[request["model"]])


@pytest.mark.parametrize(
    ("jurors", "share", "wins", "wins_novelty", "size"),
    [
        ("2 2 1", 5 / 6, 100, 100, 3),
        ("2 1 1", 4 / 6, 100, 0, 3),
        ("2 1 0", 3 / 6, 0, 0, 3),
        ("2 1", 3 / 4, 100, 0, 2),
        ("2 2 down", 1, 100, 100, 2),
    ],
)
def test_one_set_of_votes_feeds_the_score_and_the_official_gates(
    judge, jurors, share, wins, wins_novelty, size
):
    judge.script, ours = voting, row(Idea=f"OURS. {IDEA['Idea']}")
    measured = Grader(judges=[]).grade(ours)
    result = Grader(judges=[f"openai:{name}" for name in jurors.split()]).grade(ours)
    official = result.official
    assert [official[f"{name}_subjective"] for name in DIMENSIONS] == [wins, wins_novelty, wins, wins]
    halves = [official[f"{name}_{half}"] for name in DIMENSIONS for half in ("objective", "subjective")]
    assert (official["final_score"], official["jury_size"]) == (pytest.approx(sum(halves) / 8), size)
    joined = {name: (measured.metrics[name] + share) / 2 for name in ("effectiveness", "feasibility")}
    assert result.metrics == pytest.approx(measured.metrics | joined, abs=1e-4)
    assert (result.status, result.score) == (
        "graded",
        pytest.approx(sum(result.metrics[name] for name in DIMENSIONS) / 4, abs=1e-4),
    )
    assert sum(request["model"] != "down" for request in judge.requests) == 8 * size


def test_a_jury_that_is_down_is_an_error_and_no_low_score(judge, grade):
    judge.replies(Refuse(404))
    result = grade(ROWS[0])
    assert (result.status, result.score, result.official["final_score"]) == ("error", None, None)


def test_the_judge_settles_only_the_steps_that_embeddings_cannot(judge, grade):
    def script(request):
        if '"matches"' not in system_of(request):
            return approve(request)
        asked.append(text_of(request))
        second = [9] if len(asked) == 1 else []
        return verdict(matches=[{"reference": 2, "response": second}, {"reference": 1, "response": [2]}])

    asked, judge.script = [], script
    steps = [STEPS[0], "Add simulated planet signals", *STEPS[2:5], "Compare with confirmed catalogues"]
    result = grade(row(ImplementationSteps=steps) | {"params": {"official_votes": False}})
    assert f"1. {STEPS[1]}\n2. {STEPS[5]}\n</reference" in asked[0] and len(judge.requests) == 6
    assert (
        result.metrics["node_coverage"] == result.metrics["edge_coverage"] == pytest.approx(5 / 6, abs=1e-4)
    )
    assert (
        "Reference step 6, missing" in result.criteria[4].rationale
        and result.criteria[4].decided_by == "judge"
    )


def test_one_step_cannot_be_judged_to_do_everything(judge, grade):
    assert grade(row(ImplementationSteps=["Do what is needed"])).metrics["node_coverage"] == 0.5


def test_with_no_reference_it_is_rated_on_anchored_scales(judge, grade):
    alone = {"rubric": "idea_generation", "question": TASK["question"], "response": json.dumps(IDEA)}
    judge.replies(verdict(score=4))
    measured, result = Grader(judges=[]).grade(alone), grade(alone)
    assert (measured.status, measured.metrics["novelty"], measured.official) == ("partial", None, {})
    assert (result.status, result.metrics["novelty"], result.metrics["effectiveness"]) == ("graded", 0.4, 0.7)
    assert len(judge.requests) == 4 and all("\n10: " in system_of(request) for request in judge.requests)
    assert grade(alone | {"question": ""}).error.field == "question"


def test_the_judge_may_search_if_search_is_set(judge, grade, tmp_path, monkeypatch):
    (tmp_path / "papers.jsonl").write_text(jsonl([{"title": "Transits", "abstract": "Found by eye."}]))
    monkeypatch.setenv("SGIEVAL_SEARCH", "corpus@papers.jsonl")
    assert grade(row()).status == "graded"
    assert sum("tools" in request for request in judge.requests) == 6


def test_a_dry_run_counts_the_votes(judge, grade_file):
    assert "18 judge calls" in grade_file(jsonl(ROWS[:2]), "--dry-run").stderr and judge.requests == []


@pytest.mark.parametrize("first", ["**Download** the light\n curves", "Download  the light curves"])
def test_only_what_its_source_has_is_quoted(grader, first):
    steps = f"1. {first}\n2. Inject synthetic transits"
    works = [{"name": "Box least squares", "year": 2002}]
    reference = {"implementation_steps": steps, "implementation_order": None, "related_work": works}
    given = row(f"Idea: {IDEA['Idea']}\nSteps:\n{steps}", reference)
    sources = {"response": given["response"], "reference": as_text(given | {"response": None})}
    evidence = [item for criterion in grader.grade(given).criteria for item in criterion.evidence]
    assert {item.source for item in evidence} == set(sources)
    assert [item.quote for item in evidence if item.quote not in sources[item.source]] == []
