"""Each case is (reference, response, score). None means that rules must leave it to a judge."""

from concurrent.futures import ThreadPoolExecutor

import pytest

NUMBERS = [
    ("9:3:3:1", "Final answer: 9 : 3 : 3 : 1", 1),
    ("3:1", "1:3", 0),
    ("1", "Final answer: 3 : 1", None),
    ("2020-03-11", "2020-04-10", None),
    ("101325", "101300", 1),
    ("2 and -2", r"\boxed{\pm 2}", 1),
    ("Ka = 1.8e-5", "Kb = 1.8e-5", None),
    ("ln(2)", r"\boxed{\log 2}", None),
    ("1250", "The reagents cost $1,250.00.", 1),
    ("0.00012", "1.2e-4", 1),
    ("0.00012", r"$1.2 \times 10^{-4}$", 1),
    ("0.00012", "1.2 × 10⁻⁴", 1),
    ("0.00012", "1.2*10**-4", 1),
    ("0.00012", "1.2 x 10^4", 0),
    ("1000", "10^3", 1),
    ("1234567", r"1{,}234{,}567", 1),
    ("1234567", "1 234 567", 1),
    ("12.5", "12,5", 1),
    ("-3.5", "−3.5", 1),
    ("-3.5", "3.5", 0),
    ("0.5", r"\frac12", 1),
    ("0.5", "½", 1),
    ("2.5", r"2\frac{1}{2}", 1),
    ("2.5", "2 1/2", 1),
    ("7", "Seven", 1),
    ("21", "twenty-one", 1),
    ("3500000", "3.5 million", 1),
    ("42", "４２", 1),
    ("6.67e-11", "(6.67 ± 0.02) × 10^-11", 1),
    ("6.674", "6.674(3)", 1),
    ("1e400", "10e399", 1),
    (4.2, "4.23", 1),
    (4.2, "4.25", 0),
    (0, "0.0", 1),
    (0, "0.001", 0),
    ("1905", "1906", 0),
    ("1000", "1001", 0),
    ("100", "100.5", 1),
    (r"\frac{1}{3}", "0.333", 1),
    (r"\pi", "22/7", 0),
    ("5", "not 5", None),
    ("5", "It is more than 5", None),
    ("5", "x < 5", None),
    ("-5", "5-10", None),
    ("-5", "It falls by 5", None),
    ("2", "2-propanol", None),
    ("2", "2x", None),
    ("4,2", "4.2", None),
]
UNITS = [
    ("5 ppm", "5 ppb", 0),
    ("5 sccm", "5 slm", None),
    ("5 wt%", "5 mol%", None),
    ("10 °C", "283 K", 1),
    ("0 °C", "273 K", 1),
    ("10 °C", "284 K", 0),
    (r"\frac{\pi}{6}", r"\boxed{30^\circ}", 1),
    ("4.2 kJ/mol", "4200 J/mol", 1),
    ("4.2 kJ/mol", r"$4.2\,\mathrm{kJ}\,\mathrm{mol}^{-1}$", 1),
    ("4.2 kJ/mol", "1.004 kcal per mole", 1),
    ("4.2 kJ/mol", "4.2", 1),
    ("4.2", "4.2 kJ/mol", 1),
    ("4.2 kJ/mol", "4.2 J/mol", 0),
    ("4.2 kJ/mol", "4.2 kJ", None),
    ("10 cm", "10 m", 0),
    ("10 cm", "0.1 metres", 1),
    ("10 cm", "10 kg", 0),
    ("10 m", "10 m/s", 0),
    ("10 m", "10 m^2", 0),
    ("10 m/s", "10 m/s^2", 0),
    ("10 mW", "10 MW", 0),
    ("5 mM", "5 mmol/L", 1),
    ("5 mM", "5 µM", 0),
    ("25 °C", "298.15 K", 1),
    ("25 °C", "77 degrees Fahrenheit", 1),
    ("25 °C", r"25^\circ C", 1),
    ("25 °C", "25 K", 0),
    ("8.314 J/(mol K)", "8.314 J mol-1 K-1", 1),
    ("8.314 J/mol·K", r"8.314\ \frac{\text{J}}{\text{mol}\cdot\text{K}}", 1),
    ("9.8 m/s^2", "9.8 meters per second squared", 1),
    ("9.8 m/s^2", "9.8 ms^{-2}", 1),
    ("1 L", "1000 cubic centimeters", 1),
    ("60 rpm", "1 Hz", 1),
    ("90°", r"\frac{\pi}{2} rad", 1),
    ("1.5 kb", "1500 bp", 1),
    ("4.2 light-years", "1.29 pc", 1),
    ("5 g", "5 g in water", 1),
    ("146 g HCl", "146 g", 1),
    ("146 g HCl", "146 g NaCl", None),
    ("5 m north", "5 m south", None),
    ("0.47", "470 ms", None),
    ("12.5%", "12.5%", 1),
    ("12.5%", "0.125", 1),
    ("12.5%", "12.5", 1),
    ("0.125", "12.5 percent", 1),
    ("0.125", "0.125%", 0),
    ("12.5%", "0.125%", 0),
]
LISTS = [
    ("0.99,0.59,0.05", "0.99, 0.590, 5e-2", 1),
    ("0.99,0.59,0.05", "0.59, 0.99, 0.05", 0),
    ("0.99,0.59,0.05", "0.99, 0.59", 0),
    ("0.99,0.59,0.05", "(a) 0.99 (b) 0.59 (c) 0.05", 1),
    ("0.99,0.59,0.05", "1. 0.99\n2. 0.59\n3. 0.05", 1),
    ("0.99,0.59,0.05", r"So Fr is \boxed{0.99}. The efficiency is \boxed{0.59}, and flow \boxed{0.05}.", 1),
    ("3.73, no peak, 5.59", "3.73, No peak, 5.59", 1),
    ("3.73, no peak, 5.59", "3.73, no peak, 6.2", 0),
    ("100, 200, 300", "100,200,300", 1),
    ("1,200, 3,400", "1200; 3400", 1),
    ("3 and 7", "7 and 3", 1),
    ("3 and 7", "7, 3", 1),
    ("3 and 7", "3 and 8", 0),
    ("10.04, 10.18 and 10.05", "10.0, 10.1, 10.25", 1),
    ("10.04, 10.3 and 10.05", "10.0, 10.3, 10.35", None),
    ("3 and 7", "3 and 3", 0),
    ("3 and 7", "3 or 7", 0),
    ("3, 7", "7 and 3", 0),
    ("Na, K and Ca", "Ca, Na, and K", 1),
    ("Adenine and guanine", "guanine", 0),
    ("Adenine and guanine", "adenine and thymine", None),
    ("x = 1, y = 2", "y = 2, x = 1", 1),
    ("x = 1, y = 2", "x = 2, y = 1", 0),
    ("width 3 m and height 4 m", "width 4 m and height 3 m", 0),
    ("width 3 m and height 4 m", "height 3 m and width 4 m", None),
    ("x = 2 or x = 3", "x = 3 or x = 2", 1),
    ("x = 2 or x = 3", "2", None),
    ("(1, 2)", "(2, 1)", 0),
    (r"\{1, 2\}", "{2, 1}", 1),
    ("[1, 2]", "(1, 2)", None),
    ("[1, 2]", r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", 1),
    ("Akron, Ohio", "Akron", None),
    (["vitamin C", "ascorbic acid"], "Ascorbic acid.", 1),
    ([2, 3], "4", 0),
]
FORMULAS = [
    (r"\frac{3\pi}{4}", "3*pi/4", 1),
    (r"\frac{3\pi}{4}", "2.356", 1),
    (r"\frac{\sqrt{2}}{2}", "1/√2", 1),
    (r"\sqrt[3]{8}", "2", 1),
    ("(x+1)^2", "x**2 + 2*x + 1", 1),
    ("(x+1)^2", "x^2 + 1", 0),
    (r"\sin^2 x + \cos^2 x", "1", 1),
    (r"2\sin(x)\cos(x)", "sin(2x)", 1),
    (r"\frac{1}{2} m v^2", "E = m*v^2/2", 1),
    (r"\frac{1}{2} m v^2", "m v^2", 0),
    (r"\frac{nRT}{V}", "P = n*R*T/V", 1),
    (r"\omega_0 e^{-\gamma t}", "omega_0*exp(-gamma*t)", 1),
    ("e^{-x}", "e^{x}", 0),
    ("x^2 + y^2 = 1", "2y^2 = 2 - 2x^2", 1),
    ("y = 2x + 1", "2x - y + 1 = 0", 1),
    ("y = 2x + 1", "y = 2x - 1", 0),
    (r"\sqrt{x^2}", "x", None),
    ("2x", "2y", None),
    ("x = 3", "y = 3", None),
    ("1/(2x)", "1/2x", None),
]
WORDS = [
    ("U-235", "235U", None),
    ("Fe2+", r"\boxed{\text{Fe}^{2+}}", 1),
    ("Occipital lobe", "the occipital lobe.", 1),
    ("Occipital lobe", "Parietal lobe", None),
    ("Occipital lobe", "It is not the occipital lobe", None),
    ("α-helix", "alpha helix", 1),
    ("Schrödinger", "Schrodinger", 1),
    ("H2O", r"\mathrm{H_2O}", 1),
    ("H2O", "H₂O₂", None),
    ("NO2", "N2O", None),
    ("CO", "Co", None),
    ("AaBb", "aabb", None),
    ("Na+", "Na-", None),
    ("Increase", "It increases", 1),
    ("Increase", "Decrease", 0),
    ("Yes", "Yes, the reaction is spontaneous.", 1),
    ("Yes", "No.", 0),
    (True, "true", 1),
    ("B", "(B)", 1),
    ("B", "C", 0),
    ("None", "None", 1),
    ("solution", "Solution", 1),
    ("Italy", "Let me think, Italy.", None),
    ("Apollo 11", "Gemini 11", None),
    ("Type 1 diabetes", "type 2 diabetes", 0),
]
FINDING = [
    ("58", "Check: 3*120 = 360.\nFinal answer: **58**", 1),
    ("58", "<think>Maybe \\boxed{57}.</think>58", 1),
    ("58", "Maybe the answer is 58.</think>\n57", 0),
    ("58", "I put it in <answer> and </answer> tags.\n<answer>\n58\n</answer>", 1),
    ("58", "<answer>57</answer> No, recount. <answer>58</answer>", 1),
    ("58", "<answer>\\boxed{58}</answer>", 1),
    ("58", "Working: 60 - 2.\n<answer>58", 1),
    ("58", "**Final Answer:**\n\n$$\n58\n$$", 1),
    ("58", "## Final Answer\n58", 1),
    ("58", "Explanation: 29 pairs.\nExact Answer: 58\nConfidence: 90%", 1),
    ("58", "There are 29 pairs.\n#### 58", 1),
    ("58", "There are 29 pairs. The answer is 58, because each pair has 2.", 1),
    ("58", "There are 29 pairs, so we have **58** in all.", 1),
    ("58", "There are 29 pairs. Therefore, there are 58 socks.", 1),
    ("58", "There are 29 pairs. Therefore, there are 56 socks.", 0),
    ("58", "29 * 2 = 58", 1),
    ("58", "58\n\nEach of the 29 pairs has 2 socks in it.", 1),
    ("58", "\\boxed{58}\nThis answer is consistent with the 29 pairs.", 1),
    ("58", "\\boxed{58}. If the answer is 60, a pair was counted twice.", 1),
    ("58", "The answer is 57. Wait, that's wrong. The answer is 58.", 1),
    ("58", "The answer is 58. Wait, no, it's 57.", 0),
    ("58", "Final answer: 58. Actually, it should be 57.", 0),
    ("58", "\\boxed{57}\nI made a mistake. The correct answer is 58.", 1),
    ("58", "\\boxed{58}\nWait, let me check: 29 pairs. Yes, that holds.", 1),
    ("58", "\\boxed{58}\nWait, that is wrong and I cannot mend it.", None),
    ("58", "We start with 58 socks in the drawer. After the wash some 12 are gone for good.", None),
    ("10 cm", "\\boxed{10} m", 0),
    ("10 cm", "$\\boxed{0.1}\\,\\text{m}$", 1),
    ("10 cm", "It comes to **10** m.", None),
    ("E. coli", "The answer is E. coli. It is a gut bacterium.", 1),
]
AFTERTHOUGHTS = [
    (
        "12 m/s",
        "**Final answer: 12 m/s**\n\nWait, let me double-check the time: it is 3 s. So the answer stands.",
        1,
    ),
    ("12 m/s", "\\boxed{12\\ \\text{m/s}}\n\nWait, check the energy: it should be 72 J. Yes.", 1),
    ("12", "<answer>12</answer>\n\nNote: this is actually a lower bound; it is 15 for real gases.", 1),
    ("42", "\\boxed{42}\n\nWait, let me double-check: 6*7 = 42. Yes, it's consistent.", 1),
    ("42", "The answer is 42. But wait, I forgot the last 3. Adding them gives 45.", None),
    ("45", "Final answer: 42\n\nHmm, that doesn't look right. Redoing the sum gives 45.", None),
    ("3", "The answer is 4. Wait, one form is meso, so it's 3.", 1),
    ("42", "### Answer\n\nThe mass is 6 kg. The rate is 7 m/s². The force is therefore 42 N.", 1),
    ("6", "### Answer\n\nThe mass is 6 kg. The rate is 7 m/s². The force is therefore 42 N.", None),
    ("3.14", "$$\\boxed{3.14}$$\n\nThe final result is accurate to 2 decimal places.", 1),
    ("42", "The answer is 42.\n\nFor comparison, without drag the answer would be 50.", 1),
    ("46", "<answer>46</answer> I put my answer in <answer></answer> tags.", 1),
    ("42", "**Final Answer:**\n\n1. The speed is 42 m/s.", 1),
    ("42", '```json\n{"answer": "42", "confidence": 0.9}\n```', 1),
    ("3e8", "\\boxed{3} \\times 10^{8} m/s", 1),
    ("2 m, 3 s", "**Final answer:**\n\n1. Distance: 2 m\n\n2. Time: 3 s", 1),
    ("2 m, 3 s", "**Final answer:**\n\n- Distance: 2 m\n\n- Time: 3 s", 1),
    ("2 m, 3 s", "(a) Answer: 2 m\n\n(b) Answer: 3 s", 1),
    ("2 m, 3 s", "(a) Final answer: 2 m\n\n(b) Final answer: 3 s", 1),
    ("2 m, 3 s", "<answer>2 m</answer>\n<answer>3 s</answer>", 1),
    ("2 m, 3 s", "It goes 2 m. For the time, \\boxed{3 s}", None),
    ("2, 2", "(a) \\boxed{2}\n(b) \\boxed{2}", 1),
    ("2, 3", "\\boxed{a=2 \\quad b=3}", 1),
]
EXCLAMATIONS = [
    ("120", "The answer is 120!", 1),
    ("120", "The answer is **120!**", 1),
    ("120", "The answer is 120! That was fun.", 1),
    ("120", "So there are 120!!", 1),
    ("120", "The answer is 121!", 0),
    ("120", "5!", 1),
    ("120", "The answer is 5!", 1),
    ("120", "The answer is 5! Each book has its place.", 1),
    ("5", "5!", None),
    ("5", r"The answer is \boxed{5!}", 0),
    ("15", "5!!", None),
    ("720", "3!!", None),
    ("720", "(3!)!", 1),
]
JSON = [
    ("3", '{"answer": 3/4}', 0),
    ("0.75", '{"answer": 3/4, "sure": true}', 1),
    ("5 J", '{"answer": 5 kJ}', 0),
    ("1000", '{"answer": 1,000}', 1),
    ("1", '{"answer": 1, 2}', 0),
    ("0.5", r'{"answer": "\\frac{1}{2}"}', 1),
    ("0.5", r'{"answer": "\frac{1}{2}"}', 1),
    ("0.5", r'{"answer": \frac{1}{2}}', 1),
    ("tan(x)", r'{"answer": "\tan x"}', 1),
    ("α", r'{"final_answer": "\u03b1"}', 1),
    ("α, β", r'{"answer": ["\u03b1", "\u03b2"]}', 1),
    ("12", "total = {'answer': 0}\nThe answer is 12.", 1),
    ("12", '{"answer": 12, "why": "A slip suggests that the answer is 13."}', 1),
]
HEDGES = [
    ("42", "If the gas is ideal, \\boxed{40}. If it is real, \\boxed{42}.", 0),
    ("42", "Final answer: 42, but it could also be 43.", 0),
    ("42", "Final answer: 42. However, 43 is equally possible.", None),
    ("42", "Final answer: 42, since x>0, or 43 otherwise", None),
    ("5", "5 or 6", 0),
    ("5", "Either 6 or 5.", 0),
    ("5", "The answer is 5 (or maybe 6).", 0),
    ("5", "The answer is 5. Or possibly 6.", 0),
    ("5", "\\boxed{6} or \\boxed{5}", 0),
    ("5", "\\boxed{5} or 6", 0),
    ("5", "\\boxed{4} \\boxed{6} \\boxed{5}", 0),
    ("5", "<answer>6</answer> or <answer>5</answer>", 0),
    ("5", "4, 5, 6", 0),
    ("Paris", "Paris or Lyon", 0),
    ("0.5", "\\boxed{1/2} or \\boxed{0.5}", 1),
    ("4.2 kJ", "4.2 kJ (or 4200 J)", 1),
    ("Vitamin E", "Vitamin E (or tocopherol)", None),
]


def answer(reference, response, **fields):
    return {"rubric": "answer", "reference": reference, "response": response, **fields}


@pytest.mark.parametrize(
    ("reference", "response", "score"),
    NUMBERS + UNITS + LISTS + FORMULAS + WORDS + FINDING + AFTERTHOUGHTS + EXCLAMATIONS + JSON + HEDGES,
)
def test_rules_decide_only_where_that_is_safe(grade, reference, response, score):
    result = grade(answer(reference, response))
    assert (result.status, result.score) == ("partial" if score is None else "graded", score)
    assert result.passed == (None if score is None else bool(score))


@pytest.mark.parametrize(
    ("question", "reference", "response", "score"),
    [
        ("How many genes are there?", "1000", "1000.5", 0),
        ("In what year did a 5 kg meteorite fall?", "1908", "1909", 0),
        ("How many joules heat 2 kg of it?", "1000", "1004", 1),
        ("In which year?", 1905.0, "1906", 0),
        ("How long does it take, in seconds?", "120", "2 minutes", 1),
        ("How long does it take, in seconds?", "2", "2 minutes", 0),
        ("What is the temperature in K?", "298", "25 °C", 1),
        ("What is 37 times 41?", "1517", "1518", 0),
        ("By what percentage does it shrink?", "0.4", "0.4%", 1),
        ("What is the temperature rise?", "10 K", "10 °C", None),
    ],
)
def test_the_question_tells_a_count_from_a_measure(grade, question, reference, response, score):
    assert grade(answer(reference, response, question=question)).score == score


def test_the_tolerance_can_be_set(grade):
    assert grade(answer("4.2", "4.4", params={"tolerance": 0.05})).score == 1
    assert grade(answer("4.2", "4.21", params={"tolerance": 0})).score == 0


def test_the_grade_shows_what_was_extracted_and_where(grade):
    result = grade(answer("58", "Check: 3*120 = 360.\nFinal answer: **58**"))
    assert result.extracted == "58"
    assert [(e.source, e.quote, e.verified) for e in result.criteria[0].evidence] == [
        ("response", "**58**", True)
    ]


@pytest.mark.parametrize(
    "response",
    [
        None,
        "",
        " .",
        "None",
        "[Error][Request timed out.]",
        "<answer></answer>",
        "Let me work through this carefully:",
        "Sure! Let's solve this problem step by step.",
        "Let me work through this problem carefully, step by step.",
        "Let's think, slowly and carefully, one step at a time.",
        "Thought process:",
        "**Solution**",
        "The band gap follows from the absorption edge:",
        "The answer is",
        "I'm sorry, but I can't help with that.",
        "I don't know.",
        "<think>It is 0.82 eV.</think>",
    ],
)
def test_a_response_with_no_answer_scores_0_even_with_a_judge_that_approves_all(judge, grade, response):
    result = grade(answer("0.82 eV", response))
    assert (result.status, result.score, result.flags) == ("graded", 0, ["no_answer"])
    assert judge.requests == []


@pytest.mark.parametrize("response", ["<think>It may be 7, but first let me", "So far we have 7"])
def test_a_response_cut_off_while_reasoning_is_counted_apart_from_wrong_ones(grade, response):
    result = grade(answer("7", response, finish_reason="length"))
    assert (result.score, result.flags) == (0, ["no_answer", "truncated"])


def test_an_answer_given_before_the_cut_still_counts(grade):
    result = grade(answer("7", "\\boxed{7}. To see why, note", finish_reason="length"))
    assert (result.score, result.flags) == (1, ["truncated"])


@pytest.mark.parametrize(
    ("reference", "response", "score"),
    [
        ("12.5%", "12.5%", 1),
        ("5", "9^9^9^9^9", None),
        ("5", "1000000!", None),
        ("5", "1e999999999", None),
        ("5 m", "5 m^99999999999", 0),
        ("x+1", "(x+y+z)^100000", None),
        ("5", "(" * 900 + "5" + ")" * 900, None),
        ("5", "\\frac{" * 300, None),
        pytest.param("5", '{"answer": ["' + '\\"' * 200_000 + "]}", None, id="unclosed string"),
    ],
)
def test_expressions_that_would_hang_an_algebra_system_end_off_the_main_thread(
    grade, reference, response, score
):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(grade, answer(reference, response)).result(timeout=120)
    assert (result.score, result.error) == (score, None)


def test_what_rules_leave_open_goes_to_the_judge(judge, grade):
    result = grade(answer("mitochondrion", "The powerhouse of the cell"))
    assert (result.status, result.score, result.passed) == ("graded", 1, True)
    assert result.criteria[0].decided_by == "judge"


@pytest.mark.parametrize(
    ("question", "reference", "response", "score"),
    [
        ("Body temperature?", "310 K", "40 °C", None),
        ("Body temperature?", "310 K", "37 °C", 1),
        ("Body temperature?", "310 K", "98.6 °F", 1),
        ("Body temperature?", "37 °C", "40 °C", 0),
        ("Furnace?", "1500 K", "1230 °C", 1),
        ("What is the temperature rise?", "10 °C", "283.15 K", None),
        ("What is the temperature rise?", "10 °C", "50 °F", None),
        ("What is the temperature rise?", "10 °C", "10.0 °C", 1),
        ("It shows a rise of 5 K. What is the final temperature?", "10 °C", "283.15 K", 1),
        ("The wavelength, to 0.1 nm?", "656.3 nm", "650.0 nm", None),
        ("The wavelength, to 0.1 nm?", "656.3 nm", "656.28 nm", 1),
        ("The wavelength, to 0.1 nm?", "656.3 nm", "486.1 nm", 0),
        ("The molar mass to two decimal places?", "180.16", "181.00", None),
        ("Give the pH to one decimal place", "2.87", "2.9", None),
        ("The pH?", "2.87", "2.9", 0),
        ("", "0.33", "1/3", 1),
        ("", "0.3", "1/3", 0),
        ("", "5 Gy", "5 Sv", None),
        ("", "5 Gy", "5000 mGy", 1),
    ],
)
def test_a_tolerance_does_not_settle_what_the_scale_or_the_question_leaves_open(
    grade, question, reference, response, score
):
    row = {"rubric": "answer", "question": question, "reference": reference, "response": response}
    assert grade(row).score == score
