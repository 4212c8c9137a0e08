from datetime import date, datetime

import pytest

from tools.files.grid import Grid
from tools.files.grid.as_tables import grid_tables
from tools.files.text import decode

PLAIN = "Town,Zip,Code,Price\nZürich,00501,NA,1234.5\nNîmes,30000,FR,-2\n"
ROWS = [["Zürich", "00501", "NA", 1234.5], ["Nîmes", "30000", "FR", -2]]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.replace("\n", "\r").encode("mac-roman"),
        PLAIN.replace(",", ";").replace("1234.5", "1.234,5").replace("\n", "\r\n").encode("cp1252"),
        PLAIN.replace("1234.5", '"1,234.50"'),
        "sep=|\n" + PLAIN.replace(",", "|"),
        "Prices, spring\nMade on,2024-01-01\n\n" + PLAIN.replace("\nN", "\n,,,\nN"),
    ],
    ids=["plain", "mark", "tabs", "no mark", "mac", "german", "grouped", "hint", "titles"],
)
def test_variants_give_the_same_table(table_of, content):
    table = table_of("towns.csv", content)
    assert (table["columns"], table["rows"]) == (["Town", "Zip", "Code", "Price"], ROWS)


def test_the_text_is_literal_and_says_what_was_inferred(text_of):
    assert text_of("a.csv", 'Année;Prix\n2020;"1,50"\n'.encode("cp1252")).splitlines() == [
        "## a.csv (A1:B2; separator ';'; decimal comma; the encoding, cp1252, is a guess: "
        "tables(source, encoding=...) takes another)",
        "|1|A:Année|B:Prix|",
        "|2|2020|1,50|",
    ]


def test_an_unclosed_quote_swallows_no_rows(table_of):
    table = table_of("a.csv", 'name,size\npipe,"5\nnail,2\nbolt,3\n')
    assert table["rows"] == [["pipe", 5], ["nail", 2], ["bolt", 3]]
    assert "unbalanced" in table["notes"][0]


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1,2\n3,4\n", ["A", "B"], [[1, 2], [3, 4]]),
        ("name,tags\n" + "A,x;y;z\n" * 9, ["name", "tags"], [["A", "x;y;z"]] * 9),
        ("note\nsalt; pepper\noil; vinegar\n", ["note"], [["salt; pepper"], ["oil; vinegar"]]),
        ("note\nsalt, pepper\noil\n", ["note"], [["salt, pepper"], ["oil"]]),
        ("tags\na;b\nc;d;e\nf\n", ["tags"], [["a;b"], ["c;d;e"], ["f"]]),
        ("Stock\nitem; left\noil; 4\n", ["item", "left"], [["oil", 4]]),
        ("Staff\nname;town\nAnn;Oslo\n", ["name", "town"], [["Ann", "Oslo"]]),
        ("Weight\n1,5\n2,25\n", ["Weight"], [[1.5], [2.25]]),
        ("Land,2020,2021\nPeru,1,2\n", ["Land", "2020", "2021"], [["Peru", 1, 2]]),
        ("Land,2020\nPeru,1\nChad,2\n", ["Land", "2020"], [["Peru", 1], ["Chad", 2]]),
        ("Ann,1990\nBo,1985\n", ["A", "B"], [["Ann", 1990], ["Bo", 1985]]),
        ("Size,1,2,3\nS,0.5,0.7,0.9\n", ["Size", "1", "2", "3"], [["S", 0.5, 0.7, 0.9]]),
        (",x\n0,5\n1,6\n", ["A", "x"], [[0, 5], [1, 6]]),
        ('a,a\n"two\nlines",1,extra\n', ["a", "a (2)", "C"], [["two\nlines", 1, "extra"]]),
    ],
)
def test_shapes(table_of, content, columns, rows):
    table = table_of("a.txt", content)
    assert (table["columns"], table["rows"]) == (columns, rows)


