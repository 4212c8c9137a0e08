"""What a page's markup means reaches the text. The reader runs in this process."""

import contextlib
import html
import re
from pathlib import Path
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.files.blocks import blocks_text
from tools.files.grid import Grid
from tools.files.grid.as_tables import grid_tables
from tools.files.grid.markup import plain
from tools.files.html import html_file
from tools.files.html.elements import join_url
from tools.files.input_file import InputFile

X_SQUARED = "<math><msup><mi>x</mi><mn>2</mn></msup></math>"
TEX = (
    '<math><semantics><mi>y</mi><annotation encoding="application/x-tex">x^2</annotation></semantics></math>'
)


def blocks(page):
    Path("a.html").write_text(page, encoding="utf-8")
    return list(html_file.read(InputFile(Path("a.html"), float("inf"))))


def text(page):
    return re.sub(r"\n\[Scripts.*", "", blocks_text(blocks(page)))


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("10<sub>2</sub> 2<sup>n+1</sup> 10<sup>−3</sup> a<sup>[1]</sup>", "10_2 2^(n+1) 10^−3 a[1]"),
        ("m<span style='vertical-align:super'>2</span>", "m^2"),
        ("<ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>へ", "東京(とうきょう)へ"),
        ("<style>.was{text-decoration:line-through}</style><span class=was>9</span> 7", "~~9~~ 7"),
        ("<style>p>.a{font:italic 700 9px x} #b{font-style:normal}</style><p><span class=a id=b>9", "**9**"),
        ("<style>a:hover,.b{font-weight:bold} @media print{p{font-weight:bold}}</style><p><a>9", "9"),
        (
            "<del><p>old<p>older</del><p style='TEXT-DECORATION-LINE: line-through'>x",
            "~~old~~\n~~older~~\n~~x~~",
        ),
        ("<b style='font-weight:normal'>a</b> <b>b <strong>c</strong></b>", "a **b c**"),
        (
            "<u>a</u> <font color=red>b</font> <mark>c</mark>",
            "[a]{underlined} [b]{red} [c]{yellow highlight}",
        ),
        ("<style>.key{display:none}</style><span class=key>007</span>7", "7"),
        ("<style>.a{display:none} @media (min-width:9px){.a{display:inline}}</style><span class=a>7", "7"),
        ("<style>}} p{{ @</style><p>7", "7"),
        ("<table><tr><td>1<td>2</tr><p>In tons</p></table>", "In tons\n|1|2|"),
    ],
)
def test_emphasis_and_position(page, shown):
    assert text(page) == shown


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<msup><mn>10</mn><mn>5</mn></msup>", "10^5"),
        ("<msup><mn>10</mn><mn>15</mn></msup>", "10^{15}"),
        ("<mfrac><mn>1</mn><msqrt><mi>x</mi><mo>+</mo><mn>1</mn></msqrt></mfrac>", r"\frac{1}{\sqrt{x+1}}"),
        ("<munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mi>n</mi></munderover>", "∑_{i=1}^n"),
        ("<mfenced><mfrac linethickness=0><mi>n</mi><mi>k</mi></mfrac></mfenced>", r"({n \atop k})"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_6^{14}C"),
        ("<mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable>", r"\begin{matrix}1 & 2 \\ 3\end{matrix}"),
        ("<mi>sin</mi><mo>&#x2061;</mo><mroot><mi>x</mi><mn>3</mn></mroot>", r"sin \sqrt[3]{x}"),
        ("<msup><mi>x</mi></msup>", "x"),
    ],
)  # fmt: skip
def test_mathml_becomes_tex(mathml, tex):
    assert text(f"<math>{mathml}</math>") == f"${tex}$"


@pytest.mark.parametrize(
    "formula",
    [
        f"<span class=katex><span class=katex-mathml>{TEX}</span><span class=katex-html>x2</span></span>",
        f"<mjx-container><mjx-math>x2</mjx-math><mjx-assistive-mml>{X_SQUARED}</mjx-assistive-mml></mjx-container>",
        f"<span class=MathJax_Preview>x2</span><span class=MathJax>x2{X_SQUARED}</span><script type=math/tex>x^2</script>",
        r"<span class=mwe-math-element><span style='display:none'><math alttext='{\displaystyle x^2}'></math></span><img src=f.svg alt=x></span>",
        "<img class=mwe-math-fallback-image-inline src=f.svg alt='x^2'>",
        X_SQUARED.replace("<", "<mml:").replace("<mml:/", "</mml:"),
    ],
)
def test_a_formula_is_given_once(formula):
    assert text(f"<p>So {formula} grows.") == "So $x^2$ grows."


