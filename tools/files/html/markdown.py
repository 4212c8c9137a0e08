"""Write the elements of a web page as Markdown lines and tables."""

import itertools
import re
from collections.abc import Iterable
from urllib.parse import urljoin

from tools.files.html.clutter import is_pager, text_size
from tools.files.html.style import fill_of, look_of
from tools.files.marks import BOLD, LOWERED, RAISED, STRUCK, Marks, marked, numeral
from tools.files.package import Element
from tools.files.source import Block, Source
from tools.files.table import Cell, Table, blocks_text, cell_text
from tools.support.links import Links

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li main menu nav ol p pre section summary table
    tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)
# Until a line is finished, a <br>, a block's edge and a space that counts are each a character of their own.
_BREAK, _EDGE, _SPACE = "\u2028", "\u2029", "\xa0"
_KEPT_SPACES = str.maketrans({"\n": _BREAK, " ": _SPACE, "\t": _SPACE * 4})
_GAP = "\n"  # a block that stands for a blank line
_MAX_SPAN = 100  # the most columns that one cell or <col> covers
_ICON_PIXELS = 32
_SHORT_URL_CHARS = 120
_ICON_CLASS = re.compile(
    r"(?<!\S)(?:fa|bi|mdi|\w*icon)-+(?!(?:solid|regular|light|fw|xs|sm|lg|\dx)(?!\S))(\S+)"
)
_VERSE_CHARS = 1000  # a longer block with a margin is the page's layout, not an indent


