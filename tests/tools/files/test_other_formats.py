"""Formats that no library here can write. Each file is the smallest that its specification allows."""

import struct
from datetime import date

import pytest

from tools import ToolError
from tools.builtin import cells, read, tables


def word_97(runs):
    """Return the streams of a .doc file. A run is its text, and its characters' and paragraph's settings."""
    text_at, ends = 1024, [1024]
    for text, _, _ in runs:
        ends.append(ends[-1] + len(text))

    def page(bounds, settings, entry_size):
        head, tail = struct.pack(f"<{len(bounds)}I", *bounds), b""
        for setting in settings:
            head += bytes([(200 + len(tail)) // 2]).ljust(entry_size, b"\0")
            tail += setting + bytes(len(setting) % 2)
        return (head.ljust(200, b"\0") + tail).ljust(511, b"\0") + bytes([len(settings)])

    characters = page(ends, [bytes([len(setting)]) + setting for _, setting, _ in runs], 1)
    closing = {end: run[2] for end, run in zip(ends[1:], runs, strict=True) if run[0][-1] in "\r\a"}
    settings = [bytes([(len(s) + 4) // 2, 0, 0]) + s + bytes(1 - len(s) % 2) for s in closing.values()]
    paragraphs = page([text_at, *closing], settings, 13)
    length = ends[-1] - text_at
    table = struct.pack("<6I", text_at, ends[-1], 3, text_at, ends[-1], 4)
    table += struct.pack("<B3IHIH", 2, 16, 0, length, 0, 0x40000000 | text_at * 2, 0)
    head = bytearray(text_at)
    for at, form, *values in [
        (0, "HH6xH", 0xA5EC, 0xC1, 0x1200),
        (32, "H28xH12xI", 14, 22, length),
        (152, "H", 93),
        (250, "4I", 0, 12, 12, 12),
        (418, "2I", 24, 21),
    ]:
        struct.pack_into(f"<{form}", head, at, *values)
    text = "".join(text for text, _, _ in runs).encode().ljust(512, b"\0")
    return {"WordDocument": bytes(head) + text + characters + paragraphs, "1Table": table}


def test_an_old_word_file_with_a_deletion_and_a_table(context, put, compound):
    deleted, in_table = b"\0\x08\1", b"\x16\x24\1"
    row_end = in_table + b"\x17\x24\1" + struct.pack("<HHB3H40x", 0xD608, 48, 2, 0, 900, 1800)
    runs = [("On ", b"", b""), ("Monday", deleted, b""), ("Friday\r", b"", b"")]
    for row in (["Tin", "Grams"], ["Round", ""], ["Flat", "80"]):
        runs += [*((f"{cell}\a", b"", in_table) for cell in row), ("\a", b"", row_end)]
    name = put("a.doc", compound(word_97([*runs, ("\r", b"", b"")])))
    assert read(context, name).splitlines()[-4:] == ["On Friday", "|Tin|Grams|", "|Round||", "|Flat|80|"]
    assert tables(context, name)[0]["rows"] == [["Round", None], ["Flat", 80]]


@pytest.mark.parametrize("start", [(0xA5DC, 101), (0xA699, 104)], ids=["Word 6", "East Asian Word 95"])
def test_a_word_6_file_gives_its_text(text_of, compound, start):
    text = b"See page \x13 PAGEREF tins \x142\x15.\rTin\aNet\rgrams\a\aFlat\a80\a\a"
    stream = struct.pack("<HH20xII", *start, 32, 32 + len(text)) + text + b"Times New Roman"
    warning, *lines = text_of("a.doc", compound({"WordDocument": stream})).splitlines()
    assert "text only" in warning
    assert lines == ["See page 2.", "Tin|Net grams", "Flat|80"]


def test_a_binary_workbook(context, put, zipped):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def row(number, *values):
        stored = [(6, text(v)) if isinstance(v, str) else (5, struct.pack("<d", v)) for v in values]
        found = (record(kind, struct.pack("<I4x", n) + body) for n, (kind, body) in enumerate(stored, 1))
        return record(0, struct.pack("<I13x", number)) + b"".join(found)

    rows = row(1, "item", "left") + row(2, "oil", 4)
    link = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": link.format(f"{kinds}/officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(156, bytes(8) + text("r") + text("Stock")) + record(144) + record(157),
        "xl/_rels/workbook.bin.rels": link.format(f"{kinds}/worksheet", "worksheets/a.bin"),
        "xl/worksheets/a.bin": record(148, bytes(16)) + record(145) + rows + record(146) + record(130),
    }
    name = put("a.xlsb", zipped(parts))
    heading, *lines = read(context, name).splitlines()
    assert heading.startswith("## Stock (A1:C3; values only")
    assert lines == ["|2|B:item|C:left|", "|3|oil|4|"]
    assert tables(context, name)[0]["rows"] == [["oil", 4]]
    assert cells(context, name)["C3"]["value"] == 4


def test_a_dbase_table(context, put):
    fields = [(b"TOWN", b"C", 12), (b"TONS", b"N", 4), (b"SEEN", b"D", 8)]
    rows = [" Москва        1220240229", "*Gone           120240101", " Новосибирск  n/a        "]
    content = struct.pack("<4BIHH20x", 3, 124, 1, 1, len(rows), 129, 25)
    content += b"".join(struct.pack("<11sc4xB15x", *field) for field in fields)
    name = put("a.dbf", content + f"\r{''.join(rows)}\x1a".encode("cp1251"))
    text = read(context, name)
    assert "cp1251, is a guess" in text
    assert "deleted, and left out: 1\n|TOWN|TONS|SEEN|\n|Москва|12|2024-02-29|" in text
    assert tables(context, name)[0]["rows"] == [
        ["Москва", 12, date(2024, 2, 29)],
        ["Новосибирск", "n/a", None],
    ]
    assert cells(context, name)["B2"]["value"] == 12


@pytest.fixture
def book():
    page = '<?xml version="1.0"?><html><head><title/><style/></head><body>{}</body></html>'
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="in/book.opf"/></container>',
        "in/book.opf": """<package><metadata><title>Tides</title></metadata><manifest>
          <item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/><item id="x" href="x.xhtml"/></manifest>
          <spine><itemref idref="z"/><itemref idref="a"/><itemref idref="x"/></spine></package>""",
        "in/a b.xhtml": page.format(
            "<table><tr><th>Port</th><th>m</th></tr><tr><td>Ask</td><td>4</td></tr></table>"
        ),
        "in/z.xhtml": page.format("<h1>First</h1><p>High water.</p>"),
    }


def test_a_book_is_read_in_the_order_of_its_spine(context, put, zipped, book):
    name = put("a.epub", zipped(book))
    assert read(context, name).splitlines() == [
        *["[title: Tides]", "[a_epub/in/z.xhtml]", "# First", "High water."],
        *["[a_epub/in/a b.xhtml]", "|Port|m|", "|Ask|4|", "[in/x.xhtml is missing from the file.]"],
    ]
    assert tables(context, name)[0]["rows"] == [["Ask", 4]]


def test_a_chapter_is_styled_by_the_sheets_that_it_links(text_of, zipped, book):
    book["in/book.opf"] = book["in/book.opf"].replace("<item ", '<item id="s" href="s/a.css"/><item ', 1)
    book["in/s/a.css"] = (
        ".up{position:relative;top:-.33em;font-size:.58em} .old{text-decoration:line-through}"
    )
    book["in/z.xhtml"] = (
        '<link rel="stylesheet" href="s/a.css"/><p>10<span class="up">3</span> <span class="old">40</span></p>'
    )
    assert "10^3 ~~40~~" in text_of("a.epub", zipped(book))


def test_a_copy_protected_book_says_so(text_of, zipped, book):
    locks = {"META-INF/encryption.xml": '<encryption><CipherReference URI="in/z.xhtml"/></encryption>'}
    with pytest.raises(ToolError, match="copy-protected"):
        text_of("a.epub", zipped(book | locks))
