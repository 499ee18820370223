import random

import pytest

from tests.samples import parity
from tests.scripted_judge import Refuse, verdict

REFERENCE = """\
cells = <Grow culture>(
    strain="E. coli",
    temperature="37 °C"
)
buffer = <Mix buffer>(
    salt="0.1 M NaCl"
)
pellet = <Spin down>(
    sample=cells,
    speed="12,000 x g",
    minutes=10
)
lysate = <Lyse>(
    sample=pellet,
    buffer=buffer
)"""
POOL = "<Grow culture>(strain, temperature)\n<Mix buffer>(salt)\n<Spin down>(sample, speed, minutes)\n<Lyse>(sample, buffer)\n<Vortex>(sample)"  # noqa: E501
GROW = 'a = <Grow culture>(strain="E. coli", temperature="37 °C")'
MIX = 'b = <Mix buffer>(salt="0.1 M NaCl")'
SPIN = 'c = <Spin down>(sample=a, speed="12,000 x g", minutes=10)'
LYSE = "d = <Lyse>(sample=c, buffer=b)"
RIGHT = "\n".join([GROW, MIX, SPIN, LYSE])
BOUNDS = {
    "all_wrong_same_alphabetical_order": (0, 0.1),
    "one_action_n_times": (0, 0.25),
    "dropped_step": (0.7, 1),
}


def wet(response, protocol=REFERENCE, pool=POOL):
    return {
        "rubric": "wet_experiment",
        "response": response,
        "reference": {"protocol": protocol, "action_pool": pool},
    }


def rationale(result, name):
    return next(criterion.rationale for criterion in result.criteria if criterion.name == name)


@pytest.mark.parametrize("row", parity("wet"), ids=lambda row: f"{row['base_id']}-{row['variation']}")
def test_parity_rows_get_the_official_score_and_the_true_one(grade, row):
    result = grade(row)
    for name in ("action_sequence_similarity", "parameter_accuracy", "final_score"):
        assert result.official[name] == row["expected"].get(name)
    if row["truth"]["equivalent"]:
        assert (result.status, result.score) == ("graded", 1)
    elif row["truth"]["equivalent"] is False:
        low, high = BOUNDS.get(row["variation"], (0, 1))
        assert low <= result.score <= high
        assert result.score < 1


def test_the_soft_official_scores_follow_their_formula(grade):
    response = REFERENCE.replace("<Mix buffer>", "<Vortex>").replace(",\n    minutes=10", "")
    official = grade(wet(response)).official
    credit = 1 + 2 * 2 / 5 + 1 / 2  # Grow; Spin with two of three keys; Lyse with one wire unmapped.
    assert official["soft_action_sequence_similarity"] == (3 / 4) ** 2
    assert official["soft_parameter_accuracy"] == pytest.approx((credit / 4) ** 2)


def test_officially_a_step_with_no_arguments_swallows_the_next(grade):
    swallowing = "a = <A>(\n)\nb = <B>(\nk=1\n)"
    assert grade(wet("x = <A>(\nb=1\nk=2\n)", swallowing)).official["final_score"] == 1


@pytest.mark.parametrize(
    "response",
    [
        "; ".join([GROW, MIX, SPIN, LYSE]),
        "\n".join(f"{number}. `{step}`" for number, step in enumerate([MIX, GROW, SPIN, LYSE], 1)),
        "\n".join(f"### Step {number}: {step}" for number, step in enumerate([GROW, MIX, SPIN, LYSE], 1)),
        RIGHT.replace("a = <", "**a** = <").replace("<Lyse>", "**<Lyse>**"),
        RIGHT.replace("Grow culture", "GROW_CULTURE").replace("sample=", "Sample = "),
        RIGHT.replace("<", "&lt;").replace(">", "&gt;"),
        RIGHT.replace("<", "").replace(">", ""),
        RIGHT.replace('="', "=“").replace('",', "”,").replace('")', "”)"),
        RIGHT.replace('"', ""),
        RIGHT.replace("sample=", "sample: "),
        RIGHT.replace("sample=c, buffer=b", "c, b"),
        RIGHT.replace("d = ", ""),
        f"{GROW}\n{MIX}\n{SPIN}\nThe complete protocol:\n{RIGHT}",
        f"I use <Spin down> (cold) first.\n{RIGHT}",
        RIGHT.replace("<", "\\<").replace(">", "\\>"),
        RIGHT.replace(">(", ">\n("),
        RIGHT.replace("sample=c,", "sample=c,  # not <Vortex>(x)\n"),
        RIGHT.replace(", ", "; "),
        RIGHT.replace("sample=c", "sample=`c`").replace("buffer=b", "buffer=B"),
        RIGHT.replace(MIX, MIX.removeprefix("b = ") + " -> b"),
        "> " + REFERENCE.replace("\n", "\n> "),
        RIGHT.replace("c = ", "a = ").replace("sample=c", "sample=a"),
        RIGHT.replace("c = ", "c, waste = "),
        RIGHT.replace("minutes=10)", "minutes=10  # don't (ever) skip, really\n)"),
        RIGHT.replace('NaCl")', 'NaCl"'),
        f"{RIGHT}\n# e = <Vortex>(sample=d)",
        f"I may use:\n{POOL}\n\n{RIGHT}",
        f"<think>x = <Vortex>(sample=y)</think>Draft: {GROW}\n<answer>{RIGHT}</answer>",
        RIGHT.replace("37 °C", "310 K").replace("0.1 M", "100 mM").replace("12,000 x g", "12000 ×g"),
        RIGHT.replace("minutes=10", 'minutes="600 s"').replace("37 °C", "37C"),
    ],
)
def test_layout_and_spelling_cost_nothing(grade, response):
    result = grade(wet(response))
    assert (result.status, result.score) == ("graded", 1)


