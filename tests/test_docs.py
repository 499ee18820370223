"""The manual's examples are run, so that it cannot drift from the product."""

import json
import re

import pytest

from sgieval.settings import Settings
from tests.samples import ROOT

PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.mark.parametrize(
    "code", [code for _, page in sorted(PAGES.items()) for code in blocks("python", page)]
)
def test_python_examples_run_and_their_assertions_hold(code):
    exec(code, {})


def test_the_readme_shows_real_output(cli, grade):
    logs = ROOT.glob("examples/sgi-bench/*.json")
    run = cli("grade", ROOT / "examples/submissions.jsonl", *logs, "--model", "demo")
    assert run.code == 0
    assert " ".join(blocks("text", PAGES["README.md"])[0].split()) in " ".join(run.stderr.split())
    assert grade(json.loads(re.search(r"-d '(.*)'", PAGES["README.md"])[1])).score == 1


def test_the_table_of_answers_is_true(grade):
    table = re.findall(r"\| `(.+?)` \| `(.+?)` \| (right|wrong|judge) \|", PAGES["rubrics.md"])
    assert table
    for reference, response, result in table:
        score = grade({"rubric": "answer", "reference": reference, "response": response}).score
        assert score == {"right": 1, "wrong": 0, "judge": None}[result], reference


def test_the_settings_page_lists_every_setting():
    listed = set(re.findall(r"`SGIEVAL_(\w+)`", PAGES["settings.md"]))
    assert listed == {name.upper() for name in Settings.model_fields} | {"API_KEY"}


def test_messages_and_pages_name_only_real_settings():
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("sgieval/**/*.py")]
    named = {
        name for text in [*sources, *PAGES.values()] for name in re.findall(r"SGIEVAL_([A-Z_]*[A-Z])\b", text)
    }
    assert named == {name.upper() for name in Settings.model_fields} | {"API_KEY"}


def test_every_link_between_pages_leads_to_a_file_and_a_heading():
    links = [
        (name, link) for name, page in PAGES.items() for link in re.findall(r"\]\((?!http)(\S+?)\)", page)
    ]
    assert links
    for name, link in links:
        file, _, anchor = link.partition("#")
        assert (ROOT / ("" if name == "README.md" else "docs") / file).exists(), (name, link)
        headings = re.findall(r"(?m)^#+ (.*)", PAGES[file.rpartition("/")[2] or name]) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
            name,
            link,
        )
