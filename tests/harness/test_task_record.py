"""A TaskRecord says how a task went, from all its rows."""

import tracemalloc
from pathlib import Path

from harness.store import run_info
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import list_records, stream_records
from settings import Settings


def begun(task_ids, path="run", question="?"):
    folder = RunFolder(Path(path))
    tasks = [Task(task_id=task_id, question=question, reference_answer="7") for task_id in task_ids]
    with folder.writing():
        run_info.begin(folder, "own", Settings(), tasks)
    return folder


def row(task_id, **fields):
    usual = {"question": "?", "reference_answer": "7", "stop_reason": "final", "cost": 1, "replayed": False}
    return Row(task_id=task_id, **usual | fields)


def test_every_task_has_a_record_in_every_repeat_whether_or_not_it_has_run():
    folder = begun("ab")
    folder.update_info(repeats=2)
    folder.add_row(row("b", prediction="8"))
    listed = [(record.task.task_id, record.repeat, record.verdict) for record in list_records(folder)]
    assert listed == [("a", 1, "not run"), ("a", 2, "not run"), ("b", 1, "wrong"), ("b", 2, "not run")]


def test_usage_counts_reruns_but_not_an_attempt_that_was_resumed():
    folder = begun("a")
    folder.add_row(row("a", stop_reason="paused", input_tokens=10))
    folder.add_row(row("a", attempt=2, replayed=True, prediction="8", input_tokens=30))
    folder.add_unused_row(row("a", attempt=3, stop_reason="no_answer", input_tokens=200))
    folder.add_row(row("a", attempt=4, prediction="7", input_tokens=4000))
    [record] = stream_records(folder)
    assert (record.first.prediction, record.answer, record.verdict) == ("8", "7", "right")
    assert (record.reruns, record.usage.input_tokens, record.usage.cost) == (2, 4230, 3)


def test_a_row_whose_task_is_lost_still_has_a_record():
    folder = begun("a")
    folder.add_row(row("lost", prediction="7"))
    assert [record.verdict for record in list_records(folder)] == ["not run", "right"]


def test_a_stream_does_not_hold_the_run_in_memory():
    question = "x" * 100_000
    task_ids = [f"t{number}" for number in range(50)]
    folder = begun(task_ids, question=question)
    for task_id in task_ids:
        folder.add_unused_row(row(task_id, question=question, attempt=2, stop_reason="no_answer"))
        folder.add_row(row(task_id, question=question, prediction="7"))
    tracemalloc.start()
    try:
        reruns = sum(record.reruns for record in stream_records(folder))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert reruns == 50
    assert peak_bytes < 20 * len(question)  # the files hold 150 copies of it
