"""The HTML report, in Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.machine import require
from tests.report.test_report import HOSTILE, graded
from tests.samples import jsonl, with_tools
from tests.scripted_judge import call, verdict


@pytest.fixture
def page():
    """It fails the test on any error, dialog or request beyond the page itself."""
    require("browser")
    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        for event in ("pageerror", "console", "dialog"):
            page.on(event, faults.append)
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        yield page
        browser.close()
    assert faults == []


@pytest.fixture
def show(page, cli):
    def run(grades):
        Path("grades.jsonl").write_text(grades if isinstance(grades, str) else jsonl(grades))
        assert cli("report", "grades.jsonl", "--title", HOSTILE).code == 0
        page.goto(Path("report.html").resolve().as_uri())

    return run


def column(page, name):
    return page.locator(f".line .{name}").all_inner_texts()


def test_ten_thousand_rows_can_be_filtered_sorted_and_paged(page, show):
    show(
        [
            graded("ab"[n % 2], n, None if n == 7 else n / 10_000, "error" if n == 7 else "graded")
            for n in range(10_000)
        ]
    )
    assert page.locator("#pages output").inner_text() == "1–50 of 10,000"
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    page.click("th.score")
    page.click("th.score")
    page.select_option("[name=model]", "a")
    page.click("#later")
    assert (column(page, "id")[:2], page.locator("#pages output").inner_text()) == (
        ["q9898", "q9896"],
        "51–100 of 5,000",
    )
    page.select_option("[name=model]", "")
    page.fill("[name=search]", "Q999")
    assert len(column(page, "id")) == 11
    page.fill("[name=search]", "")
    page.select_option("[name=status]", "error")
    assert (column(page, "id"), column(page, "score")) == (["q7"], ["–"])


def test_a_row_opens_to_its_reasons_and_trace_and_users_text_stays_text(page, show, judge, grade_file):
    require("local")
    judge.replies(
        call("run_python", code=f"print({HOSTILE!r})"),
        verdict(met=False, reason=HOSTILE, quotes=[HOSTILE[:30]]),
    )
    row = with_tools(
        "python", id=HOSTILE, response=HOSTILE, metadata={"model": HOSTILE, "discipline": HOSTILE}
    )
    show(grade_file(jsonl([row])).stdout)
    page.click(".line")
    page.click(".call summary")
    for place in ("h1", ".ranking .name", ".opened h4 + p", ".opened blockquote", ".call pre >> nth=1"):
        assert HOSTILE[:30] in page.locator(place).first.inner_text(), place
    assert page.locator("img").count() == 0
    page.click(".line")
    assert page.locator(".opened").count() == 0


def steps(page):
    return [
        (step.get_attribute("class").split()[1], step.inner_text()) for step in page.locator(".step").all()
    ]


@pytest.mark.parametrize("width", [1280, 360])
def test_a_protocol_an_idea_and_a_failed_test_are_drawn_at_any_width(page, show, grade_file, width):
    require("local")
    require("minilm")
    protocol = {
        "rubric": "wet_experiment",
        "reference": "a = <Spin>(time='2 min')\nb = <Lyse>(cells=a)\nc = <Elute>(sample=b)",
        "response": "b = <Lyse>(cells=a)\na = <Spin>(time='9 min')\nd = <Bake>(sample=b)",
    }
    plan = ["Download Kepler light curves", "Inject synthetic transits", "Benchmark against known planets"]
    idea = {
        "rubric": "idea_generation",
        "reference": {
            "core_idea": "Find transits.",
            "implementation_steps": plan,
            "implementation_order": ["1-2", "1-3"],
        },
        "response": f"Idea: Find transits with a network.\nSteps:\n1. {plan[0]}\n2. {plan[1]}",
    }
    tests = [{"setup": "", "output": "[Final Output]\nRMS: 3.5"}]
    program = "def rms():\n    pass\n\nprint('[Final Output]')\nprint('RMS:', rms())"
    code = {
        "rubric": "dry_experiment",
        "reference": {"incomplete_main_code": program, "incomplete_functions": ["rms"], "tests": tests},
        "response": "def rms():\n    return 9.5",
    }
    page.set_viewport_size({"width": width, "height": 900})
    show(grade_file(jsonl([protocol, idea, code])).stdout)
    first, second, third = page.locator(".line").all()

    first.click()
    drawn = steps(page)
    assert [state for state, _ in drawn] == ["flawed", "flawed", "missing", "flawed", "flawed", "extra"]
    assert ("must follow step 2" in drawn[3][1], "9 min" in drawn[4][1]) == (True, True)
    assert (page.locator("path.flawed").count(), page.locator("path.broken").count()) == (2, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    first.click()
    second.click()
    assert [state for state, _ in steps(page)] == ["matched", "matched", "missing", "matched", "matched"]
    assert page.locator("path.needs").count() == 3
    third.click()
    assert (
        "3.5" in page.inner_text(".difference .removed >> nth=-1"),
        "9.5" in page.inner_text(".difference .added >> nth=-1"),
    ) == (True, True)


def test_the_served_page_runs_under_its_content_policy(page, serve):
    server = serve()
    server.finish(
        batch := server.batch([{"id": "only", "rubric": "answer", "response": "1", "reference": "1"}])
    )
    page.goto(f"{server.url}{batch}/report")
    assert column(page, "id") == ["only"]
