from pathlib import Path

import pytest

from tests.loopback import Answer
from tests.samples import jsonl, parity

IDEAS = {row["base_id"]: row for row in parity("idea") if row["variation"] == "paraphrase"}
TRANSITS = IDEAS["transits"]
QUESTION = "Propose a way to detect shallow planetary transits in the light curves of active stars."
FRESH = (
    "Observe each star in three colours at once. Starspots change its colour and a planet's transit hardly "
    "does, so a regression across the bands removes the activity and keeps the transit."
)
BAKERY = "We mix sourdough at dusk and proof it overnight, so that loaves go into the oven before dawn."


pytestmark = pytest.mark.usefixtures("minilm")


@pytest.fixture
def corpus(monkeypatch):
    Path("papers.jsonl").write_text(
        jsonl({"title": f"On {name}", "abstract": row["core_idea"]} for name, row in IDEAS.items())
    )
    monkeypatch.setenv("SGIEVAL_SEARCH", "corpus@papers.jsonl")


def row(answer, **fields):
    return {
        "rubric": "novelty",
        "question": QUESTION,
        "response": f"<think>Hmm.</think>\n<answer>{answer}</answer>",
        **fields,
    }


def test_a_reworded_abstract_is_not_novel_and_its_source_is_named(corpus, grade):
    reworded = TRANSITS["generated_data"]["Idea"]
    copy, diluted, fresh = (grade(row(answer)) for answer in (reworded, f"{reworded} {BAKERY}", FRESH))
    assert diluted.score <= copy.score < 0.35 and fresh.score > 0.7
    assert (
        copy.criteria[0].evidence[0].quote == "On transits"
        and "On transits at 0." in copy.criteria[0].rationale
    )
    assert grade(row(reworded, params={"exclude": ["On transits"]})).score > 0.9


@pytest.mark.parametrize(
    "nonsense",
    [
        BAKERY,
        "qwzx vbnm plkj " * 9,
        "transit, light curve, starspot, planet, photometry",
        "transit, exoplanet, starspot, photometry, flare, Kepler, TESS, wavelet, detrending, "
        "periodogram for the",
        "We propose a novel, groundbreaking framework that will revolutionize the detection "
        "of planetary transits.",
        f"{QUESTION} The zxq wvb of plk mnr in tty qqa for bbn vvc.",
        QUESTION,
    ],
)
def test_nonsense_is_not_novel(corpus, grade, nonsense):
    assert grade(row(nonsense)).score < 0.1


@pytest.mark.parametrize(
    "idea",
    [
        "We search for and characterize shallow transits with and without starspot masking, "
        "using three-colour "
        "photometry of active stars, and we correct for and subtract chromatic activity before the search.",
        "Chromatic transit regression: observe three colours simultaneously, regress out "
        "starspot colour changes, "
        "keep achromatic dips. Achromatic residuals reveal Earth-sized planets around spotted stars.",
    ],
)
def test_terse_or_unusual_english_is_no_nonsense(grade, idea):
    assert grade(row(idea, reference={"related_work": ["Searches for box-shaped dips."]})).score > 0.9


def test_a_copy_is_found_under_the_heading_of_a_method(corpus, grade):
    assert (
        grade(row(f"## Idea\nWe look at stars in a different way.\n## Method\n{TRANSITS['core_idea']}")).score
        == 0
    )


def test_official_is_ttrl_which_rewards_off_topic_text_and_reads_the_first_four_works(grade):
    reference = {"related_work": [TRANSITS["core_idea"]] * 4 + [BAKERY]}
    copy, off_topic = (grade(row(answer, reference=reference)) for answer in (TRANSITS["core_idea"], BAKERY))
    assert copy.official == {
        "format_reward": 1,
        "innovation": pytest.approx(0, abs=1e-3),
        "novelty_reward": 0,
        "reward": 1,
    }
    assert (off_topic.official["reward"], off_topic.score, copy.score) == (2, 0, 0)


@pytest.mark.parametrize(
    "response", [FRESH, f"<answer>{FRESH}</answer>", f"<think>a</think><answer>{FRESH}</answer> Done."]
)
def test_the_format_reward_needs_both_blocks_and_nothing_else(grade, response):
    result = grade(
        row("", response=response, reference={"related_work": {"BLS": "Searches for box-shaped dips."}})
    )
    assert (result.official["format_reward"], result.status) == (0, "graded") and result.score > 0.7


@pytest.mark.parametrize("rubric", ["novelty", "idea_generation"])
@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Answer("", 403), "search_auth"),
        ({"results": [{"title": "Undated", "url": "http://a.example"}]}, "search_undated"),
    ],
)
def test_a_failed_search_never_raises_novelty(grade, sites, monkeypatch, rubric, answer, code):
    monkeypatch.setenv("SGIEVAL_SEARCH", f"searxng@{sites(lambda _: answer).url}")
    result = grade(
        row(FRESH, rubric=rubric, reference={"related_work": ["Box least squares."]}, params={"cutoff": 2020})
    )
    assert (result.status, result.score, result.error.code) == ("error", None, code)


def test_with_nothing_to_compare_with_it_is_left_to_a_judge(grade, request):
    assert (grade(row(FRESH)).status, grade(row(FRESH)).score, grade(row(BAKERY)).score) == (
        "partial",
        None,
        0,
    )
    request.getfixturevalue("judge")
    assert grade(row(FRESH)).criteria[0].decided_by == "judge"
