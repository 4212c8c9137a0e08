"""Says which column of a question file holds what: by its usual names, or by the user's --columns."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from settings import UserError

# The columns that may hold each field of a task, best first, and spelt as `column_key` gives them.
USUAL_NAMES = {
    "id": ("taskid", "id"),
    "question": ("question", "problem", "prompt", "input", "query", "task"),
    "answer": (
        "finalanswer",
        "referenceanswer",
        "answer",
        "expectedanswer",
        "trueanswer",
        "groundtruth",
        "target",
        "goldanswer",
    ),
    "answers": (
        "answers",
        "acceptedanswers",
        "otheranswers",
        "goldenanswers",
        "targets",
        "aliases",
        "answeraliases",
    ),
    "level": ("level",),
    "split": ("split",),
    "files": ("filename", "filenames", "file", "files", "attachment", "attachments", "filepath"),
}
_FIELD_SPELLINGS = {"taskid": "id", "file": "files", "filename": "files", "filenames": "files"}
_MOST_HEADER_CHARS = 300  # in a message


def column_key(name: str) -> str:
    """Return a column's name in lower case, without spaces, hyphens and underscores."""
    return re.sub(r"[\s_\ufeff-]", "", name.lower())


class Columns:
    """The column names to look for. `choices` has items like `question=Prompt`, or `id=` to use no column."""

    def __init__(self, choices: Iterable[str] = ()) -> None:
        self.chosen = _parse_choices(choices)
        """The column that the user chose for a field, as they typed it."""

        chosen_keys = {column_key(column) for column in self.chosen.values()}
        self._keys_by_field: dict[str, list[str]] = {}
        for field, usual_keys in USUAL_NAMES.items():
            if field not in self.chosen:
                keys = [key for key in usual_keys if key not in chosen_keys]
            elif column_key(self.chosen[field]):
                keys = [column_key(self.chosen[field])]
            else:
                keys = []
            self._keys_by_field[field] = keys

    def fields_in(self, header: Iterable[str]) -> set[str]:
        """Return the fields that have a column among these names."""
        header_keys = {column_key(name) for name in header}
        return {field for field, keys in self._keys_by_field.items() if header_keys.intersection(keys)}

    def cells(self, row: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        """Return, for each field, the row's cells that may hold it: best first, and by `column_key`."""
        if self.chosen:
            row = with_nested_values(row)
        values = {column_key(name): value for name, value in row.items()}
        cells = {}
        for field, keys in self._keys_by_field.items():
            cells[field] = {key: values[key] for key in keys if key in values}
        return cells

    def no_question(self, header: Iterable[str]) -> UserError:
        """Return the error for a file whose columns are `header`, none of which holds the question."""
        wanted = self.chosen.get("question") or "question"
        names = ", ".join(name for name in header if name)
        beginning = names[:_MOST_HEADER_CHARS] or "nothing"
        return UserError(
            f"it has no column named {wanted}. Name the columns in its "
            f"first row, or pass --columns question=NAME,answer=NAME. It begins with: {beginning}"
        )


def _parse_choices(choices: Iterable[str]) -> dict[str, str]:
    """Return the items of --columns as a dict from field to column."""
    chosen = {}
    for choice in choices:
        typed_field, equals, column = choice.partition("=")
        field = column_key(typed_field)
        field = _FIELD_SPELLINGS.get(field, field)
        if not equals or field not in USUAL_NAMES:
            raise UserError(
                f"--columns has {choice}. Write FIELD=COLUMN, as in question=Prompt. "
                f"The fields are {', '.join(USUAL_NAMES)}."
            )
        chosen[field] = column.strip()
    return chosen


def with_nested_values(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the row's cells, and the parts of each that is an object, by names such as `answer.text`."""
    values = dict(row)
    for name, value in row.items():
        if isinstance(value, dict):
            for inner_name, inner_value in value.items():
                values[f"{name}.{inner_name}"] = inner_value
    return values
