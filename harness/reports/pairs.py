"""Pairs the tasks of two runs, and scores both sides of a pair in the same way."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from harness.store import upgrade
from harness.store.records import CORRECTION, Row, Verdict
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, list_records


@dataclass(frozen=True, slots=True)
class Pair:
    """One task that runs A and B have both finished, with a record for each repeat that finished it."""

    task_id: str
    a: list[TaskRecord]
    b: list[TaskRecord]

    def scored_alike(self, scorer: str) -> tuple[list[Row], list[Row]]:
        """Return A's rows and B's, all with the same references, and with one verdict for each answer.

        Otherwise a corrected reference or verdict, or a judge's whim, would pass for a change in the agent.
        """
        rows = _rows(self.a + self.b)
        last_with_references = next((row for row in reversed(rows) if row.references), rows[0])
        verdicts = _verdicts_by_answer(rows, scorer, last_with_references.references)
        shared_fields = {
            "reference_answer": last_with_references.reference_answer,
            "other_answers": last_with_references.other_answers,
            "scorer": None,
            "rule": "course" if scorer == "course" else "gaia",
        }
        scored = []
        for row in rows:
            verdict = verdicts.get(row.prediction)
            scored.append(row.model_copy(update={**shared_fields, "verdict": verdict}))
        return scored[: len(self.a)], scored[len(self.a) :]

    def attachments_differ(self) -> bool:
        """Whether the task is known to have been answered with different files."""
        hashes = [row.attachments for row in _rows(self.a + self.b) if upgrade.has_hashes(row)]
        return any(other != hashes[0] for other in hashes)


class _PairKey(NamedTuple):
    """What two records must have in common to be of the same task."""

    task_id: str
    question: str
    references: tuple[str, ...]


def paired_tasks(a: RunFolder, b: RunFolder, by_verdict: bool) -> list[Pair]:
    """Return the tasks that both runs finished, in A's order.

    `by_verdict` is for a judge or a function, whose verdicts cannot be worked out again here. A task is
    then paired only if both runs have scored it, against the same references.
    """
    finished_in_a = _finished_tasks(a, by_verdict)
    finished_in_b = _finished_tasks(b, by_verdict)
    pairs = {}
    for key, records in finished_in_a.items():
        if key in finished_in_b:
            pairs[key.task_id] = Pair(key.task_id, records, finished_in_b[key])
    return list(pairs.values())


def _finished_tasks(run: RunFolder, by_verdict: bool) -> dict[_PairKey, list[TaskRecord]]:
    tasks = defaultdict(list)
    for record in list_records(run):
        row = record.row
        if not (row and row.finished):
            continue
        if not by_verdict:
            tasks[_PairKey(row.task_id, row.question, references=())].append(record)
        elif row.correct is not None:
            tasks[_PairKey(row.task_id, row.question, row.references)].append(record)
    return tasks


def _rows(records: list[TaskRecord]) -> list[Row]:
    return [record.row for record in records if record.row]


def _verdicts_by_answer(rows: list[Row], scorer: str, references: tuple[str, ...]) -> dict[str, Verdict]:
    """Return the last verdict on each answer against these references. A correction wins over the scorer."""
    verdicts = {}
    for author in (scorer, CORRECTION):
        for row in rows:
            if row.verdict and row.verdict.scorer == author and row.references == references:
                verdicts[row.prediction] = row.verdict
    return verdicts
