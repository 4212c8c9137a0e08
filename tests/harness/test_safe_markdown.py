"""A model's Markdown, as HTML and as Markdown in a viewer that allows everything."""

import random

import lxml.html
import pytest
from markdown_it import MarkdownIt

from harness.safe_markdown import OwnFiles, as_html, as_markdown, escaped, web_link

FILES = OwnFiles(
    picture=lambda name: "own.png" if name == "my chart.png" else "",
    download=lambda name: "own.csv" if name == "a.csv" else "",
)
MARKDOWN_TAGS = (
    "div p a img em strong code pre ul ol li blockquote hr br table thead tbody tr th td h3 h4 h5 h6"
)
PIECES = [
    *'<>![]()`*_\\|&#:" \n\t\r\x0b\u2028',
    *(
        "\n\n",
        "```",
        "~~~",
        "    ",
        "> ",
        "- ",
        "1. ",
        "# ",
        "===",
        "&lt;",
        "&#10;",
        "&#91;",
        "\n|-|-|\n",
        "x",
    ),
    *("<img src=https://out.example/a>", "<script>", "img src=//out.example/a>", "<https://out.example>"),
    *("![a](https://out.example/a)", "](my%20chart.png)", "](//out.example)", "](https://out.example)", "!["),
    *(
        "[a](javascript:x)",
        "[a](/logout)",
        "](data:image/png;base64,AA)",
        "[a]",
        "\n[a]: https://out.example/a\n",
    ),
    *("[](b)", "<ftp://out.example>", '](a.csv "t\\")', "(https://out.example/a)"),
]


def viewed(markdown):
    viewer = MarkdownIt("commonmark", {"html": True})
    viewer.validateLink = lambda _url: True
    return viewer.enable("table").render(markdown)


def parsed(html):
    return lxml.html.fragment_fromstring(html.replace("\x0b", ""), create_parent="div")


def check_safe(html, source):
    document = parsed(html)
    assert {element.tag for element in document.iter()} <= set(MARKDOWN_TAGS.split()), source
    assert set(document.xpath("//@src")) <= {"own.png"}, source
    assert all(link.startswith(("https://", "own.csv")) for link in document.xpath("//@href")), source


def test_no_mix_of_signs_gives_a_tag_an_outside_picture_or_an_unsafe_link():
    generator = random.Random(1)
    for _ in range(200):
        text = "".join(generator.choices(PIECES, k=generator.randint(2, 14)))
        check_safe(as_html(text, FILES, {}), text)
        check_safe(viewed(f"{as_markdown(text, FILES)}\n\n```\n<script>\n```"), text)
        check_safe(viewed(escaped(text)), text)
        check_safe(viewed(web_link(f"https://{text}")), text)


@pytest.mark.parametrize(
    ("text", "words", "addresses"),
    [
        ("<<img src=x> and a < b", "<<img src=x> and a < b", []),
        ("> ```\n> a\v```\v<img src=x>", "a <img src=x>", []),
        ("2*3*4 and 2**8 or 3**2, *not* **5**", "2*3*4 and 2**8 or 3**2, not 5", []),
        ("`<b>` in code", "<b> in code", []),
        ("<[img src=x](gone)>", "<img src=x>", []),
        ("![A map](https://out.example/a.png)", "A map", ["https://out.example/a.png"]),
        ("[![A map](https://out.example/a.png)](https://b.example)", "A map", ["https://b.example"]),
        ("![Tons](./my%20chart.png) [data](a.csv) [gone](b.csv)", "data gone", ["own.png", "own.csv"]),
    ],
)
def test_the_words_stay(text, words, addresses):
    for html in (as_html(text, FILES, {}), viewed(as_markdown(text, FILES))):
        assert " ".join(parsed(html).text_content().split()) == words
        assert parsed(html).xpath("//@href | //@src") == addresses


@pytest.mark.parametrize("text", ["-12.5%", "2*3*4", "# 1", "1. a\n2. b", "a_b_ [c](d) <e> &amp; \\n", "---"])
def test_plain_text_is_shown_as_it_is(text):
    assert parsed(viewed(escaped(text))).text_content().strip() == text


def test_a_mark_links_to_its_source_unless_it_is_code_or_has_none():
    html = as_html("a [1][2], b [1, 3], `c[1]`", FILES, {"1": "one", "2": "two"})
    assert parsed(html).xpath("//@href") == ["#one", "#two", "#one"]
