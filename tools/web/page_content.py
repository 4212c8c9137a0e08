"""A fetched page's text or tables. The page is rendered when its scripts seem to hold the content."""

import re
from typing import Any

from common import remove
from tools import ToolContext, ToolError
from tools.files.html_scripts import SCRIPTS_NOTE
from tools.files.reading import file_text, parse
from tools.support.links import LINK
from tools.web import answer_keys, mark_as_data, wayback
from tools.web.blocked import page_problem
from tools.web.download import Download
from tools.web.find_chromium import has_browser
from tools.web.visits import Visit, rendered


def text(context: ToolContext, page: Visit) -> str:
    """Return the page's text, marked as data, with a note if it is blocked, incomplete or an abstract."""
    found = page.found
    content = _text(context, found)
    blocked = found.is_html and page_problem(context, found.url, content)
    if (
        found.is_html
        and not blocked
        and f"\n[{SCRIPTS_NOTE}" in f"\n{content}"
        and has_browser(context.settings)
    ):
        try:
            shown = rendered(context, page)
        except ToolError as error:
            answer_keys.refuse(context, found.url)
            content += f"\n[The browser could not run them: {error}]"
        else:
            # Scripts can also remove content, as when they show a long table ten rows at a time.
            if _length(_text(context, shown)) >= 0.8 * _length(content) - 200:
                found, content = shown, _text(context, shown)
            else:
                content += f"\n[With its scripts run, the page is shorter: read({shown.path.name!r})]"
    if found.is_html and (problem := page_problem(context, found.url, content)):
        content = f"[{problem}]\n{content}"
    if paper := re.match(r"(https?://(?:\w+\.)?arxiv\.org)/abs/(.+)", wayback.original(found.url)):
        content += f"\n[The whole paper: {paper[1]}/pdf/{paper[2]}]"
    return mark_as_data(found.url, content)


def tables(context: ToolContext, page: Visit) -> list[dict[str, Any]]:
    """Return the page's tables. It is rendered if it has scripts, and a table is missing or there is none."""
    found = page.found
    if not found.is_html:
        return _tables(context, found)
    static, failure = [], ""
    try:
        static = _tables(context, found)
    except ToolError as error:
        if problem := page_problem(context, found.url, _text(context, found)):
            raise ToolError(problem) from None
        failure = str(error)
    note = ""
    check = "tools.files.html_scripts:file_needs_scripts"
    if context.isolated(check, name=found.path.name, any_script=not _rows(static)):
        try:
            if not has_browser(context.settings):
                raise ToolError("There is no browser here.")
            shown = _tables(context, rendered(context, page))
            return max(shown, static, key=_rows)
        except ToolError as error:
            answer_keys.refuse(context, found.url)
            if not isinstance(page.rendered, Download):
                note = f"Scripts may add a table. {error} Look for its data's URL in {found.path.name}."
    if not static:
        raise ToolError(f"{failure} {note}".strip())
    static[-1]["notes"] += [note] if note else []
    return static


def _text(context: ToolContext, found: Download) -> str:
    """Return a download's text. The same bytes are parsed only once."""

    def read() -> str:
        url = wayback.original(found.url)
        content = file_text(context, found.path, url=url, content_type=found.content_type)
        try:
            answer_keys.refuse(context, found.url, content)
        except ToolError:
            remove(found.path)
            raise
        return content

    return context.once(("text", found), read)


def _tables(context: ToolContext, found: Download) -> list[dict[str, Any]]:
    return list(parse(context, "tables", found.path, url=found.url, content_type=found.content_type))


def _rows(found: list[dict[str, Any]]) -> int:
    return sum(len(table["rows"]) for table in found)


def _length(content: str) -> int:
    """Return the length of a page's text, without links' addresses and the notes in square brackets."""
    return len(LINK.sub(r"[\1]", re.sub(r"(?m)^\[.*$", "", content)))