class MarkdownWriter:
    """With `links`, a link is written as `[text]`, and its address is added there."""

    def __init__(self, source: Source, base: str, links: Links | None = None) -> None:
        self._source, self._base, self._links = source, base, links
        self._heading = ""
        self._in_tables: set[Element] = set()

    def write(self, elements: Iterable[Element]) -> list[Block]:
        """Return the elements as blocks. A blank line before a text is a newline at its start."""
        blocks = itertools.dropwhile(lambda block: block == _GAP, self._blocks(elements, ()))
        return [
            f"\n{block}" if before == _GAP and isinstance(block, str) and block[:1] != "#" else block
            for before, block in itertools.pairwise(["", *blocks])
            if block != _GAP
        ]

    def _blocks(self, parent: Element, marks: Marks) -> list[Block]:
        """Return an element's children as blocks. `marks` is the emphasis that they inherit."""
        found: list[Block] = []
        line = [getattr(parent, "text", None) or ""]
        for element in parent:
            if element.tag in _BLOCKS or (len(element) and _holds_blocks(element)):
                found += _lines("".join(line), marks) + self._placed(element, marks)
                line.clear()
            else:
                line.append(self._inline(element, marks))
            line.append(element.tail or "")
        return found + _lines("".join(line), marks)

    def _placed(self, element: Element, marks: Marks) -> list[Block]:
        """Return a block element with its indent, and the blank lines around it."""
        if element in self._in_tables:
            return []
        look, tag = look_of(element), element.tag
        if look.keeps_spaces and tag != "pre":
            _keep_spaces(element)
        found = self._block(element, tuple(dict.fromkeys(look.marks + marks)))
        if tag not in ("p", "div", "dd", "blockquote") or not found:
            return found
        indent = look.indent or (2 if tag in ("dd", "blockquote") else 0)
        if indent and text_size(element) < _VERSE_CHARS:
            found = _indented(found, indent)
        stanza = tag == "p" and isinstance(found[0], str) and "\n" in found[0]
        return [_GAP] * (stanza or look.gap_above) + found + [_GAP] * (stanza or look.gap_below)

    def _block(self, element: Element, marks: Marks) -> list[Block]:
        match element.tag:
            case tag if tag in _HEADINGS:
                self._heading = self._one_line([element], marks)
                return [f"{'#' * int(tag[1])} {self._heading}"] if self._heading else []
            case "pre":
                for line_break in element.iter("br"):
                    line_break.text = "\n"
                return [f"```\n{element.text_content().strip(chr(10))}\n```"]
            case "table" if not _is_layout(element):
                return self._table(element)
            case "ol":
                number, step = _int_attribute(element, "start"), 1
                if element.get("reversed") is not None:
                    number, step = _int_attribute(element, "start", len(element.findall("li"))), -1
                for item in element.iterfind("li"):
                    number = _int_attribute(item, "value", number)
                    styles = (look_of(one).numbers or one.get("type") for one in (item, element))
                    item.set("label", f"{numeral(number, next(filter(None, styles), ''))}. ")
                    number += step
            case "li":
                first, *rest = [block for block in self._blocks(element, marks) if block != _GAP] or [""]
                if isinstance(first, str) and first[:1] not in "#":
                    return [f"{element.get('label', '- ')}{first.lstrip()}", *_indented(rest, 2)]
                return [first, *rest]
        return self._blocks(element, marks)

    def _one_line(self, elements: Iterable[Element], marks: Marks = ()) -> str:
        struck = (STRUCK,) * (STRUCK in marks)
        return " ".join(blocks_text(b for item in elements for b in self._blocks(item, struck)).split())

    def _inline(self, element: Element, marks: Marks, in_link: bool = False) -> str:
        match tag := element.tag:
            case "br":
                return _BREAK
            case "img":
                return self._image(element)
            case "iframe" | "frame" | "embed" | "source" | "video" | "audio" if element.get("src"):
                return f" {self._link(element, tag, self._url(element.get('src')))} "
            case "iframe" | "frame" | "embed" | "source" | "rp":
                return ""
            case "input" if element.get("type") in ("checkbox", "radio"):
                return "☐ " if element.get("checked") is None else "☒ "
            case "input":
                return f" [{element.get('value')}] " if element.get("value") else ""
        look, in_link = look_of(element), in_link or tag == "a"
        if look.keeps_spaces and tag != "code":
            _keep_spaces(element)
        text = element.text or ""
        if len(element):
            inherited = look.marks + marks
            text += "".join(self._inline(child, inherited, in_link) + (child.tail or "") for child in element)
        if tag == "a" and (url := self._url(element.get("href"))):
            label = text if text.strip() else element.get("aria-label") or element.get("title") or ""
            text = label if label.strip() == url else self._link(element, label, url)
        if look.marks:
            text = marked(text, *(m for m in look.marks if m not in marks or m in (RAISED, LOWERED)))
        if look.words and not in_link and ("`", "`") not in look.marks + marks:
            text = marked(text, ("[", f"]{{{look.words}}}"))
        text = _SPACE * look.indent + (marked(text, ("(", ")")) if tag == "rt" else text)
        if look.own_line and not in_link:
            return f"{_EDGE}{text}{_EDGE}"
        return f" {text} " if look.own_line or tag in _BLOCKS or tag in ("option", "button") else text

    def _link(self, element: Element, text: str, url: str, kind: str = "") -> str:
        """Return a link or, with `kind="!"`, a picture. A pager, heading or player keeps its address."""
        label = " ".join(text.split())
        if not (label or kind):
            return text
        telling = element.tag not in ("a", "img") or getattr(element.getparent(), "tag", "") in _HEADINGS
        if self._links is None or is_pager(element) or (telling and len(url) < _SHORT_URL_CHARS):
            link = f"{kind}[{label}]({url})"
        else:
            emphasised = re.fullmatch(r"(\*++)([^*]++)\1", label)  # the marks are no part of its name
            stars, name = emphasised.groups() if emphasised else ("", label or "picture")
            link = f"{stars}{kind}[{self._links.add(name, url)}]{stars}"
        return f"{' ' * text[:1].isspace()}{link}{text[len(text.rstrip()) :]}"

    def _image(self, image: Element) -> str:
        label = " ".join((image.get("alt") or image.get("title") or "").split())
        address = image.get("data-src") or image.get("src") or ""
        if min(_int_attribute(image, side, 999) for side in ("width", "height")) <= _ICON_PIXELS:
            return label and f" {label} "
        if inline := re.fullmatch(r"data:image/(\w+);base64,(.{200,})", address, re.DOTALL):
            return self._source.save_base64_picture(inline[2], inline[1], label)
        return self._link(image, label, url, "!") if (url := self._url(address)) else label

    def _url(self, address: str | None) -> str:
        """Return a link's absolute URL, or an empty string if it is a script or stays on this page."""
        address = (address or "").strip()
        if not address or address.lower().startswith(("#", "javascript:", "data:")):
            return ""
        url = join_url(self._base, address)
        return "" if "#" in url and url.partition("#")[0] == self._source.url else re.sub(r"\s", "%20", url)

    def _table(self, table: Element) -> list[Block]:
        caption = self._one_line(table.iterfind("caption"))
        name = caption or self._heading
        own_rows = table.xpath("tr | *[not(self::table)]/tr")
        rows = [cells for row in own_rows if (cells := list(row.iterchildren("td", "th")))]
        if loose := table.xpath("td | th | thead/td | thead/th"):
            rows.insert(0, loose)
        inner: list[Block] = []
        cells = [[self._cell(cell, len(rows), inner) for cell in row] for row in rows]
        heads = (all(c.tag == "th" or not (text_size(c) or fill_of(c)) for c in row) for row in rows[:-1])
        count = next((number for number, head in enumerate(heads) if not head), max(len(rows) - 1, 0))
        header_rows = count or (0 if table.find(".//th") is not None else None)
        self._in_tables.update(table.iterfind("caption"), *rows)
        stray = self._blocks(table, ())  # what is in no cell, which a browser shows above the table
        return [*stray, caption, Table.from_cells(cells, name, header_rows, _column_fills(table)), *inner]

    def _cell(self, cell: Element, rows: int, inner_tables: list[Block]) -> Cell:
        if not text_size(cell):
            _name_icons(cell)
        row = cell.getparent()
        marks = {*look_of(cell).marks, *look_of(row).marks} - ({BOLD} if cell.tag == "th" else set())
        text = cell_text(self._blocks(cell, tuple(sorted(marks))), inner_tables, self._source)
        text = "\n".join(filter(None, map(str.strip, text.split("\n"))))
        fill = fill_of(cell) or fill_of(row) if row.find("td") is not None else ""
        across, down = _int_attribute(cell, "colspan"), _int_attribute(cell, "rowspan")
        return Cell(text, min(across, _MAX_SPAN) or 1, down or rows, fill)


