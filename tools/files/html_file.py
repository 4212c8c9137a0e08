"""Read web pages as Markdown, with their tables and links."""

import contextlib
import json
import re
from collections.abc import Iterator
from urllib.parse import urldefrag, urljoin

from tools.files.colours import colour_name
from tools.files.html_clutter import parse_html, remove_boilerplate, remove_invisible, text_size
from tools.files.html_forms import describe_forms, find_forms, form_line
from tools.files.html_scripts import SCRIPTS_NOTE, Scripts
from tools.files.package import Element
from tools.files.source import Block, Source
from tools.files.table import Cell, Table, blocks_text, wrap
from tools.files.text import read_text

_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li main menu nav ol p pre section summary table
    tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~", "strike": "~~", "code": "`"}
_METADATA = re.compile(r"description|author|date|article:published_time|citation_(doi|pdf_url|\w*date)")
_BACKGROUND = re.compile(r"background(?:-color)?\s*:\s*(#?\w+)")
_NOT_COLOURS = ("none", "transparent", "inherit", "initial", "var", "rgb", "rgba", "url")
_LITTLE_TEXT = 200
_ICON_PIXELS = 32


def read(source: Source) -> Iterator[Block]:
    text, warning = read_text(source)
    root = parse_html(text)
    title = " ".join((root.findtext(".//title") or "").split())
    yield from (warning, title and f"# {title}")
    for meta in root.iter("meta"):
        name = meta.get("name") or meta.get("property") or ""
        if _METADATA.fullmatch(name) and meta.get("content"):
            yield f"[{name}: {' '.join(meta.get('content').split())}]"
    base = _join_url(source.url or "", "".join(root.xpath("(//base/@href)[1]")))
    writer = _MarkdownWriter(source, base)
    forms = find_forms(root, lambda action: _join_url(base, action) if action else source.url or "")
    scripts = Scripts(root)
    embedded = [(script.get("type", ""), script.text or "") for script in root.iter("script")]
    remove_invisible(root)
    boilerplate = remove_boilerplate(root)
    yield from (block for block in writer.blocks(root) if block != f"# {title}")
    yield from describe_forms([forms.pop(form) for form in root.iter("form") if form in forms], source)
    nearly_empty = text_size(root) < _LITTLE_TEXT
    for kind, script in embedded:
        if kind == "application/ld+json" or (nearly_empty and kind == "application/json"):
            with contextlib.suppress(ValueError):
                data = json.dumps(json.loads(script), ensure_ascii=False, separators=(",", ":"))
                yield f"[Page data] {data}"
    if scripts.supply_content(root):
        yield f"[{SCRIPTS_NOTE}, or part of it, and were not run. Its source is in {source.name}.]"
    set_aside = [block for element in boilerplate for block in writer.blocks([element])]
    if menus := blocks_text([*set_aside, *map(form_line, forms.values())]):
        yield f"[Menus and footer: read({source.save('menus.txt', [menus.encode()]).as_posix()!r})]"


class _MarkdownWriter:
    def __init__(self, source: Source, base: str) -> None:
        self._source = source
        self._base = base
        self._heading = ""

    def blocks(self, parent: Element) -> list[Block]:
        """Return an element's children as lines of Markdown and tables."""
        found: list[Block] = []
        line = [_collapse_spaces(getattr(parent, "text", None))]

        def end_line() -> None:
            if text := re.sub(r" *\n\s*", "\n", re.sub("  +", " ", "".join(line))).strip():
                found.append(text)
            line.clear()

        for element in parent:
            if element.tag in _BLOCKS or _holds_blocks(element):
                end_line()
                found += self._block(element)
            else:
                line.append(self._inline(element))
            line.append(_collapse_spaces(element.tail))
        end_line()
        return found

    def _block(self, element: Element) -> list[Block]:
        match element.tag:
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                self._heading = " ".join(blocks_text(self.blocks(element)).split())
                return [f"{'#' * int(element.tag[1])} {self._heading}"] if self._heading else []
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
                    item.set("label", f"{number}. ")
                    number += step
            case "li":
                first, *rest = self.blocks(element) or [""]
                indented = [re.sub("(?m)^", "  ", b) if isinstance(b, str) else b for b in rest]
                labelled = isinstance(first, str) and first[:1] not in "#"
                return [f"{element.get('label', '- ')}{first}", *indented] if labelled else [first, *rest]
        return self.blocks(element)

    def _inline(self, element: Element) -> str:
        tag = element.tag
        if tag == "br":
            return "\n"
        if tag == "img":
            return self._image(element)
        if tag in ("iframe", "frame", "embed", "source", "video", "audio") and element.get("src"):
            return f" [{tag}]({self._url(element.get('src'))}) "
        if tag in ("iframe", "frame", "embed", "source"):
            return ""
        if tag == "math":
            formula = element.get("alttext") or element.findtext(".//annotation") or element.text_content()
            return wrap(formula, "$", "$")
        if tag == "input":
            if element.get("type") in ("checkbox", "radio"):
                return "☐ " if element.get("checked") is None else "☒ "
            return f" [{element.get('value')}] " if element.get("value") else ""
        pieces = (self._inline(child) + _collapse_spaces(child.tail) for child in element)
        text = _collapse_spaces(element.text) + "".join(pieces)
        if tag == "a" and (url := self._url(element.get("href"))):
            label = text if text.strip() else element.get("aria-label") or element.get("title") or ""
            return label if label.strip() == url else wrap(label, "[", f"]({url})")
        if tag in _MARKS:
            return wrap(text, _MARKS[tag], _MARKS[tag])
        if tag == "sup" and not text.startswith("["):
            return wrap(text, "^", "")
        return f" {text} " if tag in _BLOCKS or tag in ("option", "button") else text

    def _image(self, image: Element) -> str:
        label = " ".join((image.get("alt") or image.get("title") or "").split())
        address = image.get("data-src") or image.get("src") or ""
        if min(_int_attribute(image, side, 999) for side in ("width", "height")) <= _ICON_PIXELS:
            return label and f" {label} "
        if inline := re.fullmatch(r"data:image/(\w+);base64,(.{200,})", address, re.DOTALL):
            return self._source.save_base64_picture(inline[2], inline[1], label)
        return f"![{label}]({url})" if (url := self._url(address)) else label

    def _url(self, address: str | None) -> str:
        """Return a link's absolute URL, or an empty string if it is a script or stays on this page."""
        address = (address or "").strip()
        if not address or address.lower().startswith(("#", "javascript:", "data:")):
            return ""
        url = _join_url(self._base, address)
        return "" if "#" in url and urldefrag(url).url == self._source.url else url.replace(" ", "%20")

    def _table(self, table: Element) -> list[Block]:
        caption = " ".join(
            blocks_text(b for item in table.iterfind("caption") for b in self.blocks(item)).split()
        )
        name = caption or self._heading
        own_rows = table.xpath("tr | *[not(self::table)]/tr")
        rows = [cells for row in own_rows if (cells := row.xpath("td | th"))]
        if loose := table.xpath("td | th | thead/td | thead/th"):
            rows.insert(0, loose)
        heads = [all(c.tag == "th" or not c.text_content().strip() for c in cells) for cells in rows]
        header_rows = [*heads[:-1], False].index(False) or (0 if table.find(".//th") is not None else None)
        cells = [[self._cell(cell, len(rows)) for cell in row] for row in rows]
        return [caption, Table.from_cells(cells, name, header_rows)]

    def _cell(self, cell: Element, rows: int) -> Cell:
        text = blocks_text(self.blocks(cell))
        if cell.tag == "td" and (fill := _fill(cell) or _fill(cell.getparent())) not in ("", "white"):
            text = f"{text} {{fill {fill}}}".strip()
        return Cell(
            text, min(_int_attribute(cell, "colspan"), 100) or 1, _int_attribute(cell, "rowspan") or rows
        )


def _collapse_spaces(text: str | None) -> str:
    return re.sub(r"\s+", " ", re.sub("[\xad\u200b\ufeff]", "", text)) if text else ""


def _int_attribute(element: Element, attribute: str, default: int = 1) -> int:
    digits = re.match(r"\s*(\d{1,9})(?![\d%])", element.get(attribute, ""))
    return int(digits[1]) if digits else default


def _join_url(base: str, address: str) -> str:
    try:
        return urljoin(base, address)
    except ValueError:
        return address


def _holds_blocks(element: Element) -> bool:
    """Return whether an inline element contains blocks. In a link, only tables and code count."""
    tags = ("table", "pre") if element.get("href") else _BLOCKS
    return any(child.tag in tags for child in element.iterdescendants())


def _is_layout(table: Element) -> bool:
    """Return whether a table is used for page layout and not for data."""
    if table.get("role") == "presentation" or not table.xpath("(tr | */tr | thead)/*[2]"):
        return True
    return bool(table.xpath(".//table | .//h1 | .//h2")) and not table.xpath("(tr | */tr)/th")


def _fill(element: Element) -> str:
    styled = _BACKGROUND.search(element.get("style", ""))
    colour = (styled[1] if styled else element.get("bgcolor", "")).lower()
    if digits := re.fullmatch(r"#?([0-9a-f]{6}|[0-9a-f]{3})", colour):
        return colour_name(digits[1] if len(digits[1]) == 6 else "".join(c * 2 for c in digits[1]))
    return "" if colour in _NOT_COLOURS else colour
