import base64
import json

import openpyxl
import pytest

from tools import ToolError
from tools.builtin import cells, tables
from tools.files.names import file_kind


def test_kinds_by_name():
    names = ["a.XLSX", "b.py", "c.png", "d.m4a", "e.mov", "f.unknown", "g"]
    assert [*map(file_kind, names)] == [
        "Excel workbook",
        "Python script",
        "image",
        "audio",
        "video",
        "file",
        "file",
    ]


def test_content_counts_for_more_than_the_name(text_of):
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    assert "|1|1|2|" in text_of("sheet.pdf", book)
    assert "|a|b|" in text_of("export.xls", "<table><tr><td>a<td>b</table>")
    assert "|2|1|2|" in text_of("tabs.xls", "a\tb\n1\t2\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.py", "def f():\n\n\treturn '<html>'  # é\n"),
        ("a.txt", "  H  |  H\n-----+-----\n1, 2, 3\n"),
        ("notes.txt", "BM is short for it. ID3 too.\n"),
        ("a.json", '{"exact": 1.10, "big": 12345678901234567890, "twice": 1, "twice": 2}'),
        ("a.xml", '<?xml version="1.0"?>\n<a b="c">d &amp; e</a>'),
    ],
)
def test_text_is_given_as_it_is(text_of, name, content):
    assert text_of(name, content) == content


def test_json_on_one_line_gets_lines_and_letters(text_of):
    records = [{"name": "Åsa],", "n": n} for n in range(200)]
    text = text_of("a.jsonld", json.dumps(records))
    assert text.splitlines()[1] == '{"name": "Åsa],", "n": 1},'
    assert json.loads(text) == records


def test_notebooks_show_their_outputs(context, text_of, png):
    outputs = [
        {"output_type": "stream", "text": ["\x1b[31m42\x1b[0m\n"]},
        {"output_type": "error", "ename": "KeyError", "evalue": "'k'"},
        {"output_type": "display_data", "data": {"image/png": base64.b64encode(png).decode()}},
    ]
    text = text_of(
        "a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": "f()", "outputs": outputs}]})
    )
    assert "f()\n```\n[Output] 42\n[Output] KeyError: 'k'\n[Output] [Picture " in text
    assert (context.workspace / text.rpartition(" ")[2][:-1]).read_bytes() == png


def test_protein_structures_are_counted_and_kept_whole(text_of):
    atom = "ATOM      1  N   MET B   1      10.000  20.000  30.000  1.00  0.00           N"
    summary, *lines = text_of("a.pdb", f"{atom}  \n{atom}").splitlines()
    assert "2 ATOM and 0 HETATM records in 1 model(s); chains B." in summary
    assert lines == [atom, atom]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.txt", b"\xef\xbb\xbf\r\n", "empty"),
        ("a.xlsx", b"PK\3\4 cut short", "damaged"),
        ("a.pdf", b"%PDF-1.7 cut short", "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        ("a.docx", bytes(range(32)), "does not start as any Word document"),
        ("a.bin", bytes(range(32)), "has no reader"),
        ("a.xlsx", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_unreadable_files_say_why(text_of, name, content, message):
    with pytest.raises(ToolError, match=message):
        text_of(name, content)
    assert text_of("next.txt", "still working") == "still working"


def test_data_tools_say_when_there_is_no_data(context, put):
    name = put("a.html", "<p>Only words</p>")
    with pytest.raises(ToolError, match="No table"):
        tables(context, name)
    with pytest.raises(ToolError, match="not a spreadsheet"):
        cells(context, name)