@pytest.mark.parametrize(
    ("response", "criterion", "named"),
    [
        (RIGHT.replace(MIX, ""), "steps", "Missing: reference step 2 <Mix buffer>."),
        (RIGHT + "\ne = <Vortex>(sample=d)", "steps", "Extra: step 5 <Vortex>."),
        (RIGHT + "\ne = <Pray>(sample=d)", "action_pool", "Not in the pool: step 5 <Pray>."),
        ("\n".join([SPIN, MIX, GROW, LYSE]), "order", "step 1 <Spin down> must follow step 3 <Grow culture>"),
        ("\n".join([LYSE, MIX, GROW]), "order", "must follow step 3 <Grow culture>, 2 <Mix buffer>"),
        (RIGHT.replace("sample=c", "sample=a"), "parameters", "Step 4 <Lyse> is miswired: sample is 'a'"),
        (RIGHT.replace("sample=c", "sample=[c, a]"), "parameters", "Step 4 <Lyse> is miswired"),
        (RIGHT.replace("sample=c", 'sample="pellet"'), "parameters", "Step 4 <Lyse> is miswired"),
        (RIGHT.replace(", minutes=10", ""), "parameters", "Step 3 <Spin down> lacks minutes."),
        (RIGHT.replace("minutes=10", 'minutes="10 h"'), "parameters", "has minutes = '10 h', not '10'"),
        (RIGHT.replace("0.1 M NaCl", "0.1 mM NaCl"), "parameters", "has salt = '0.1 mM NaCl'"),
        (RIGHT.replace("0.1 M NaCl", "5 M sodium chloride"), "parameters", "has salt"),
        (RIGHT.replace("37 °C", "37 mL"), "parameters", "has temperature"),
        (RIGHT.replace('"E. coli"', "None"), "parameters", "has strain"),
        (RIGHT.replace("37 °C", "-37 °C"), "parameters", "has temperature"),
    ],
)
def test_each_fault_costs_and_is_named(grade, response, criterion, named):
    result = grade(wet(response))
    assert result.status == "graded"
    assert 0 < result.score < 1
    assert named in rationale(result, criterion)


def test_a_missing_or_inserted_step_is_charged_once(grade):
    assert grade(wet(RIGHT.replace(SPIN, "").replace("sample=c", "sample=a"))).score == 3 / 4
    detour = RIGHT.replace(LYSE, "v = <Vortex>(sample=c)\n" + LYSE.replace("=c", "=v"))
    assert grade(wet(detour)).score == 4 / 5


def test_leaving_out_a_bad_step_never_pays(grade):
    botched = RIGHT.replace(LYSE, "d = <Lyse>(sample=b, buffer=a)")
    assert grade(wet(botched)).score > grade(wet(RIGHT.replace(LYSE, ""))).score


