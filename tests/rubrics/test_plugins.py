"""A rubric from another package, which is built and installed as a user's would be."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.samples import ROOT, jsonl, ruled

ROWS = [
    {"rubric": "dna_identity", "response": f"It is {sequence}.", "reference": "GATTACAT"}
    for sequence in ("GATTACAT", "GATTACGG", "GATT")
]


def sgieval(*arguments):
    return subprocess.run([sys.executable, "-m", "sgieval", *arguments], capture_output=True, text=True)


def test_an_installed_rubric_works_from_the_command_line_and_over_http(serve, tmp_path, monkeypatch):
    Path("rows.jsonl").write_text(jsonl(ROWS))
    assert "there is no 'dna_identity'" in sgieval("grade", "rows.jsonl").stderr
    install = "-m pip install --quiet --no-index --no-deps --no-build-isolation --target site"
    subprocess.run([sys.executable, *install.split(), ROOT / "examples/plugin"], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    run = sgieval("grade", "rows.jsonl")
    assert [json.loads(line)["score"] for line in run.stdout.splitlines()] == [1, 0.75, 0.5]
    assert "median mismatches 2" in run.stderr
    server = serve()
    assert "dna_identity" in [rubric["name"] for rubric in server.get("/rubrics").json()]
    assert server.post("/grade", json=ROWS[1]).json()["score"] == 0.75
    server.finish(batch := server.batch(ROWS))
    (figure,) = server.get(batch).json()["summary"]["groups"][0]["figures"]
    assert (figure["name"], figure["value"]) == ("median mismatches", 2)
    assert "median mismatches 2" in server.get(f"{batch}/report").text


def test_a_package_takes_no_built_in_name_and_its_failed_figures_cost_nothing_else(tmp_path, monkeypatch):
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text(
        "[sgieval.rubrics]\nmine = mine:MINE\nhle = mine:MINE\n"
    )
    Path("mine.py").write_text(
        "from dataclasses import replace\nfrom sgieval.rubrics.answer.rubric import ANSWER\n"
        "MINE = replace(ANSWER, name='mine', version='mine', figures=lambda outcomes: 1 / 0)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    Path("rows.jsonl").write_text(jsonl([ruled(rubric="mine"), ruled(rubric="hle")]))
    run = sgieval("grade", "rows.jsonl")
    assert [json.loads(line)["rubric_version"] for line in run.stdout.splitlines()] == ["mine", "1"]
    assert (run.returncode, "they failed: ZeroDivisionError" in run.stderr, "2 grades" in run.stderr) == (
        1,
        True,
        True,
    )
