"""Find the tables in JSON and JSON Lines."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.grid.header import is_header
from tools.files.input_file import InputFile
from tools.files.sheets.csv_file import encoding_facts
from tools.files.size_limits import check_table_size
from tools.files.text import read_text, without_code_fence
from tools.support.context import ToolError

_NOT_SPACE = re.compile(r"\S")
_NOTE_CHARS = 500


def read(source: InputFile) -> Iterator[Block]:
    """Yield each table in the file. One at the top level is named after the file."""
    text, encoding_warning = read_text(source)
    values = list(_parse(without_code_fence(text)))
    root = values[0] if len(values) == 1 else values
    for table in _all_tables(root):
        table.facts += encoding_facts(encoding_warning)
        yield replace(table, name=table.name or source.path.name)


def _parse(text: str) -> Iterator[Any]:
    """Yield the values in the text: one for JSON, and one for each line of JSON Lines."""
    decoder = json.JSONDecoder(strict=False)
    end = 0
    while next_character := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, next_character.start())
        except json.JSONDecodeError as error:
            raise ToolError(
                f"The JSON is not valid at line {error.lineno}, column {error.colno} ({error.msg}). "
                "read() gives its text."
            ) from None
        yield value


def _all_tables(root: Any) -> list[Grid]:
    """Return the tables in a file's value. The first has a note with the single values that are in none."""
    tables = list(_find_tables(root, path=""))
    if not isinstance(root, dict) or _is_keyed_records(root):
        return tables
    if not tables:  # the file is a single record
        return list(_from_records([root], path=""))
    others = {}  # such as a total, or the address of the next page
    for key, value in _flatten(root).items():
        if not isinstance(value, list):
            others[key] = value
    if others:
        tables[0].facts.append(f"Other values in the file: {_as_text(others)[:_NOTE_CHARS]}")
    return tables


def _find_tables(value: Any, path: str) -> Iterator[Grid]:
    """Yield the tables at or below a value. Each is named by the keys that lead to it."""
    if isinstance(value, list):
        yield from _tables_in_list(value, path)
    elif isinstance(value, dict):
        yield from _tables_in_object(value, path)


def _tables_in_list(items: list[Any], path: str) -> Iterator[Grid]:
    present = [item for item in items if item is not None]
    if _is_list_of(dict, present):
        yield from _from_records(present, path)
    elif _is_list_of(list, present) and not _has_cell_of(dict, present):
        yield _from_rows(present, path)
    else:
        for index, item in enumerate(items):
            yield from _find_tables(item, f"{path}[{index}]")


def _tables_in_object(members: dict[str, Any], path: str) -> Iterator[Grid]:
    if _is_keyed_records(members):
        records = [{"(key)": key, **record} for key, record in members.items()]
        yield from _from_records(records, path)
    elif _is_columns(members):
        rows = list(zip(*members.values(), strict=True))
        yield _table(path, list(members), rows)
    else:
        has_column_names = _is_list_of(str, members.get("columns"))
        for key, item in members.items():
            if has_column_names and key in ("data", "rows") and _is_list_of(list, item):
                yield _table(path, members["columns"], item)
            else:
                yield from _find_tables(item, _join(path, key))


def _is_list_of(kind: type, value: Any) -> bool:
    """Return whether a value is a list with at least one item, and only items of this kind."""
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(item, kind) for item in value)


def _has_cell_of(kind: type, lists: list[list[Any]]) -> bool:
    cells = itertools.chain.from_iterable(lists)
    return any(isinstance(cell, kind) for cell in cells)


def _is_keyed_records(members: dict[str, Any]) -> bool:
    """Return whether an object is like {"Ask": {"tons": 4}, "Elm": {"tons": 6}}."""
    records = list(members.values())
    if len(records) < 2 or not _is_list_of(dict, records):
        return False
    shared_keys = set(records[0]).intersection(*records[1:])
    return bool(shared_keys)


def _is_columns(members: dict[str, Any]) -> bool:
    """Return whether an object is like {"port": ["Ask", "Elm"], "tons": [4, 6]}."""
    columns = list(members.values())
    if not _is_list_of(list, columns):
        return False
    if _has_cell_of(dict, columns) or _has_cell_of(list, columns):
        return False
    lengths = {len(column) for column in columns}
    return len(lengths) == 1


def _from_records(records: list[dict[str, Any]], path: str) -> Iterator[Grid]:
    """Yield a table with a column for every key, then a table for each key that holds lists of records."""
    flat_records = [_flatten(record) for record in records]
    all_keys = itertools.chain.from_iterable(flat_records)
    columns = list(dict.fromkeys(all_keys))
    check_table_size(len(columns) * len(flat_records))
    rows = []
    for record in flat_records:
        rows.append([record.get(key) for key in columns])
    yield _table(path, columns, rows)
    for key in columns:
        if nested := _nested_records(flat_records, key):
            yield from _from_records(nested, _join(path, key))


def _nested_records(parents: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    """Return the records that the parents list under a key, each with its parent's index."""
    nested = []
    for index, parent in enumerate(parents):
        if _is_list_of(dict, parent.get(key)):
            for record in parent[key]:
                nested.append({"(parent row)": index, **record})
    return nested


def _from_rows(rows: list[list[Any]], path: str) -> Grid:
    """Return a list of lists as a table. The first names the columns if it looks like a header."""
    first, *others = rows
    if others and _is_list_of(str, first) and is_header(first, others[0]):
        return _table(path, first, others)
    return _table(path, [], rows)


def _table(path: str, names: list[str], rows: list[Any]) -> Grid:
    """Return a table with a name for every column. A list or an object in a cell is written as JSON."""
    width = max(len(row) for row in [names, *rows])
    check_table_size(width * len(rows))
    if width == 0:
        return Grid.from_records(path, columns=[], rows=[])
    unnamed = [f"column {number}" for number in range(len(names) + 1, width + 1)]
    flat_rows = []
    for row in rows:
        flat_rows.append([_as_text(cell) if isinstance(cell, dict | list) else cell for cell in row])
    return Grid.from_records(path, names + unnamed, flat_rows)


def _flatten(record: dict[str, Any], path: str = "") -> dict[str, Any]:
    """Return {"ship": {"name": "Ida"}} as {"ship.name": "Ida"}."""
    flat = {}
    for key, value in record.items():
        name = _join(path, key)
        if isinstance(value, dict):
            flat.update(_flatten(value, name))
        else:
            flat[name] = value
    return flat


def _join(path: str, key: str) -> str:
    if not path:
        return key
    return f"{path}.{key}"


def _as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