def test_repeated_actions_are_paired_by_their_values_and_wiring(grade):
    protocol = "a = <Cut>(x=1)\nb = <Grind>(s=a, grit=240)\nc = <Grind>(s=b, grit=1200)\nd = <Etch>(s=c)"
    result = grade(wet("a = <Cut>(x=1)\nc = <Grind>(s=a, grit=1200)\nd = <Etch>(s=c)", protocol, ""))
    assert (rationale(result, "steps"), result.score) == ("Missing: reference step 2 <Grind>.", 3 / 4)


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("unit", ["1 mL", "1000 µL", "one millilitre, fresh"])
def test_any_valid_order_of_a_branching_protocol_scores_1(grade, seed, unit):
    """Few actions and equal values, so that only the wiring tells the steps apart."""
    generator = random.Random(seed)
    steps = [
        (generator.choice("AB"), generator.sample(range(index), min(index, generator.randint(0, 2))))
        for index in range(12)
    ]
    order = []
    while len(order) < len(steps):
        ready = [i for i, (_, sources) in enumerate(steps) if i not in order and {*sources} <= {*order}]
        order.append(generator.choice(ready))

    def write(indices, prefix, volume):
        wires = [", ".join(f"in{k}={prefix}{source}" for k, source in enumerate(s)) for _, s in steps]
        return "\n".join(f'{prefix}{i} = <{steps[i][0]}>(volume="{volume}", {wires[i]})' for i in indices)

    assert grade(wet(write(order, "y", unit), write(range(12), "x", "1 mL"), "")).score == 1


@pytest.mark.parametrize(
    ("right", "other"), [("sample=c", 'sample=[c, "10% bleach"]'), ("12,000 x g", "9000 rpm")]
)
def test_an_added_reagent_or_a_unit_that_depends_on_the_bench_is_left_to_the_judge(grade, right, other):
    assert grade(wet(RIGHT.replace(right, other))).metrics["unchecked_values"] == 1


REWORDED = RIGHT.replace("E. coli", "Escherichia coli").replace("NaCl", "KCN")


def test_with_no_judge_differing_words_are_listed_and_cost_nothing(grade):
    result = grade(wet(REWORDED))
    assert (result.status, result.score, result.metrics["unchecked_values"]) == ("partial", 1, 2)
    assert result.criteria[-1].score is None
    assert "'Escherichia coli'" in rationale(result, "wording")


def test_one_judge_call_tells_a_rewording_from_a_wrong_reagent(judge, grade):
    judge.replies(verdict(items=[{"item": "strain", "met": True}, {"item": "salt", "met": False}]))
    result = grade(wet(REWORDED))
    assert (result.status, result.score, len(judge.requests)) == ("graded", 3.25 / 4, 1)
    assert rationale(result, "parameters") == "Step 2 <Mix buffer> has salt = '0.1 M KCN', not '0.1 M NaCl'."


def test_measured_parts_never_pass_for_a_score_when_the_judge_fails(judge, grade):
    judge.replies(Refuse(404))
    result = grade(wet(REWORDED))
    assert (result.status, result.score) == ("error", None)


def test_the_pool_is_found_in_the_question(grade):
    row = {
        "rubric": "wet_experiment",
        "question": POOL,
        "reference": REFERENCE,
        "response": "x = <Pray>(a=1)",
    }
    assert grade(row).metrics["pool_use"] == 0


@pytest.mark.parametrize("protocol", ["Grow the cells.", "a = <Grow>(x=1", "a = <A>()\n" * 2001])
def test_an_unusable_reference_is_invalid(grade, protocol):
    result = grade(wet(RIGHT, protocol))
    assert (result.status, result.error.field) == ("invalid", "reference.protocol")


@pytest.mark.parametrize("piece", ["x = <Lyse>(\n sample=x,\n", "ACGT", "x = <", "\n ", '"', "(", "a=b,"])
def test_a_flood_is_graded(grade, piece):
    result = grade(wet(f"{GROW[:-1]}, dna=" + piece * (300_000 // len(piece))))
    assert result.error is None
    assert result.score < 0.3


@pytest.mark.parametrize(
    ("reference", "given", "is_right"),
    [
        ("1.5-2 h", "90-120 min", True),
        ("1.5 h to 2 h", "90–120 min", True),
        ("between 0.5 and 1 mL", "between 500 and 1000 µL", True),
        ("1-2 h", "1-120 min", False),
        ("4 °C", "277 K", True),
        ("0 °C", "273 K", True),
        ("253 K", "-20 °C", True),
        ("4 °C", "278 K", False),
    ],
)
def test_ranges_and_temperatures_convert(grade, reference, given, is_right):
    result = grade(wet(f'a = <Hold>(at="{given}")', f'a = <Hold>(at="{reference}")', ""))
    assert (result.status, result.score == 1) == ("graded", is_right)


def test_a_reference_may_name_an_argument_in_one_step_and_not_in_another(grade):
    protocol = 'a = <Mix>("water")\nb = <Mix>(sample=a)'
    assert grade(wet(protocol, protocol, "")).score == 1