@pytest.mark.parametrize(
    ("texts", "values", "note"),
    [
        (["$1,200.50", "($3)", "-$4"], [1200.5, -3, -4], "in $"),
        (["12,5 %", "7 %"], [12.5, 7], "in %"),
        (["1 234", "−5", "1e3", "12,34,567", "7[a]"], [1234, -5, 1000, 1234567, 7], "7[a] was read as 7"),
        (["$1", "€2"], ["$1", "€2"], "units differ"),
        (["12E3", "7"], ["12E3", 7], "may be a code, or 12000"),
        (["12E3", "1.5E-2"], [12000, 0.015], ""),
        (["(3)", "7"], ["(3)", 7], "may mean -3, or 3"),
        (["2019-", "2004"], ["2019-", 2004], "left as written"),
        (["12\n150", "7"], ["12\n150", 7], "left as text"),
        (["5%", "7"], [5, 7], "only values such as 5% are in %"),
        (["5%", 0.07], ["5%", 0.07], "left as written"),
        (["1.1", "1.10"], [1.1, 1.1], ""),
        (["1.1", "1.10", "1.9"], ["1.1", "1.10", "1.9"], "may be versions"),
        (["1,234", "5"], [1234, 5], "read as 1234, and may mean 1.234"),
        (["1.5", "NA", " "], [1.5, "NA", None], "left as text"),
        (["1984", "Emma", "Dune", "Ulysses", "Kim"], ["1984", "Emma", "Dune", "Ulysses", "Kim"], ""),
        (["13/02/2024", "01/03/2024"], [date(2024, 2, 13), date(2024, 3, 1)], ""),
        (["01/02/2024"], ["01/02/2024"], "day or the month"),
        (["5 Sept 2021", "March 3, 2020"], [date(2021, 9, 5), date(2020, 3, 3)], ""),
        (["2/13/2024 1:05 PM"], [datetime(2024, 2, 13, 13, 5)], ""),
    ],
)
def test_columns_are_typed_or_the_doubt_is_noted(texts, values, note):
    (table,) = grid_tables(Grid.from_records("", ["x"], [[text] for text in texts]))
    assert [row[0] for row in table["rows"]] == values
    assert note in "".join(table["notes"])
    assert bool(note) == bool(table["notes"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Müller’s café, 5 €", "cp1252"),
        ("Item,Price\nBread,£1.20\nMilk,£0.95", "cp1252"),
        ("Town,Count\nTromsø,4", "cp1252"),
        ("Name,Count\nPeña,4", "cp1252"),
        ("São Paulo, Bogotá, España", "cp1252"),
        ("Łódź, Kraków, Gdańsk, Wrocław", "cp1250"),
        ("Přerov, České Budějovice", "cp1250"),
        ("İstanbul, Eskişehir, Muğla", "cp1254"),
        ("Köln, Düsseldorf, Gießen", "cp850"),
        ("город,Москва\nгород,Новосибирск", "cp1251"),
        ("город,Москва\nгород,Новосибирск", "koi8-r"),
        ("πόλη,Αθήνα\nπόλη,Θεσσαλονίκη", "iso8859-7"),
        ("עיר,ירושלים\nעיר,תל אביב", "cp1255"),
        ("مدينة,القاهرة\nمدينة,الرياض", "cp1256"),
        ("名前,住所\n山田さん,東京都の千代田区です\nすずき,大阪に住んでいます", "cp932"),
        ("姓名,城市\n张三,北京是中国的首都\n李四,我们在上海工作", "gb18030"),
        ("이름,도시\n김민수,서울에 살고 있습니다\n이지은,부산에서 일합니다", "cp949"),
    ],
)
def test_old_encodings_are_guessed_and_said_to_be(text, encoding):
    decoded, note = decode(text.encode(encoding))
    assert decoded == text
    assert "is a guess" in note


def test_the_site_or_the_machine_says_which_region_a_file_is_from(monkeypatch):
    data = "Name,Count\nPeńa,4".encode("cp1250")
    assert "Peńa" in decode(data, url="https://example.pl/a.csv")[0]
    monkeypatch.setattr("locale.getencoding", lambda: "cp1250")
    assert "Peńa" in decode(data)[0]
    assert "Peña" in decode(data, url="https://example.org/a.csv")[0]


def test_a_chosen_encoding_outranks_a_declared_one():
    assert decode("ř".encode("cp1250"), "text/html; charset=cp1252", chosen="cp1250") == ("ř", "")
    assert "not valid in utf-8" in decode(b"a\xf8", chosen="utf-8")[1]


@pytest.mark.parametrize("text", ["BMI,Größe\n", "MZ,Moçambique\n", "a,b\n" * 100_000 + "Zürich\n"], ids=len)
def test_utf8_is_read_whatever_it_starts_with(text):
    assert decode(text.encode()) == (text, "")


@pytest.mark.parametrize(
    ("data", "charset"),
    [
        ("“£5”".encode("cp1252"), "ISO-8859-1"),
        ("“£5”".encode(), "ISO-8859-1"),
        ("“£5”".encode(), "unheard-of"),
    ],
)
def test_a_wrong_or_loose_charset_from_the_server_does_no_harm(data, charset):
    assert decode(data, f"text/html; charset={charset}") == ("“£5”", "")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_a_data_file_is_not_utf8_just_because_the_server_says_so(encoding):
    assert decode(PLAIN.encode(encoding), "text/plain; charset=utf-8")[0] == PLAIN


def test_a_stray_byte_in_a_served_page_costs_one_character():
    assert decode("<p>Zürich".encode() + b"\xe9!", "text/html; charset=utf-8")[0] == "<p>Zürich\ufffd!"
