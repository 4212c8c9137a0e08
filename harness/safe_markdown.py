"""Makes a model's Markdown safe to show. A page that it read may have told it what to write.

Raw HTML becomes text. A link stays only if it leads to the web or to one of the conversation's files. A
picture is shown only if it is one of those files, since loading any other would send its address away.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote

import mdformat.plugins
from markdown_it import MarkdownIt
from markdown_it.common.normalize_url import normalizeLink
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdformat.renderer import MDRenderer

_SAFE_SCHEMES = ("http://", "https://", "mailto:")
_LEVELS_ABOVE = 2  # the headings of the page, or of the file, that holds the text
_DEEPEST_HEADING = 6
_NOT_A_PLAIN_WORD = re.compile(r"[^\w,.:;%'-]+")
"""What a picture's description must not hold, such as the `](` that would end it early."""
_SOURCE_MARK = re.compile(r"\[\d+(?:, ?\d+)*\]")
"""A reference to the list of sources, such as [1] or [2, 3]."""
_NUMBER = re.compile(r"\d+")
_TIMES_SIGN = re.compile(r"(?<=[0-9A-Za-z)])\*(?=[0-9A-Za-z(])|(?<=\d)\*\*(?=\d)")
"""The asterisks in 2*3*4 or 2**8. As emphasis they would vanish, and leave another number."""
_LINE_END = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
"""All that ends a line for Python. mdformat splits at these, and a new line could close a block of code."""
_ESCAPE_OR_TAG_START = re.compile(r"\\?<(?! )|\\.")
r"""A `<` that could open a tag, or else a pair such as `\\`, whose second half must not count again."""


def _no_address(_name: str) -> str:
    return ""


@dataclass(frozen=True)
class OwnFiles:
    """Two functions that take a file's name, and return its address, or "" if it has none."""

    picture: Callable[[str], str] = _no_address
    download: Callable[[str], str] = _no_address


def as_html(text: str, files: OwnFiles, source_anchors: Mapping[str, str]) -> str:
    """Return Markdown as HTML. A mark such as [1] links to the element whose id `source_anchors` gives."""

    def link_number(number: re.Match[str]) -> str:
        anchor = source_anchors.get(number[0])
        if not anchor:
            return number[0]
        return f'<a href="#{escapeHtml(anchor)}" aria-label="Source {number[0]}">{number[0]}</a>'

    def render_text(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
        html = escapeHtml(tokens[index].content)
        if tokens[index].meta.get("is_in_link"):
            return html
        return _SOURCE_MARK.sub(lambda mark: _NUMBER.sub(link_number, mark[0]), html)

    parser = _safe_parser(files)
    parser.add_render_rule("text", render_text)
    # A wide table scrolls by itself, and so must be able to take the keyboard's focus.
    parser.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return str(parser.render(_in_whole_lines(text)))


def as_markdown(text: str, files: OwnFiles) -> str:
    """Return Markdown that says the same, and is safe even in a viewer that allows raw HTML."""
    return _write_markdown(_safe_parser(files).parse(_in_whole_lines(text)))


def escaped(text: str) -> str:
    """Return Markdown that shows plain text as it is, with its line breaks."""
    tokens = MarkdownIt("zero").enable("newline").parse(_in_whole_lines(text))
    for token in tokens:
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"
    return _write_markdown(tokens)


def web_link(url: str) -> str:
    """Return Markdown for a link that shows its own http or https address."""
    return f"<{normalizeLink(url)}>"


def _safe_parser(files: OwnFiles) -> MarkdownIt:
    def make_safe(state: StateCore) -> None:
        for token in state.tokens:
            if token.children:
                token.children = list(_safe_inlines(token.children, files))
            elif token.type in ("heading_open", "heading_close"):
                _lower_heading(token)
            elif token.type == "fence":
                token.info = ""  # some viewers draw a `mermaid` block, with any picture that it names

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    # Before `text_join`, so that text on both sides of a dropped link is escaped as one piece.
    parser.core.ruler.before("text_join", "make_safe", make_safe)
    parser.inline.ruler.before("emphasis", "times_sign", _keep_times_sign)
    return parser


def _keep_times_sign(state: StateInline, silent: bool) -> bool:
    """A rule for the parser: take a sign of multiplication as text. Return whether there was one."""
    sign = _TIMES_SIGN.match(state.src, state.pos, state.posMax)
    if not sign:
        return False
    if not silent:
        state.pending += sign[0]
    state.pos = sign.end()
    return True


def _lower_heading(token: Token) -> None:
    level = min(int(token.tag.removeprefix("h")) + _LEVELS_ABOVE, _DEEPEST_HEADING)
    token.tag = f"h{level}"
    token.markup = "#" * level


def _safe_inlines(tokens: list[Token], files: OwnFiles) -> Iterator[Token]:
    """Yield a paragraph's tokens with only safe links and pictures. The words of the others stay."""
    is_in_link = False
    for token in tokens:
        if token.type == "link_open" and not is_in_link:
            address = _link_address(str(token.attrs["href"]), files)
            if address:
                is_in_link = True
                yield _link_to(address)
        elif token.type == "link_close" and is_in_link:
            is_in_link = False
            yield Token("link_close", "a", -1)
        elif token.type == "image":
            yield from _safe_picture(token, files, is_in_link)
        elif token.tag != "a":
            token.meta["is_in_link"] = is_in_link
            yield token


def _safe_picture(image: Token, files: OwnFiles, is_in_link: bool) -> list[Token]:
    """Return one of the conversation's pictures. For any other, return its description, as a link."""
    target = str(image.attrs["src"])
    description = _NOT_A_PLAIN_WORD.sub(" ", image.content).strip() or "Picture"
    words = Token("text", "", 0, content=description, meta={"is_in_link": True})
    picture = files.picture(_file_name(target))
    if picture:
        return [Token("image", "img", 0, attrs={"src": picture, "alt": ""}, children=[words])]
    address = _link_address(target, files)
    if address and not is_in_link:
        return [_link_to(address), words, Token("link_close", "a", -1)]
    return [words]


def _link_address(target: str, files: OwnFiles) -> str:
    if target.lower().startswith(_SAFE_SCHEMES):
        return target
    return files.download(_file_name(target))


def _file_name(target: str) -> str:
    return unquote(target).removeprefix("./")


def _link_to(address: str) -> Token:
    link = Token("link_open", "a", 1, attrs={"href": address})
    if address.lower().startswith(_SAFE_SCHEMES):
        link.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    else:
        link.attrs["download"] = ""
    return link


def _in_whole_lines(text: str) -> str:
    """End each line with a newline. Without the last, mdformat would leave an open block of code open."""
    return _LINE_END.sub("\n", text) + "\n"


def _write_markdown(tokens: list[Token]) -> str:
    """Return parsed Markdown as text again."""
    tags_as_text = SimpleNamespace(RENDERERS={}, POSTPROCESSORS={"text": _with_tags_as_text})
    options = {
        "parser_extension": [mdformat.plugins.PARSER_EXTENSIONS["tables"], tags_as_text],
        "mdformat": {"number": True},
    }
    return MDRenderer().render(tokens, options, {}).strip()


def _with_tags_as_text(markdown: str, *_: Any) -> str:
    """Write `<` as an entity. mdformat's backslash misses the second of `<<`, and old viewers ignore it."""

    def as_entity(found: re.Match[str]) -> str:
        return "&lt;" if found[0].endswith("<") else found[0]

    on_one_line = _LINE_END.sub(" ", markdown)  # `&#10;` would end a table's row
    return _ESCAPE_OR_TAG_START.sub(as_entity, on_one_line)
