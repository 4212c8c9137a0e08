"""Read a web page: its title, its content as Markdown, its forms, and notes on what is not shown."""

import json
import re
from collections.abc import Callable, Iterator

from tools.files.blocks import SCRIPTS_NOTE, Block, blocks_text
from tools.files.html.clutter import remove_boilerplate, remove_invisible, remove_link_lists
from tools.files.html.elements import collapse_spaces, join_url, parse_html, prose_size, text_size
from tools.files.html.forms import describe_forms, find_forms
from tools.files.html.markdown import MarkdownWriter
from tools.files.html.math import replace_formulas
from tools.files.html.scripts import LITTLE_TEXT, PageScripts
from tools.files.html.style import apply_style_rules
from tools.files.html.symbols import replace_symbols
from tools.files.input_file import InputFile
from tools.files.package import Element
from tools.files.text import read_text
from tools.support.links import NOTE, Links

_METADATA_NAME = re.compile(r"description|author|date|article:published_time|citation_(doi|pdf_url|\w*date)")
_LINKED_DATA = "application/ld+json"  # facts about the page, for search engines
_APP_DATA = "application/json"  # what the page's scripts would build it from
_SHORT_DATA_CHARS = 2000

_ARTICLE_CHARS = 2000
_MUCH_PROSE_CHARS = 10_000  # enough, even if links are most of the page
_FEW_LINKS = 10


def read(source: InputFile, style_sheet: Callable[[str], str] = lambda href: "") -> Iterator[Block]:
    """Yield a page's blocks. `style_sheet` returns the CSS at an address that the page links to."""
    text, warning = read_text(source)
    root = parse_html(text)
    title = _title(root)
    yield warning
    yield title
    yield from _metadata(root)

    # These are noted first, because cleaning the page removes them.
    page_url = source.url or ""
    base_url = join_url(page_url, root.xpath("string(//base/@href)"))
    forms = find_forms(root, page_url, base_url)
    scripts = PageScripts(root)
    data_scripts = [
        script for script in root.iter("script") if script.get("type") in (_LINKED_DATA, _APP_DATA)
    ]

    _clean(root, style_sheet)
    boilerplate = remove_boilerplate(root)
    links = None  # an article's URLs are collected here, and kept out of its text
    link_lists = []
    if not source.for_tables and _is_article(root):
        links = Links()
        link_lists = remove_link_lists(root)

    content = MarkdownWriter(source, base_url, links).write(root)
    if links is not None and links.urls:
        yield f"{NOTE}{_save(source, 'links.txt', links.text())}]"
    for block in content:
        if block != title:
            yield block
    content_forms = [forms.pop(element) for element in root.iter("form") if element in forms]
    yield from describe_forms(content_forms, source)

    menus = MarkdownWriter(source, base_url).write(boilerplate + link_lists)
    for data in _page_data(data_scripts, root):
        if links is not None and len(data) > _SHORT_DATA_CHARS:  # it mostly repeats the article
            menus.append(f"[Page data] {data}")
        else:
            yield f"[Page data] {data}"
    if scripts.supply_content(root):
        yield f"[{SCRIPTS_NOTE}, or part of it, and were not run. Its source is in {source.name}.]"
    menus += [form.line() for form in forms.values()]
    if menus_text := blocks_text(menus):
        what = "lists of links or sources" if link_lists else "footer"
        yield f"[Menus and {what}: read({_save(source, 'menus.txt', menus_text)!r})]"


def _title(root: Element) -> str:
    """Return the page's title as a heading, or an empty string if it has none."""
    title = collapse_spaces(root.findtext(".//title") or "")
    if not title:
        return ""
    return f"# {title}"


def _metadata(root: Element) -> Iterator[str]:
    """Yield a line for the page's description, author, date and the like."""
    for meta in root.iter("meta"):
        name = meta.get("name") or meta.get("property") or ""
        if _METADATA_NAME.fullmatch(name) and meta.get("content"):
            yield f"[{name}: {collapse_spaces(meta.get('content'))}]"


def _clean(root: Element, style_sheet: Callable[[str], str]) -> None:
    """Leave in the tree what a browser would show, with formulas as TeX and each element's style on it."""
    replace_formulas(root)
    addresses = root.xpath("//link[@rel='stylesheet']/@href")
    apply_style_rules(root, "".join(style_sheet(address) for address in addresses))
    remove_invisible(root)
    replace_symbols(root)


def _is_article(root: Element) -> bool:
    """Return whether a page has so much prose that its links' addresses are better left out."""
    prose = prose_size(root)
    if prose <= _ARTICLE_CHARS:
        return False
    if prose <= _MUCH_PROSE_CHARS and prose <= text_size(root) / 2:
        return False
    return len(root.xpath("//a[@href]")) > _FEW_LINKS


def _page_data(data_scripts: list[Element], root: Element) -> Iterator[str]:
    """Yield the page's data as compact JSON. An app's data only counts if the page has little text."""
    has_text = text_size(root) >= LITTLE_TEXT
    for script in data_scripts:
        if script.get("type") == _APP_DATA and has_text:
            continue
        try:
            data = json.loads(script.text or "")
        except ValueError:
            continue
        yield json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _save(source: InputFile, name: str, text: str) -> str:
    """Save a text beside the page, and return its path."""
    return source.save(name, [text.encode()]).as_posix()