@pytest.mark.parametrize(
    "poem",
    [
        "<p>one<br>\n&nbsp;&nbsp;two<br></p>\n<p>three<br>four</p>",
        "one<br><span style='margin-inline-start:1em'>two</span><br>\n<br>three<br>four",
        "<style>div{padding-left:1em;text-indent:-1em}</style><div>one<br></div><div style='padding-left:2em'>two<br></div><div><br></div><div>three</div><div>four</div>",
        "<style>.s{margin:0 0 1em} .s span{display:block} .i{margin-left:16px}</style><div class=s><span>one</span><span class=i>two</span></div><div class=s><span>three</span> <span>four</span></div>",
        "<div style='white-space:pre-wrap'>one\n  two\n\nthree\nfour</div>",
    ],
)
def test_a_poem_keeps_its_indents_and_stanzas(poem):
    assert text(poem) == "one\n  two\n\nthree\nfour"


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("<img src='/i/tick.png?v=2' width=16 height=16>", "tick"),
        ("<img src=/i/tick.png>", "tick"),
        ("<i class='fa-solid fa-check fa-fw'></i>", "check"),
        ("<span class=yes></span>", "yes"),
        ("<svg><title>Included</title><path d='M0 0'/></svg>", "Included"),
        ("<svg><use xlink:href='#cross'/></svg>", "cross"),
        ("<svg><path d='M0 0'/></svg>", "icon"),
        ("<img src=spacer.gif width=1>", None),
        ("<img src=flag.png width=16> Peru", "Peru"),
        ("<s>9</s> <b>7</b>", "~~9~~ 7"),
        ("<span style='color:#c00'>7</span>", 7),
    ],
)
def test_a_cells_value(cell, value):
    table = blocks(f"<table><tr><th>Plan<th>Has it<tr><td>Basic<td>{cell}</table>")[-1]
    assert grid_tables(table)[0]["rows"] == [["Basic", value]]


def test_rules_colour_and_strike_cells_but_stripes_are_left_out():
    rules = (
        "tr:nth-child(odd){background:#def} .bad{background:rgb(255,0,0)} .off{text-decoration:line-through}"
    )
    page = f"<style>{rules}</style><table><tr><td>a<td class=bad>b<tr class=off><td>c<td>d</table>"
    assert text(page) == "|a|b {fill red}|\n|~~c~~|~~d~~|"


@pytest.mark.parametrize(
    ("rows", "columns", "values"),
    [
        ("Item|Net|;a|(733|);b|12|", ["Item", "Net"], [["a", -733], ["b", 12]]),
        ("Item|Rise|;a|(4|)%;b|5|%", ["Item", "Rise"], [["a", -4], ["b", 5]]),
        ("Item|Net|Note;a|(733|);b|12|new", ["Item", "Net", "Note"], [["a", -733, None], ["b", 12, "new"]]),
        ("Currency|Sum|Unit;$|5|%;€|6|kg", ["Currency", "Sum", "Unit"], [["$", 5, "%"], ["€", 6, "kg"]]),
    ],
)
def test_a_number_split_over_cells_is_one_number(rows, columns, values):
    table = grid_tables(Grid.from_texts([row.split("|") for row in rows.split(";")], header_rows=1))[0]
    assert (table["columns"], table["rows"]) == (columns, values)


TAGS = "p div span b sup sub li ul td tr table h2 blockquote pre ruby rt math mfrac mfenced mmultiscripts svg"
STYLES = ["", "margin:1em 2em", "white-space:pre", "display:block", "color:#f00;font:bold", "margin:;:;;"]
PIECES = st.one_of(
    st.builds(
        '<{} style="{}">'.format, st.sampled_from([*TAGS.split(), "br", "a href=x"]), st.sampled_from(STYLES)
    ),
    st.sampled_from([f"</{tag}>" for tag in TAGS.split()]),
    st.text(" \n\xa0\x01<&*[]()|{}", max_size=3).map(html.escape),
)


@settings(max_examples=60)
@given(st.lists(PIECES, max_size=25))
def test_no_markup_loses_a_word(tmp_path_factory, pieces):
    page = "<style>b{color:red}</style>start" + "".join(f"{piece} w{n}w " for n, piece in enumerate(pieces))
    with contextlib.chdir(tmp_path_factory.getbasetemp()):
        assert set(re.findall(r"w\d+w", text(page))) == set(re.findall(r"w\d+w", page))


@given(st.lists(st.sampled_from(["/", "a", "b.c", "..", ".", "?q=1", "#f"]), max_size=6).map("".join))
def test_an_address_is_joined_as_the_standard_library_joins_it(address):
    assert join_url("https://e.org/x/y?z", address) == urljoin("https://e.org/x/y?z", address)


