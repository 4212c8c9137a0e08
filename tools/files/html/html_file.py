"""Read a web page: its title, its content as Markdown, its forms, and notes on what is not shown."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator

from tools.files.html.clutter import (
    parse_html,
    prose_size,
    remove_boilerplate,
    remove_invisible,
    remove_link_lists,
    text_size,
)
from tools.files.html.forms import describe_forms, find_forms, form_line
from tools.files.html.markdown import MarkdownWriter, join_url
from tools.files.html.math import replace_formulas
from tools.files.html.scripts import LITTLE_TEXT, SCRIPTS_NOTE, Scripts
from tools.files.html.style import apply_style_rules
from tools.files.package import Element
from tools.files.source import Block, Source
from tools.files.table import blocks_text
from tools.files.text import read_text
from tools.support.links import NOTE, Links

_METADATA = re.compile(r"description|author|date|article:published_time|citation_(doi|pdf_url|\w*date)")
_ARTICLE_CHARS = 2000
_MUCH_PROSE_CHARS = 10_000  # enough, even if links are most of the page
_FEW_LINKS = 10
_SHORT_DATA_CHARS = 2000


def read(source: Source, style_sheet: Callable[[str], str] = lambda href: "") -> Iterator[Block]:
    text, warning = read_text(source)
    root = parse_html(text)
    title = " ".join((root.findtext(".//title") or "").split())
    yield from (warning, title and f"# {title}")
    for meta in root.iter("meta"):
        name = meta.get("name") or meta.get("property") or ""
        if _METADATA.fullmatch(name) and meta.get("content"):
            yield f"[{name}: {' '.join(meta.get('content').split())}]"
    base = join_url(source.url or "", "".join(root.xpath("(//base/@href)[1]")))
    forms = find_forms(root, lambda action: join_url(base, action) if action else source.url or "")
    scripts = Scripts(root)
    embedded = [(script.get("type", ""), script.text or "") for script in root.iter("script")]
    replace_formulas(root)
    apply_style_rules(root, "".join(map(style_sheet, root.xpath("//link[@rel='stylesheet']/@href"))))
    remove_invisible(root)
    boilerplate = remove_boilerplate(root)
    links = Links() if _is_article(root) and not source.for_tables else None
    link_lists = remove_link_lists(root) if links else []
    content = MarkdownWriter(source, base, links).write(root)
    if links and links.urls:
        yield NOTE + f"{source.save('links.txt', [links.text().encode()]).as_posix()}]"
    yield from (block for block in content if block != f"# {title}")
    yield from describe_forms([forms.pop(form) for form in root.iter("form") if form in forms], source)
    set_aside = MarkdownWriter(source, base).write(boilerplate + link_lists)
    kinds = ("application/ld+json", "application/json")[: 1 + (text_size(root) < LITTLE_TEXT)]
    for kind, script in embedded:
        if kind in kinds:
            with contextlib.suppress(ValueError):
                data = json.dumps(json.loads(script), ensure_ascii=False, separators=(",", ":"))
                if links and len(data) > _SHORT_DATA_CHARS:  # it mostly repeats the article
                    set_aside.append(f"[Page data] {data}")
                else:
                    yield f"[Page data] {data}"
    if scripts.supply_content(root):
        yield f"[{SCRIPTS_NOTE}, or part of it, and were not run. Its source is in {source.name}.]"
    if menus := blocks_text([*set_aside, *map(form_line, forms.values())]):
        what = "lists of links or sources" if link_lists else "footer"
        yield f"[Menus and {what}: read({source.save('menus.txt', [menus.encode()]).as_posix()!r})]"


def _is_article(root: Element) -> bool:
    """Return whether a page has so much prose that its links' addresses are better left out."""
    long = prose_size(root) > max(_ARTICLE_CHARS, min(text_size(root) / 2, _MUCH_PROSE_CHARS))
    return long and len(root.xpath("//a[@href]")) > _FEW_LINKS
