import re

from tests.fakes.server import Reply
from tools import files
from tools.builtin import read, tables

PAGE = """<!doctype html><title>Moths</title><style>p { color: red }</style>
<nav><a href="/shop">Shop</a></nav><div class="cookie-banner">We use cookies</div>
<main><h1>Moths</h1><p>About 10<sup>5</sup> kinds, says <a href="../a b.html">this <b>list</b></a>.
<ol start="3"><li>Luna<ul><li>green</ul><li>Atlas</ol><img src="m.png" alt="A moth"><pre>a\n  b</pre>
<nav class="pagination"><a href="?p=2">Next</a></nav></main><footer>Since 1999</footer>"""
TABLE = """<table><caption>Catch</caption>
<tr><th rowspan=2>Year<th colspan=2>Count<tr><th>Day<th>Night
<tr><td rowspan=2><a href="/y_(1)">2020</a><td><span style="display:none">0001</span>1,200.5<td><b>3</b>
<tr><td style="background:#f00">4<td>5<sup>[1]</sup></table>"""


def test_a_page_keeps_its_content_and_sets_its_menus_aside(context, put):
    path = context.workspace / put("page", PAGE)
    *lines, menus = files.read(context, path, "https://example.org/x/y/z", "text/html").text().splitlines()
    assert lines == [
        "# Moths",
        "About 10^5 kinds, says [this **list**](https://example.org/x/a%20b.html).",
        "3. Luna",
        "  - green",
        "4. Atlas",
        "![A moth](https://example.org/x/y/m.png)",
        *["```", "a", "  b", "```"],
        "[Next](https://example.org/x/y/z?p=2)",
    ]
    assert "[Shop](https://example.org/shop)" in read(context, re.search(r"read\('(.+)'\)", menus)[1])


def test_spans_are_filled_in(text_of):
    assert text_of("a.html", TABLE).splitlines() == [
        "Catch",
        "|Year|Count / Day|Count / Night|",
        "|[2020](/y_(1))|1,200.5|**3**|",
        "|[2020](/y_(1))|4 {fill red}|5[1]|",
    ]


def test_tables_at_an_address(make_context, serve):
    server = serve(lambda request: Reply(TABLE))
    (table,) = tables(make_context(allowed_private_hosts=["127.0.0.1"]), f"{server.url}/catch")
    assert (table["name"], table["rows"]) == ("Catch", [[2020, 1200.5, 3], [2020, 4, 5]])


def test_a_table_that_only_places_things_is_not_a_table(context, put):
    name = put("a.html", f"<table><tr><td>Side<td><h2>Main</h2>{TABLE}</table>")
    assert [table["name"] for table in tables(context, name)] == ["Catch"]


def test_the_servers_charset_is_honoured(context, put):
    path = context.workspace / put("index.php", "<p>да</p>".encode("koi8-r"))
    assert (
        files.read(context, path, "https://example.org/index.php", "text/html; charset=KOI8-R").text() == "да"
    )


def test_plain_text_that_is_served_as_html_keeps_its_lines(context, put):
    path = context.workspace / put("data", "1  2\n3  4")
    assert files.read(context, path, "https://example.org/data", "text/html").text() == "1  2\n3  4"


def test_a_page_built_by_scripts_says_so_and_gives_its_data(text_of):
    text = text_of(
        "a.html", '<div id=app></div><script type="application/json">{"n": 7}</script><script src=a.js>'
    )
    assert '{"n":7}' in text
    assert "Scripts may build this page" in text


def test_text_survives_unclosed_and_stray_tags(text_of):
    assert text_of("a.html", "<body>" + "<div>x" * 3000 + "</body></html><p>the end").endswith("the end")
