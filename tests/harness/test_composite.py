import pytest

from harness.reports import summarize
from harness.reports.composite import WEIGHTS, composite, with_composite
from harness.store import run_info
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings

VERIFIED = [{"type": "verify", "passed": True, "attempt": 1}]


def row(prediction, truth, **more):
    fields = {"task_id": "t", "raw_answer": prediction, "stop_reason": "final"} | more
    return Row(prediction=prediction, reference_answer=truth, **fields)


@pytest.mark.parametrize(
    ("prediction", "truth", "match"),
    [
        ("Lima", "lima", 1),
        ("0.3333333", "0.33333333", 0.9),
        ("0.33333", "0.33333333", 0),
        ("0.0000001", "0.0000009", 0),
        ("142", "42", 0),
        ("42 or 43", "42", 0),
        ("city of Lima", "Lima", 0.5),
        ("Limassol", "Lima", 0),
        ("not Lima", "Lima", 0),
        ("Lima or Quito", "Lima", 0),
        ("Lima/Quito", "Lima", 0),
        ("Lima, Quito", "Lima", 0),
        ("a, b, c, x", "a, b, c, d", 0.375),
        ("b, a", "a, b", 0),
        ("?", "!", 0),
    ],
)
def test_matches(prediction, truth, match):
    assert composite(row(prediction, truth), []).match == match


def test_a_perfect_task_scores_one():
    assert composite(row("7", "7"), VERIFIED).score == pytest.approx(sum(WEIGHTS.values())) == 1


def test_a_wrong_or_partial_answer_earns_nothing_for_verifying_itself():
    for prediction in ("Quito", "city of Lima"):
        assert composite(row(prediction, "Lima"), VERIFIED) == composite(row(prediction, "Lima"), [])


def test_only_the_last_check_of_the_rows_own_attempt_counts():
    doubted = {"type": "review", "objections": ["It is too long."], "attempt": 1}
    assert composite(row("7", "7"), [*VERIFIED, doubted]).verification == 0
    assert composite(row("7", "7"), [doubted, doubted | {"objections": []}]).verification == 1
    assert composite(row("7", "7", attempt=2), VERIFIED).verification == 0


def test_failed_calls_a_limit_and_a_wrapped_answer_cost_their_parts():
    calls = [{"type": "tool", "error": error, "attempt": 1} for error in (None, "It broke.")]
    parts = composite(row("7", "7", stop_reason="max_steps", raw_answer="**7**"), calls)
    assert (parts.execution, parts.format, parts.score) == (0.25, 0.5, 0.775)


def test_no_answer_scores_nothing_and_no_reference_has_no_score():
    assert composite(row("", "7", stop_reason="exception"), VERIFIED).score == 0
    assert composite(row("7", None), VERIFIED) is None


def test_a_runs_mean_counts_tasks_that_were_not_run(tmp_path):
    folder = RunFolder(tmp_path)
    run_info.begin(
        folder, "own", Settings(), [Task(task_id=name, question="?", reference_answer="7") for name in "tu"]
    )
    folder.add_row(with_composite(row("7", "7"), []))
    assert summarize(folder).composite == 0.45
