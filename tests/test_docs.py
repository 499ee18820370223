"""The manual's examples are run, so that it cannot drift from the product."""

import ast
import asyncio
import json
import re
import shlex

import pytest
import typer

from sgieval.cli.main import app
from sgieval.settings import Settings
from tests.samples import ROOT, ruled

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


def test_the_client_example_runs(serve):
    code = blocks("py", PAGES["http.md"])[0].replace("http://localhost:8000", serve().url)
    names = {"rows": [ruled()]}
    asyncio.run(eval(compile(code, "http.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    assert [names["grade"].score, names["grades"][0].score] == [1, 1]


@pytest.mark.parametrize("code", blocks("py", PAGES["README.md"] + PAGES["hosts.md"]))
def test_the_part_of_a_recipe_that_is_ours_runs(code):
    """The rest needs the host, which tests/integrations has."""
    tree, names = ast.parse(code), {}
    exec(ast.unparse(tree.body[0]), names)
    ours = names.keys() - {"__builtins__"}
    assert ours and tree.body[0].module.startswith("sgieval.")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ours:
            assert eval(ast.unparse(node), names) is not None


def test_every_command_that_is_shown_has_only_real_options():
    shell = "\n".join(block for page in PAGES.values() for block in blocks("sh", page)).replace("\\\n", " ")
    shown = [shlex.split(line, comments=True) for line in re.findall(r"(?m)(?:^|\S )sgieval (\w.*)", shell)]
    assert len(shown) > 15
    commands = typer.main.get_command(app).commands
    for name, *arguments in shown:
        real = {option for each in commands[name].params for option in [*each.opts, *each.secondary_opts]}
        assert {each for each in arguments if re.match(r"--?\w", each)} <= real, (name, arguments)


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
