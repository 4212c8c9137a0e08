"""Finds the rows of a question file in JSON or JSON lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from harness.columns import Columns
from harness.sources.question_row import QuestionRow
from settings import UserError

# Spaces, commas, byte order marks, and comments that start with # or //.
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//).*)*")
_DECODER = json.JSONDecoder(strict=False)
_LITERAL_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


def starts_as_json(text: str) -> bool:
    """Whether text begins with an object or a list, after any comments."""
    return text.startswith(("{", "["), _next_value(text, 0))


def json_rows(text: str, columns: Columns) -> Iterator[QuestionRow]:
    """Yield JSON objects that follow one another, or are in a list, which may be under one key."""
    line = 1
    previous_start = 0
    start = _next_value(text, 0)
    while start < len(text):
        line += text.count("\n", previous_start, start)
        try:
            value, end = _DECODER.raw_decode(text, start)
            literal, _ = _LITERAL_DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            reason = error.msg
            if error.lineno != line:
                reason += f" at line {error.lineno}"
            raise UserError(f"line {line} is not valid JSON ({reason}). Fix or delete it.") from None
        except (RecursionError, ValueError):
            raise UserError(f"line {line} nests too deeply, or has too long a number. Delete it.") from None
        yield from _rows_in(value, literal, line, columns)
        previous_start = start
        start = _next_value(text, end)


def _rows_in(value: Any, literal: Any, line: int, columns: Columns) -> Iterator[QuestionRow]:
    """Yield the rows in one JSON value. `literal` is the same value, with its numbers as text."""
    if isinstance(value, dict):
        key = _key_of_questions(value, columns)
        if key:
            value = value[key]
            literal = literal[key]
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield _as_row(f"item {index + 1} of the list at line {line}", item, literal[index])
    else:
        yield _as_row(f"line {line}", value, literal)


def _as_row(place: str, value: Any, literal: Any) -> QuestionRow:
    if not isinstance(value, dict):
        raise UserError(f'{place} is not an object. Write it as {{"question": "..."}}.')
    return QuestionRow(place, value, literal)


def _key_of_questions(value: dict[str, Any], columns: Columns) -> str | None:
    """Return the key of the one list of questions in a JSON object, unless that is a question itself."""
    outer_columns = set(columns.cells(value)["question"])
    keys = []
    for key, inner in value.items():
        if not (isinstance(inner, list) and inner and isinstance(inner[0], dict)):
            continue
        inner_columns = set(columns.cells(inner[0])["question"])
        # An outer `task` or `prompt` may only describe the file, so it gives way to an inner `question`.
        is_better_named = "question" in inner_columns and "question" not in outer_columns
        if inner_columns and (not outer_columns or is_better_named):
            keys.append(key)
    if len(keys) == 1:
        return keys[0]
    return None


def _next_value(text: str, start: int) -> int:
    """Return the position of the next JSON value, past any spaces, commas and comments."""
    between = _BETWEEN_VALUES.match(text, start)
    assert between  # the pattern also matches nothing
    return between.end()
