"""How the idea rubrics behave on real ideas and abstracts, with no judge. It takes the data folder."""

import ast
import json
import os
import random
import sys
from pathlib import Path

import numpy as np

from sgieval import Grader
from sgieval.rubrics.ideas.wording import coherence


def read(path):
    return [json.loads(line) for line in path.open(encoding="utf-8")]


def steps_of(idea):
    return list(ast.literal_eval(idea["implementation_steps"]).values())


def response(idea, **changes):
    columns = {"Idea": "core_idea", "Steps": "implementation_steps", "Order": "implementation_order"}
    columns |= {"Dataset": "data", "Metrics": "evaluation_metrics", "Outcome": "expected_outcome"}
    return json.dumps({section: idea[column] for section, column in columns.items()} | changes)


def against_each_other(grader, ideas):
    grades = grader.grade_many([task | {"response": response(idea)} for idea in ideas for task in ideas])
    scores = np.reshape([grade.score for grade in grades], (len(ideas), -1))
    others = ~np.eye(len(ideas), dtype=bool)
    coverage = np.reshape([grade.metrics["graph_coverage"] for grade in grades], scores.shape)[others]
    best = (scores.argmax(1) == range(len(ideas))).sum()
    print(f"{best} of {len(ideas)} ideas do best on their own task, at least {scores.diagonal().min():.2f}")
    astray = scores[others]
    print(f"On another's: mean {astray.mean():.2f}, {(astray > 0.25).sum()} of {len(astray)} above 0.25")
    print(f"The highest is {astray.max():.2f}, and the highest graph coverage {coverage.max():.2f}")


def edited_steps(grader, ideas):
    rows = {"merged": [], "split": [], "dropped": []}
    for idea in ideas:
        steps = steps_of(idea)
        for n in range(len(steps) - 1):
            joined = [*steps[:n], f"{steps[n]} {steps[n + 1]}", *steps[n + 2 :]]
            rows["merged"].append(idea | {"response": response(idea, Steps=joined, Order=None)})
            coarse = idea | {"implementation_steps": joined, "implementation_order": None}
            rows["split"].append(coarse | {"response": response(idea, Order=None)})
            rows["dropped"].append(
                idea | {"response": response(idea, Steps=steps[:n] + steps[n + 1 :], Order=None)}
            )
    for name, edited in rows.items():
        whole = sum(grade.metrics["node_coverage"] == 1 for grade in grader.grade_many(edited))
        print(f"One step {name}: full node coverage in {whole} of {len(edited)}")


def copied_abstracts(papers):
    """A third of the sentences and a fifth of the other words are lost, and the sentences are reordered."""
    chance, chosen = random.Random(0), papers[::10]
    rows = []
    for paper in chosen:
        sentences = paper["abstract"].split(". ")
        kept = ". ".join(chance.sample(sentences, max(1, len(sentences) * 2 // 3)))
        text = " ".join(word for word in kept.split() if len(word) < 5 or chance.random() > 0.2)
        rows.append({"rubric": "novelty", "question": paper["title"], "response": text})
    grader = Grader(judges=[])
    grades = grader.grade_many(rows)
    named = sum(
        row["question"][-15:] in grade.criteria[0].evidence[0].quote
        for row, grade in zip(rows, grades, strict=True)
    )
    low = sum(grade.score <= 0.25 for grade in grades)
    print(
        f"Garbled abstracts: {low} of {len(rows)} get at most 0.25, and {named} have their source named first"
    )
    unseen = grader.grade_many(
        [row | {"params": {"exclude": [row["question"][:60].rpartition(" ")[0]]}} for row in rows]
    )
    for name, each in (("Mean novelty", grades), ("With the source excluded", unseen)):
        print(f"{name}: {np.mean([grade.score for grade in each]):.2f}")


def shuffled_words(papers):
    chance = random.Random(0)
    texts = [paper["abstract"].split() for paper in papers]
    print(
        f"Incoherent: {np.mean([coherence(' '.join(text)) < 0.5 for text in texts]):.1%} of abstracts",
        end="",
    )
    for length in (60, 150):
        mixed = (" ".join(chance.sample(text[:length], len(text[:length]))) for text in texts)
        print(
            f", {np.mean([coherence(text) < 0.5 for text in mixed]):.0%} of {length} words shuffled", end=""
        )
    print()


def main(folder):
    ideas, papers = read(folder / "sgi_paper/ideas.jsonl"), read(folder / "literature/papers.jsonl")
    grader = Grader(judges=[])
    against_each_other(grader, ideas)
    edited_steps(grader, ideas)
    shuffled_words(papers)
    os.environ["SGIEVAL_SEARCH"] = f"corpus@{folder / 'literature/papers.jsonl'}"
    copied_abstracts(papers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
