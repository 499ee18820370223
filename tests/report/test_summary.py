import pytest
from scipy import stats

from sgieval.report.statistics import interval, pass_at
from tests.samples import jsonl, judged, parity, ruled


@pytest.mark.parametrize(("passes", "count"), [(0, 10), (3, 10), (10, 10), (57, 318)])
def test_the_interval_of_a_pass_rate_is_wilsons(passes, count):
    expected = stats.binomtest(passes, count).proportion_ci(method="wilson")
    assert interval([(1, 1)] * passes + [(1, 0)] * (count - passes), binary=True) == pytest.approx(expected)


def test_the_interval_of_graded_scores_is_students():
    scores = [0.4, 0.5, 0.45, 0.7, 0.62]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert interval([(1, score) for score in scores], binary=False) == pytest.approx(expected)


def test_repeating_each_question_does_not_narrow_the_interval():
    once = interval([(1, 1)] * 3 + [(1, 0)] * 7, binary=True)
    assert interval([(8, 8)] * 3 + [(8, 0)] * 7, binary=True) == pytest.approx(once)


def test_pass_at_k_is_the_chance_that_k_draws_hold_a_pass():
    assert pass_at(3, [(10, 2)]) == pytest.approx(stats.hypergeom(10, 2, 3).sf(0))


def test_the_summary_gives_pass_at_k_where_questions_have_samples(grade_file):
    samples = [("a", "1"), ("a", "2"), ("b", "2"), ("b", "2")]
    rows = [ruled(1, id=None, question=question, response=response) for question, response in samples]
    assert "@1 0.250, @2 0.500" in grade_file(jsonl(rows)).stderr
    assert "pass@k" not in grade_file(jsonl([ruled(1, id=None), ruled(1, id=None)])).stderr


def test_an_error_is_left_out_of_the_mean_and_counted(grade_file, judge):
    judge.replies("These look about the same to me.")
    summary = grade_file(jsonl([ruled(1), ruled(2), ruled(3, response="9"), judged()])).stderr
    assert "0.667  (95% interval 0.208 to 0.939)" in summary
    assert "from 3 of 4 rows; the mean of all is 0.500 to 0.750" in summary
    assert "3 graded, 0 partial, 1 error, 0 invalid" in summary


def test_the_summary_gives_the_official_means(grade_file):
    rows = parity("choice")
    assert (
        f"MCA {sum(row['expected']['MCA'] for row in rows) / len(rows):.3f}" in grade_file(jsonl(rows)).stderr
    )


def test_users_text_stays_text_in_the_summary(grade_file):
    summary = grade_file(jsonl([ruled(metadata={"model": "[/bold]\x1b[2J"})])).stderr
    assert "[/bold]" in summary
    assert "\x1b" not in summary