@pytest.mark.parametrize("run", [" ", "[", "](", "(", "1", "<b ", " *a", "{fill ", "|", "&nbsp;", "@media"])
def test_a_long_run_of_one_sign_is_read(run):
    """A pattern that took quadratic time would need minutes for this."""
    long = run * (100_000 // len(run))
    assert plain(f"a{long}z").endswith("z")
    assert "end" in text(
        f"<style>{long}</style><table><tr><td style='margin:{long}'>a{long}z><td>end</table>"
    )


@pytest.mark.parametrize(
    ("opening", "labels"),
    [
        ("<ol type=a start=3>", "c. d."),
        ("<ol type=I start=9>", "IX. X."),
        ("<ol style='list-style: lower-roman inside'>", "i. ii."),
        ("<style>ol{list-style-type:upper-latin}</style><ol>", "A. B."),
        ("<style>li{list-style-type:upper-roman}</style><ol>", "I. II."),
        ("<ol type=a start=0>", "0. a."),
        ("<ol style='list-style:decimal-leading-zero' start=9>", "09. 10."),
    ],
)
def test_a_list_keeps_its_kind_of_numbers(opening, labels):
    assert text(f"{opening}<li>x<li>x</ol>").split()[::2] == labels.split()


def test_a_fill_that_a_row_or_a_column_shares_is_written_once():
    grey = "<td bgcolor=#888888>"
    rows = f"<tr>{grey}a<td>1<td>2<tr>{grey}b<td bgcolor=red>3<td>4<tr>{grey}c{grey}5{grey}6"
    page = f"<table><tr><th>Name<th>x<th>y{rows}</table>"
    assert text(page).splitlines()[1:] == [
        "|a|1|2|",
        "|b|3 {fill red}|4|",
        "|c|5|6| {fill grey}",
        "{fill grey: column 1}",
    ]
    assert grid_tables(blocks(page)[-1])[0]["rows"] == [["a", 1, 2], ["b", 3, 4], ["c", 5, 6]]


@pytest.mark.parametrize(
    "columns",
    [
        "<col><col span=2 bgcolor=yellow>",
        "<colgroup></colgroup><colgroup span=2 style='background:#ff0'></colgroup>",
        "<colgroup><col class=shaded></colgroup><colgroup class=chosen><col><col></colgroup>",
    ],
)
def test_a_columns_fill_shows_where_a_cell_has_none(columns):
    rules = "<style>.chosen{background:yellow} .shaded{background:#ccc}</style>"
    rows = "<tr><th>Name<th>x<th>y<tr><td rowspan=2>a<td>1<td>2<tr><td>3<td bgcolor=red>4<tr><td>b<td>5<td>6"
    assert text(f"{rules}<table>{columns}{rows}</table>").splitlines()[1:] == [
        "|a|1|2 {fill yellow}|",
        "|a|3|4 {fill red}|",
        "|b|5|6 {fill yellow}|",
        "{fill yellow: column 2}",
    ]


def test_an_icons_name_has_its_colour_but_no_italics():
    icons = "<td><i class='fa fa-check'></i><td><i class='fa fa-times' style='color:red'></i>"
    assert text(f"<table><tr>{icons}</table>") == "|check|[times]{red}|"


def test_a_grid_of_colours_without_text_is_shown():
    page = "<table><tr><td bgcolor=red><td bgcolor=blue>" + "<tr><td><td bgcolor=red>" * 2
    assert text(page) == "|{fill red}|{fill blue}|" + "\n||{fill red}|" * 2


def test_a_table_in_a_cell_follows_the_outer_table():
    inner = "<table><tr><th>Day<th>Tons<tr><td>Monday<td>4</table>"
    page = f"<table><tr><th>Port<th>Catch<tr><td>Ask<td>So far: {inner}</table>"
    assert text(page).splitlines()[1:] == [
        "|Ask|So far:<br>[Inner table 1]|",
        "[Inner table 1]",
        "|Day|Tons|",
        "|Monday|4|",
    ]


def test_a_row_of_data_under_a_merged_label_is_not_taken_for_a_header():
    page = "<table><tr><td>Firm<td colspan=2>Brim Ltd<tr><td>Town<td>Ask<td>North<tr><td>Ship<td>Ida<td>12"
    assert text(page).splitlines()[:2] == ["|Firm|Brim Ltd|Brim Ltd|", "|Town|Ask|North|"]


def test_a_link_that_is_a_whole_menu_is_set_aside():
    assert text("<a class=skip-link href=/main>Skip</a><p>The tide is out.").startswith("The tide is out.")
    assert Path("a_html/menus.txt").read_text() == "[Skip](/main)"


def test_lists_of_links_around_a_long_article_are_set_aside_and_those_in_it_stay():
    def listed(name):
        return "<ul>" + "".join(f"<li><a href=/{name}{n}>{name} {n}</a>" for n in range(6)) + "</ul>"

    article = f"<article><p>{'The tide is out. ' * 400}</p>{listed('Source')}</article>"
    shown = text(
        f"{article}<div><p>A correction about the <a href=/tides>tides</a>: there were 41.</p>{listed('Story')}</div>"
    )
    assert "- [Source 5]" in shown and "there were 41." in shown and "Story" not in shown
    assert "[Story 5](/Story5)" in Path("a_html/menus.txt").read_text()


def test_tables_three_deep_each_have_their_own_label():
    page = "".join(f"<table><tr><th>{name}<th>More<tr><td># 1<td>" for name in "ABC")
    labels = [line for line in text(page).splitlines() if "Inner" in line]
    assert labels == ["|# 1|[Inner table 2]|", "[Inner table 2]", "|# 1|[Inner table 1]|", "[Inner table 1]"]


def test_a_long_article_leaves_out_addresses_even_if_links_are_most_of_the_page():
    readers = ", ".join(f"<a href=/users/{n}>reader {n}</a>" for n in range(2000))
    shown = text(f"<main><p>{'The tide is out. ' * 900}</p><p>Liked by {readers}</p></main>")
    assert "[reader 1999]" in shown and "/users/" not in shown
