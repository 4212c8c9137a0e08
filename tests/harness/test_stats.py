import numpy
import pytest
from scipy import stats

from harness.reports.stats import Score, paired_difference, standard_error
from harness.store.records import Row


@pytest.mark.parametrize(
    ("gained", "lost", "same"),
    [
        (6, 1, 3),
        (5, 0, 0),
        (6, 0, 94),
        (0, 0, 5),
        (0, 1, 0),
        (1, 0, 0),
        (3, 12, 150),
        (260, 215, 4185),
        (4000, 0, 660),
    ],
)
def test_the_interval_agrees_with_mcnemars_exact_test(gained, lost, same):
    mean, (low, high), p_value = paired_difference([1] * gained + [-1] * lost + [0] * same)
    assert p_value == pytest.approx(
        stats.binomtest(gained, gained + lost).pvalue if gained + lost else 1, abs=1e-7
    )
    assert (low > 0 or high < 0) == (p_value < 0.05) and -1 <= low <= mean <= high <= 1 and low < high


def test_the_interval_over_repeats_agrees_with_a_simulation():
    changes = numpy.array([1 / 3] * 9 + [2 / 3] * 4 + [0] * 14 + [-1 / 3] * 3)
    weights = stats.dirichlet([1] * 31).rvs(40_000, random_state=0)
    lows, highs = weights @ [*changes, -1], weights @ [*changes, 1]
    found = paired_difference(list(changes))
    assert found.interval == pytest.approx(
        (numpy.quantile(lows, 0.025), numpy.quantile(highs, 0.975)), abs=0.004
    )
    assert found.p_value == pytest.approx(2 * (lows <= 0).mean(), abs=0.01)


def test_the_standard_error_is_scipys():
    values = [0, 1 / 3, 1, 1, 2 / 3]
    assert standard_error(values) == pytest.approx(stats.sem(values)) and standard_error([1]) is None


def test_repeats_that_always_agree_add_no_certainty():
    score = Score.of_repeats([[True] * 3] * 7 + [[False] * 3] * 13)
    assert (score.low, score.high) == pytest.approx(
        tuple(stats.binomtest(7, 20).proportion_ci(method="wilson")), abs=1e-6
    )
    varied = Score.of_repeats([[True, False, False]] * 20)
    assert (varied.low, varied.high) == pytest.approx(
        tuple(stats.binomtest(20, 60).proportion_ci(method="wilson")), abs=1e-6
    )


def test_any_accepted_answer_is_right():
    row = Row(
        task_id="t",
        reference_answer="NYC",
        other_answers=("New York",),
        prediction="new york",
        stop_reason="final",
    )
    assert row.correct and not row.model_copy(update={"other_answers": ()}).correct
