"""JSON, JSON Lines and SQLite as tables."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tools import ToolError
from tools.builtin import cells, read, tables

PORTS = [{"port": "Ask", "tons": 4}, {"port": "Elm", "tons": 6.5}]
ROWS = [["Ask", 4], ["Elm", 6.5]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(PORTS)),
        ("no-suffix", json.dumps(PORTS, indent=2)),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, PORTS))),
        ("a.json", json.dumps({"reply": {"count": 2, "items": PORTS}})),
        ("a.json", json.dumps({"port": ["Ask", "Elm"], "tons": [4, 6.5]})),
        ("a.json", json.dumps([["port", "tons"], *ROWS])),
        ("a.json", json.dumps({"columns": ["port", "tons"], "index": [0, 1], "data": ROWS})),
        ("a.json", json.dumps([{"page": 1}, PORTS])),
    ],
)
def test_the_usual_shapes_give_the_same_table(context, put, name, text):
    [table] = tables(context, put(name, text))
    assert (table["columns"], table["rows"]) == (["port", "tons"], ROWS)


def test_ragged_and_nested_records(context, put):
    trips = [
        {"ship": {"name": "Ida"}, "day": "2024-02-13", "code": "007"},
        {"late": True, "ship": {"name": "Uma"}, "calls": PORTS},
    ]
    outer, inner = tables(context, put("a.json", json.dumps({"next": "/page/2", "trips": trips})))
    assert (outer["name"], outer["columns"]) == ("trips", ["ship.name", "day", "code", "late", "calls"])
    assert outer["rows"] == [
        ["Ida", date(2024, 2, 13), "007", None, None],
        ["Uma", None, None, True, json.dumps(PORTS)],
    ]
    assert "/page/2" in outer["notes"][0]
    assert (inner["name"], inner["rows"]) == ("trips.calls", [[1, "Ask", 4], [1, "Elm", 6.5]])


def test_records_by_key_and_a_single_record(table_of):
    assert table_of("a.json", '{"Ask": {"tons": 4}, "Elm": {"tons": 6.5}}')["rows"] == ROWS
    assert table_of("b.jsonl", json.dumps(PORTS[0]))["rows"] == ROWS[:1]


def test_json_in_an_archive(table_of, zipped):
    assert table_of("a.zip", zipped({"notes.txt": "a,b\n1,2", "a.json": json.dumps(PORTS)}))["rows"] == ROWS


@pytest.mark.parametrize(
    ("text", "message"), [('{"a": 1}\n{"a": ?}', "line 2"), ("[]", "No table"), ("[{}]", "No table")]
)
def test_json_without_a_table_says_why(table_of, text, message):
    with pytest.raises(ToolError, match=message):
        table_of("a.json", text)


@pytest.fixture
def database(context):
    with closing(sqlite3.connect(context.workspace / "a #1.db", isolation_level=None)) as connection:
        connection.executescript(
            '''PRAGMA synchronous = off; CREATE TABLE "port ""calls""" (port TEXT, tons, seal BLOB);
            INSERT INTO "port ""calls""" VALUES ('Ask', 4, x'0001'), ('Elm', 6.5, NULL);
            CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
            CREATE TABLE long AS SELECT i FROM endless LIMIT 1500;'''
        )
        yield connection


def test_a_database_is_read_and_not_changed(context, database):
    before = {path: path.read_bytes() for path in context.workspace.glob("a*")}
    calls, long = tables(context, "a #1.db")
    assert (calls["name"], calls["rows"]) == ('port "calls"', [["Ask", 4, b"\0\1"], ["Elm", 6.5, None]])
    assert len(long["rows"]) == 1500
    text = read(context, "a #1.db")
    assert "|Ask|4|[2 bytes]|" in text and "CREATE VIEW endless" in text
    assert "Rows: 1500. The first 1000 follow" in text and "|1001|" not in text
    assert {path: path.read_bytes() for path in context.workspace.glob("a*")} == before


def test_rows_still_in_the_log_are_read(context, database):
    database.executescript("PRAGMA journal_mode = wal; INSERT INTO long VALUES (0)")
    assert len(tables(context, "a #1.db")[1]["rows"]) == 1501


def test_a_damaged_database_says_so(text_of):
    with pytest.raises(ToolError, match="damaged"):
        text_of("a.db", b"SQLite format 3\0" + b"\7" * 500)


def test_cells_passes_over_empty_objects_and_lists(context, put):
    assert cells(context, put("a.json", "{}")) == {}
    found = cells(context, put("b.json", '{"first": [{}], "second": [["port", "tons"], [], ["Elm", 6]]}'))
    assert (found["A1"]["value"], found["B3"]["value"]) == ("port", 6)
