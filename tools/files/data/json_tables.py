"""Find the tables in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tools.files.data.records import Records
from tools.files.source import Block, Source, check_table_size
from tools.files.table import is_header
from tools.files.text import read_text, without_code_fence
from tools.support.context import ToolError

_NOT_SPACE = re.compile(r"\S")
_NOTE_CHARS = 500


def read(source: Source) -> Iterator[Block]:
    text, warning = read_text(source)
    values = list(_parse(without_code_fence(text)))
    document = values[0] if len(values) == 1 else values
    found = list(_find(document, ""))
    if not found and isinstance(document, dict):  # a single record
        found = list(_from_records([document], ""))
    elif isinstance(document, dict):  # such as a total, or the address of the next page
        others = {key: value for key, value in _flatten(document).items() if not isinstance(value, list)}
        if others and not _is_keyed_records(document):
            found[0].notes.append(f"Other values in the file: {_as_text(others)[:_NOTE_CHARS]}")
    for table in found:
        table.name = table.name or source.path.name
        table.notes += filter(None, [warning])
        yield table


def _parse(text: str) -> Iterator[Any]:
    """Yield the values in the text: one for JSON, and one for each line of JSON Lines."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ToolError(
                f"The JSON is not valid at line {error.lineno}, column {error.colno} ({error.msg}). "
                "read() gives its text."
            ) from None
        yield value


def _find(value: Any, path: str) -> Iterator[Records]:
    """Yield the tables at or below a value. Each is named by the keys that lead to it."""
    if isinstance(value, list):
        items = [item for item in value if item is not None]
        if _all_are(dict, items):
            yield from _from_records(items, path)
        elif _all_are(list, items) and not any(isinstance(cell, dict) for row in items for cell in row):
            yield _from_rows(items, path)
        else:
            for index, item in enumerate(value):
                yield from _find(item, f"{path}[{index}]")
    elif _is_keyed_records(value):
        yield from _from_records([{"(key)": key, **record} for key, record in value.items()], path)
    elif _is_columns(value):
        yield _table(path, list(value), list(zip(*value.values(), strict=True)))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("data", "rows") and _all_are(list, item) and _all_are(str, value.get("columns")):
                yield _table(path, value["columns"], item)
            else:
                yield from _find(item, _join(path, key))


def _all_are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _is_keyed_records(value: Any) -> bool:
    """Return whether a value is like {"Ask": {"tons": 4}, "Elm": {"tons": 6}}."""
    if not isinstance(value, dict) or len(value) < 2 or not _all_are(dict, list(value.values())):
        return False
    return bool(set.intersection(*map(set, value.values())))


def _is_columns(value: Any) -> bool:
    """Return whether a value is like {"port": ["Ask", "Elm"], "tons": [4, 6]}."""
    if not isinstance(value, dict) or not _all_are(list, list(value.values())):
        return False
    nested = any(isinstance(cell, dict | list) for column in value.values() for cell in column)
    return not nested and len(set(map(len, value.values()))) == 1


def _from_records(records: list[dict[str, Any]], path: str) -> Iterator[Records]:
    """Yield a table with a column for every key, then a table for each key that holds lists of records."""
    flat = [_flatten(record) for record in records]
    columns = list(dict.fromkeys(key for record in flat for key in record))
    check_table_size(len(columns) * len(flat), 0)
    yield _table(path, columns, [[record.get(key) for key in columns] for record in flat])
    for key in columns:
        inner = [
            {"(parent row)": index, **item}
            for index, record in enumerate(flat)
            if _all_are(dict, record.get(key))
            for item in record[key]
        ]
        if inner:
            yield from _from_records(inner, _join(path, key))


def _from_rows(rows: list[list[Any]], path: str) -> Records:
    if len(rows) > 1 and _all_are(str, rows[0]) and is_header(rows[0], rows[1]):
        return _table(path, rows[0], rows[1:])
    return _table(path, [], rows)


def _table(path: str, names: list[str], rows: list[Any]) -> Records:
    width = max(map(len, [names, *rows]))
    check_table_size(width * len(rows), 0)
    columns = [*names, *(f"column {number}" for number in range(len(names) + 1, width + 1))]
    cells = [[_as_text(cell) if isinstance(cell, dict | list) else cell for cell in row] for row in rows]
    return Records(path, columns, cells if columns else [])


def _flatten(record: dict[str, Any], path: str = "") -> dict[str, Any]:
    """Return {"ship": {"name": "Ida"}} as {"ship.name": "Ida"}."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        name = _join(path, key)
        flat |= _flatten(value, name) if isinstance(value, dict) else {name: value}
    return flat


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
