"""Turn the records of a question file into tasks."""

import ast
import contextlib
import hashlib
import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness.sources.columns import Columns, column_key
from harness.sources.tables import Record, read_records
from harness.store.records import Task
from settings import UserError

_PLACEHOLDER_ID = "0-0-0-0-0"
_WITHHELD = "?"


def read_tasks(path: Path, chosen: Iterable[str] = (), numbers: Iterator[int] | None = None) -> list[Task]:
    """Return the tasks in a question file, with attachment paths as written. Raise UserError if it is bad.

    `chosen` is the user's --columns. A row with no id gets the next of `numbers`, or else a hash.
    """
    columns = Columns(chosen)
    found: dict[str, tuple[str, Task]] = {}
    try:
        records = list(read_records(path, columns))
        _check_columns(records, columns, path)
        for record in records:
            task = _task(record, columns, numbers)
            place, first = found.setdefault(task.task_id, (record.place, task))
            if first is not task and first.model_copy(update={"raw": task.raw}) != task:
                raise UserError(
                    f"{place} and {record.place} differ, but both are task {task.task_id}. "
                    "Give each a task_id of its own, or name another column with --columns id=NAME."
                )
        found.pop(_PLACEHOLDER_ID, None)
        if not found:
            raise UserError("it has no questions. Add one on each line.")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return [task for _, task in found.values()]


def has_gaia_columns(task: Task) -> bool:
    """Return whether the task came from a copy of the GAIA dataset."""
    return "annotatormetadata" in map(column_key, task.raw)


def _check_columns(records: list[Record], columns: Columns, path: Path) -> None:
    """Raise UserError if a column that is needed is in no record. Warn if the answers may be overlooked."""
    header = list(dict.fromkeys(name for record in records for name in record.raw))
    missing = {"question", "answer", "answers", *columns.chosen}
    for record in records:
        missing -= {field for field, cells in columns.cells(record.raw).items() if cells}
    if records and "question" in missing:
        raise columns.no_question(header)
    for field, name in columns.chosen.items():
        if records and name and field in missing:
            raise UserError(f"it has no column named {name}. Check --columns. It has: {', '.join(header)}")
    if {"answer", "answers"} <= missing and (others := [n for n in header if not columns.fields_in([n])]):
        logging.getLogger(__name__).warning(
            "%s has no column of answers. If one of %r is, pass --columns answer=NAME.", path.name, others
        )


def _task(record: Record, columns: Columns, numbers: Iterator[int] | None) -> Task:
    cells = columns.cells(record.literal)
    if len(cells["question"]) > 1 and "question" not in cells["question"]:
        raise UserError(
            f"the question could be in {' or '.join(cells['question'])}. Choose with --columns question=NAME."
        )
    given = {field: next(filter(_text, values.values()), None) for field, values in cells.items()}
    given["question"] = next(iter(cells["question"].values()), None)
    if (
        cells["answer"]
        and "answers" not in columns.chosen
        and given["answers"] is cells["answers"].get("answers")
    ):
        given["answers"] = None  # beside a column `answer`, these may be the choices
    if not (question := _text(given["question"])):
        raise UserError(f"{record.place} has no question. Add one, or delete it.")
    if isinstance(given["question"], dict | list) or dict in map(type, (given["answer"], given["answers"])):
        raise UserError(
            f"{record.place} has a nested question or answer. Write it as text, "
            "or name its part, as in --columns answer=answer.text."
        )
    # A list under `answer` is one answer with several items. Under Inspect's `target`, any will do.
    main = _items(given["answer"]) if given["answer"] is cells["answer"].get("target") else [given["answer"]]
    accepted = map(_text, itertools.chain(main, _alternatives(given["answers"])))
    answers = [answer for answer in dict.fromkeys(accepted) if answer not in ("", _WITHHELD)]
    files = tuple(filter(None, map(_text, _items(given["files"]))))
    level = re.fullmatch(r"(?i)(?:l(?:evel)?\W*)?(\d{1,4})(?:[.,]0+)?(?:e\+?0+)?", _text(given["level"]))
    return Task(
        task_id=_text(given["id"]) or (str(next(numbers)) if numbers else _generated_id(question, files)),
        question=question,
        split=_text(given["split"]) or None,
        level=int(level[1]) if level else None,
        file_names=files,
        reference_answer=answers[0] if answers else None,
        other_answers=tuple(answers[1:]),
        raw=record.raw,
    )


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _alternatives(value: Any) -> list[Any]:
    """Return the accepted answers in a cell: a list, a list written as text, or text separated by `|`."""
    if not isinstance(value, str):
        return _items(value)
    for parse in (json.loads, ast.literal_eval) if value.lstrip().startswith("[") else ():
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return _items(parse(value.strip()))
    return list(value.split("|"))


def _text(value: Any) -> str:
    """Return a cell as stripped text, which is empty for a missing value."""
    if value is None or value != value:  # pandas writes NaN for an empty cell
        return ""
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return (str(value).removesuffix(".0") if isinstance(value, float) else str(value)).strip()


def _generated_id(question: str, files: tuple[str, ...]) -> str:
    """Return an id that stays the same when rows are added, moved or given a corrected answer."""
    return "q-" + hashlib.sha256(json.dumps([question, *files]).encode()).hexdigest()[:12]
