"""Seeded rows, of which no two share a question, a response or a reference."""

import random
import re

from tests.samples import parity

_WORKING = (
    "First I list what is given for sample {n}. The balance of the two terms fixes the unknown, and the "
    "second measurement agrees with it to within its error. "
)
_ANSWERS = (
    lambda a, b: (f"{a}", f"The answer is {b}."),
    lambda a, b: (f"{a / 100}", f"Therefore the ratio is \\boxed{{{b / 100}}}."),
    lambda a, b: (f"{a / 1000} kJ/mol", f"Final answer: **{b} J/mol**"),
    lambda a, b: (f"{a}e-9 m", f"<answer>${b / 1000} \\times 10^{{-6}}\\,\\mathrm{{m}}$</answer>"),
    lambda a, b: (f"{a}/7", f"So we get \\boxed{{\\frac{{{2 * b}}}{{14}}}}."),
    lambda a, b: (f"{a}(x + 1)", f"Final answer: ${b}x + {b}$"),
    lambda a, b: (f"{a}, {a + 5}", f"Answer: {b}, {b + 5}"),
    lambda a, b: (f"Compound Z{a}", f"The answer is compound Z{a}."),
)
_NUMBER = re.compile(r'(?<=")\d+(?:\.\d+)?(?= )')
_OUTPUT = re.compile(r"(?m)^(\w+) = <")
_TEXTS = ("answer", "model_answer_with_thinking", "model_answer", "model_answer_after_llm_paser")


def answers(count):
    """Numbers, units, fractions, formulas, lists and names, after some working. Some are wrong."""
    chance = random.Random(0)
    for number in range(count):
        right = 1001 + number
        reference, final = chance.choice(_ANSWERS)(right, right * 3 if chance.random() < 0.25 else right)
        yield {
            "id": f"q{number}",
            "rubric": "answer",
            "question": f"What does the measurement on sample {number} give?",
            "response": _WORKING.format(n=number) * 2 + "\n\n" + final,
            "reference": reference,
        }


def protocols(count):
    """The stress rows in SGI-Bench's log format, of 10 steps on average, with new values and variables."""
    rows = parity("wet")
    for number in range(count):
        row = rows[number % len(rows)]
        texts = {
            column: _varied(row[column], number) for column in _TEXTS if isinstance(row.get(column), str)
        }
        yield {"idx": f"w{number}", "question": f"Batch {number}. {row['question']}", **texts}


def _varied(text, number):
    text = _NUMBER.sub(lambda found: f"{float(found[0]) * (1 + number / 1e5):.9g}", text)
    if names := _OUTPUT.findall(text):
        text = re.sub(rf"(?m)(?:^|(?<==))(?:{'|'.join(names)})(?= = <|,?$)", rf"\g<0>_{number}", text)
    return f"Batch {number}.\n{text}"
