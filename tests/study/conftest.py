import json
from pathlib import Path

import pytest

from tests.samples import jsonl
from tests.scripted_judge import approve, system_of, text_of, verdict

REQUEST = "Which model gives the most rigorous answers in chemistry and physics?"
TOPICS = {
    "chemistry": ["the enthalpy of combustion of methane", "the pH of a buffer", "the yield of an ester"],
    "physics": ["the period of a pendulum", "the heat capacity of a gas", "the focal length of a lens"],
    "life": ["the doubling time of yeast", "the heat given off by a mouse"],
}
BANK = [
    {
        "idx": f"{discipline}_{place}",
        "discipline": discipline,
        "question": f"What is {topic}? (case {place})",
        "steps": ["SECRET working"],
        "answer": f"{7770 + place}",
    }
    for discipline, topics in TOPICS.items()
    for place, topic in enumerate(topics)
]
DRAFT = {
    "name": "Rigor",
    "description": "How careful it is.",
    "criteria": [
        {"name": "checked", "instruction": "It checks its result.", "weight": 2, "tools": []},
        {"name": "stated", "instruction": "It states its assumptions.", "weight": 1, "tools": ["telescope"]},
    ],
}


def wanted(request):
    """What the judge is asked for."""
    return next(
        (name for name in ("filters", "rubric", "findings") if f"Now give the {name}" in text_of(request)),
        "verdict",
    )


class Models:
    """The judge, a model that is right and one that is wrong. A test replaces the parts that it is about."""

    def __init__(self, server):
        self.server = server
        self.filters = lambda _: json.dumps(
            {"tasks": [], "disciplines": ["Chemistry", "physics"], "topic": "heat"}
        )
        self.rubric = lambda _: json.dumps(DRAFT)
        self.findings = lambda _: json.dumps({"findings": ["good scores 90.0 on rigor, and poor 20.0."]})
        self.poor = lambda _: "<answer>1</answer>"

    def good(self, request):
        return f"I checked it. <answer>{7770 + int(text_of(request).split('(case ')[1][0])}</answer>"

    def verdict(self, request):
        is_drafted = "It checks its" in system_of(request) or "It states its" in system_of(request)
        return verdict(score=9 if "I checked" in text_of(request) else 2) if is_drafted else approve(request)

    def __call__(self, request):
        return getattr(self, wanted(request) if request["model"] == "scripted" else request["model"])(request)

    def asked(self, name):
        """The requests to a model under test, or those to the judge for one thing."""
        return [
            each
            for each in self.server.requests
            if name == (wanted(each) if each["model"] == "scripted" else each["model"])
        ]


@pytest.fixture
def models(judge):
    Path("bank.jsonl").write_text(jsonl(BANK))
    judge.script = Models(judge)
    return judge.script


@pytest.fixture
def evaluate(cli, models):
    def run(*options, request=REQUEST, subjects=("good", "poor")):
        named = [part for subject in subjects for part in ("--model", subject)]
        return cli("evaluate", request, "--bank", "bank.jsonl", "-o", "run", *named, *options)

    return run


def report():
    return json.loads(Path("run/report.json").read_text())


def means():
    rankings = report()["rankings"]
    return {
        each["rubric"]: {entry["model"]: entry["score"]["mean"] for entry in each["entries"]}
        for each in rankings
    }