def join_url(base: str, address: str) -> str:
    """Return an address as an absolute URL. The two common kinds skip urljoin, which is slow."""
    if address.startswith(("https://", "http://")):
        return address
    if re.fullmatch(r"(/\w[^/]*+)++", address) and (site := re.match(r"https?://[^/?#]+", base)):
        return site[0] + address
    try:
        return urljoin(base, address)
    except ValueError:
        return address


def _lines(text: str, marks: Marks) -> list[Block]:
    """Return inline text as a browser sets it: white space collapsed, and indents and blank lines kept."""
    if not text.strip(" \t\n"):
        return []
    lines = []
    for piece in re.sub("[\xad\u200b\ufeff]", "", text).split(_EDGE):
        *ended, last = piece.split(_BREAK)
        for line in [*ended, last] if last.strip(" \t\n") else ended:
            indent = line[: len(line) - len(line.lstrip())]
            width = sum(1 + (space == "\u2003") for space in indent if not space.isascii())
            line = marked(" ".join(line.split()), *(mark for mark in marks if mark[1]))
            lines.append(line and " " * width + line)
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(lines).strip("\n"))
    return list(filter(None, (_GAP * (lines[:1] == [""]), body, _GAP * (lines[-1:] == [""]))))


def _indented(blocks: list[Block], width: int) -> list[Block]:
    return [re.sub(r"(?m)^(?=[^#\n])", " " * width, b) if isinstance(b, str) else b for b in blocks]


def _keep_spaces(element: Element) -> None:
    for node in element.iter():
        node.text = node.text and node.text.translate(_KEPT_SPACES)
        node.tail = node.tail if node is element else node.tail and node.tail.translate(_KEPT_SPACES)


def _column_fills(table: Element) -> list[str]:
    """Return the background colour that `<col>` or `<colgroup>` gives each column of a table."""
    fills: list[str] = []
    for column in table.xpath("col | colgroup/col | colgroup[not(col)]"):
        group = column.getparent()
        fill = fill_of(column) or (fill_of(group) if group is not table else "")
        fills += [fill] * min(_int_attribute(column, "span"), _MAX_SPAN)
    return fills


def _name_icons(cell: Element) -> None:
    """Give each icon in a cell its name as text: its label, or else the name of its file or its class."""
    for icon in list(cell.iter("img", "svg", "i", "span")):
        name = icon.get("alt") or icon.get("aria-label") or icon.get("title")
        addresses = icon.xpath("@src | use/@*[contains(name(), 'href')] | @data-icon")
        file = "".join(re.split("[/#]", a.partition("?")[0])[-1] for a in addresses[:1] if a[:5] != "data:")
        if icon.tag == "img":
            spacer = min(_int_attribute(icon, side, 9) for side in ("width", "height")) < 5
            icon.set("alt", name or ("" if spacer else file.rsplit(".", 1)[0]))
        elif icon.tag == "svg" or not len(icon):
            classes = icon.get("class", "")
            name = name or file or " ".join(_ICON_CLASS.findall(classes)) or (not icon.text and classes)
            icon.text = f" {name or 'icon' * (icon.tag == 'svg')} "
            icon.tag = "span"  # the name of an <i> is not in italics


def _int_attribute(element: Element, attribute: str, default: int = 1) -> int:
    digits = (value := element.get(attribute)) and re.match(r"\s*(\d{1,9})(?![\d%])", value)
    return int(digits[1]) if digits else default


def _holds_blocks(element: Element) -> bool:
    """Return whether an inline element contains blocks. In a link, only tables and code count."""
    tags = ("table", "pre") if element.get("href") else _BLOCKS
    return any(child.tag in tags for child in element.iterdescendants())


def _is_layout(table: Element) -> bool:
    """Return whether a table is used for page layout and not for data."""
    if table.get("role") == "presentation" or not table.xpath("(tr | */tr | thead)/*[2]"):
        return True
    return bool(table.xpath(".//table | .//h1 | .//h2")) and not table.xpath("(tr | */tr)/th")
