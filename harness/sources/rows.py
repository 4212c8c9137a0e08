"""Turns the rows of a question file into tasks."""

import ast
import contextlib
import hashlib
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness.columns import Columns, column_key
from harness.sources.question_row import QuestionRow
from harness.sources.tables import read_rows
from harness.store.records import Task
from settings import UserError

_PLACEHOLDER_ID = "0-0-0-0-0"  # a row of GAIA's that is not a question
_WITHHELD_ANSWER = "?"  # as in GAIA's test split
_ID_DIGITS = 12
_LEVEL = re.compile(
    r"""
    (?:l(?:evel)?\W*)?  # "Level 2" or "L2"
    (\d{1,4})
    (?:[.,]0+)?         # a spreadsheet's "2.0" or "2,00"
    (?:e\+?0+)?         # or its "2.00E+00"
    """,
    re.VERBOSE | re.IGNORECASE,
)


def read_tasks(path: Path, chosen: Iterable[str] = (), numbers: Iterator[int] | None = None) -> list[Task]:
    """Return the tasks in a question file, with attachment paths as written. Raise UserError if it is bad.

    `chosen` is the user's --columns. A row with no id gets the next of `numbers`, or else a hash.
    """
    columns = Columns(chosen)
    try:
        rows = list(read_rows(path, columns))
        _check_columns(rows, columns, path)
        tasks = _distinct_tasks(rows, columns, numbers)
        if not tasks:
            raise UserError("it has no questions. Add one on each line.")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return tasks


def has_gaia_columns(task: Task) -> bool:
    """Return whether the task came from a copy of the GAIA dataset."""
    return any(column_key(name) == "annotatormetadata" for name in task.raw)


def _check_columns(rows: list[QuestionRow], columns: Columns, path: Path) -> None:
    """Raise UserError if a column that is needed is in no row. Warn if the answers may be overlooked."""
    if not rows:
        return
    header: dict[str, None] = {}  # a set that keeps its order
    present_fields = set()
    for row in rows:
        header |= dict.fromkeys(row.raw)
        for field, cells in columns.cells(row.raw).items():
            if cells:
                present_fields.add(field)

    if "question" not in present_fields:
        raise columns.no_question(header)
    for field, name in columns.chosen.items():
        if name and field not in present_fields:
            raise UserError(f"it has no column named {name}. Check --columns. It has: {', '.join(header)}")
    if present_fields.isdisjoint({"answer", "answers"}):
        unknown = [name for name in header if not columns.fields_in([name])]
        if unknown:
            warning = "%s has no column of answers. If one of %r is, pass --columns answer=NAME."
            logging.getLogger(__name__).warning(warning, path.name, unknown)


def _distinct_tasks(rows: list[QuestionRow], columns: Columns, numbers: Iterator[int] | None) -> list[Task]:
    """Return a task for each row, but only one for rows that repeat. Refuse two that differ with one id."""
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    for row in rows:
        task = _as_task(row, columns, numbers)
        earlier = tasks.get(task.task_id)
        if earlier is None:
            tasks[task.task_id] = task
            places[task.task_id] = row.place
        elif earlier.model_copy(update={"raw": task.raw}) != task:
            raise UserError(
                f"{places[task.task_id]} and {row.place} differ, but both are task {task.task_id}. "
                "Give each a task_id of its own, or name another column with --columns id=NAME."
            )
    tasks.pop(_PLACEHOLDER_ID, None)
    return list(tasks.values())


def _as_task(row: QuestionRow, columns: Columns, numbers: Iterator[int] | None) -> Task:
    cells = columns.cells(row.literal)
    question = _question(cells["question"], row.place)
    answers = _answers(cells, columns, row.place)
    file_names = _file_names(_first_value(cells["files"]))

    task_id = _text(_first_value(cells["id"]))
    if not task_id and numbers:
        task_id = str(next(numbers))
    elif not task_id:
        task_id = _generated_id(question, file_names)

    return Task(
        task_id=task_id,
        question=question,
        split=_text(_first_value(cells["split"])) or None,
        level=_level(_first_value(cells["level"])),
        file_names=file_names,
        reference_answer=answers[0] if answers else None,
        other_answers=tuple(answers[1:]),
        raw=row.raw,
    )


def _question(cells: dict[str, Any], place: str) -> str:
    """Return a row's question, given the cells that may hold it."""
    if len(cells) > 1 and "question" not in cells:
        raise UserError(
            f"the question could be in {' or '.join(cells)}. Choose with --columns question=NAME."
        )
    value = next(iter(cells.values()), None)
    question = _text(value)
    if not question:
        raise UserError(f"{place} has no question. Add one, or delete it.")
    if isinstance(value, dict | list):
        raise _nested_error(place)
    return question


def _answers(cells: dict[str, dict[str, Any]], columns: Columns, place: str) -> list[str]:
    """Return every answer that a row accepts, with the reference first."""
    reference = _first_value(cells["answer"])
    alternatives = _first_value(cells["answers"])
    # Beside a column `answer`, one named `answers` may hold the choices of a multiple-choice question.
    if cells["answer"] and "answers" not in columns.chosen and _first_filled(cells["answers"]) == "answers":
        alternatives = None
    if isinstance(reference, dict) or isinstance(alternatives, dict):
        raise _nested_error(place)

    # A list under `answer` is one answer with several items. Under Inspect's `target`, any item will do.
    references = [reference]
    if _first_filled(cells["answer"]) == "target":
        references = _as_list(reference)

    answers = []
    for value in references + _split_alternatives(alternatives):
        answer = _text(value)
        if answer and answer != _WITHHELD_ANSWER:
            answers.append(answer)
    return list(dict.fromkeys(answers))


def _nested_error(place: str) -> UserError:
    return UserError(
        f"{place} has a nested question or answer. Write it as text, "
        "or name its part, as in --columns answer=answer.text."
    )


def _split_alternatives(value: Any) -> list[Any]:
    """Return the accepted answers in a cell: a list, a list written as text, or text separated by `|`."""
    if not isinstance(value, str):
        return _as_list(value)
    stripped = value.strip()
    if stripped.startswith("["):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _as_list(parse(stripped))
    return list(value.split("|"))


def _file_names(value: Any) -> tuple[str, ...]:
    names = [_text(item) for item in _as_list(value)]
    return tuple(name for name in names if name)


def _level(value: Any) -> int | None:
    match = _LEVEL.fullmatch(_text(value))
    if not match:
        return None
    return int(match[1])


def _generated_id(question: str, file_names: tuple[str, ...]) -> str:
    """Return an id that stays the same when rows are added, moved or given a corrected answer."""
    content = json.dumps([question, *file_names]).encode()
    return "q-" + hashlib.sha256(content).hexdigest()[:_ID_DIGITS]


def _first_filled(cells: dict[str, Any]) -> str:
    """Return the column of the first cell that is not empty, or "" if all are."""
    for column, value in cells.items():
        if _text(value):
            return column
    return ""


def _first_value(cells: dict[str, Any]) -> Any:
    """Return the value of the first cell that is not empty, or None if all are."""
    return cells.get(_first_filled(cells))


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value]


def _text(value: Any) -> str:
    """Return a cell as stripped text, which is empty for a missing value."""
    is_nan = value != value  # pandas writes NaN for an empty cell
    if value is None or is_nan:
        return ""
    if isinstance(value, list):
        return ", ".join(_text(item) for item in value)
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).strip()
