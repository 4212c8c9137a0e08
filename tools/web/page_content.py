"""A fetched page's text or tables. The page is rendered when its scripts seem to hold the content."""

import re
from typing import Any

from common import remove
from tools import ToolContext, ToolError, files
from tools.support.links import LINK
from tools.web import answer_keys, blocked, mark_as_data, wayback
from tools.web.blocked import page_problem
from tools.web.download import Download
from tools.web.find_chromium import has_browser
from tools.web.visits import Visit

_ARXIV_ABSTRACT = re.compile(r"(?P<site>https?://(?:\w+\.)?arxiv\.org)/abs/(?P<paper>.+)")
_NOTE_LINE = re.compile(r"^\[.*$", re.MULTILINE)
# Rendering has lost content if the text is shorter than this share of what it was, by this many characters.
_MIN_RENDERED_SHARE = 0.8
_TOLERATED_LOSS_CHARS = 200

Tables = list[dict[str, Any]]


def text(context: ToolContext, visit: Visit) -> str:
    """Return the page's text, marked as data, with a note if it is blocked, incomplete or an abstract."""
    download = visit.download
    content = _parse_text(context, download)
    if _should_render(context, download, content):
        try:
            rendered = visit.rendered(context)
        except ToolError as error:
            answer_keys.refuse(context, download.url)  # if that is why it failed, show none of the page
            content += f"\n[The browser could not run them: {error}]"
        else:
            rendered_content = _parse_text(context, rendered)
            if _lost_content(content, rendered_content):
                content += f"\n[With its scripts run, the page is shorter: read({rendered.path.name!r})]"
            else:
                download = rendered
                content = rendered_content
    return mark_as_data(download.url, _with_advice(context, download, content))


def is_bot_check(context: ToolContext, visit: Visit) -> bool:
    """Whether the site sent a bot check in place of the page."""
    return visit.download.is_html and blocked.is_bot_check(_parse_text(context, visit.download))


def is_real_page(context: ToolContext, visit: Visit) -> bool:
    """Whether it has content, and is neither a bot check nor a "not found" notice."""
    download = visit.download
    if not download.is_html:
        return True
    content = _parse_text(context, download)
    if page_problem(context, download.url, content):
        return False
    return bool(_without_notes(content).strip()) or _should_render(context, download, content)


def _should_render(context: ToolContext, download: Download, content: str) -> bool:
    if not download.is_html or page_problem(context, download.url, content):
        return False
    has_scripts_note = f"\n[{files.SCRIPTS_NOTE}" in f"\n{content}"
    return has_scripts_note and has_browser(context.settings)


def _lost_content(before: str, after: str) -> bool:
    """Whether scripts have removed much of a page, as when they show a long table ten rows at a time."""
    return _visible_length(after) < _MIN_RENDERED_SHARE * _visible_length(before) - _TOLERATED_LOSS_CHARS


def _visible_length(content: str) -> int:
    """Return the length of a page's text, without links' addresses and the notes in square brackets."""
    return len(LINK.sub(r"[\1]", _without_notes(content)))


def _without_notes(content: str) -> str:
    return _NOTE_LINE.sub("", content)


def _with_advice(context: ToolContext, download: Download, content: str) -> str:
    """Add what to try if the page is blocked or gone, and where the whole paper is if it is an abstract."""
    if download.is_html:
        problem = page_problem(context, download.url, content)
        if problem:
            content = f"[{problem}]\n{content}"
    abstract = _ARXIV_ABSTRACT.match(wayback.original(download.url))
    if abstract:
        content += f"\n[The whole paper: {abstract['site']}/pdf/{abstract['paper']}]"
    return content


def tables(context: ToolContext, visit: Visit, options: files.TableOptions) -> Tables:
    """Return the page's tables. It is rendered if it has scripts, and a table is missing or there is none."""
    download = visit.download
    if not download.is_html:
        return _parse_tables(context, download, options)

    static_tables: Tables = []
    why_no_tables = ""
    try:
        static_tables = _parse_tables(context, download, options)
    except ToolError as error:
        problem = page_problem(context, download.url, _parse_text(context, download))
        if problem:
            raise ToolError(problem) from None
        why_no_tables = str(error)

    note = ""
    has_no_rows = _row_count(static_tables) == 0
    if files.read(context, download.path).needs_scripts(any_script=has_no_rows):
        try:
            return max(_rendered_tables(context, visit, options), static_tables, key=_row_count)
        except ToolError as error:
            answer_keys.refuse(context, download.url)  # if that is why it failed, show none of the page
            if not visit.was_rendered:
                note = f"Scripts may add a table. {error} Look for its data's URL in {download.path.name}."

    if not static_tables:
        raise ToolError(f"{why_no_tables} {note}".strip())
    if note:
        static_tables[-1]["notes"].append(note)
    return static_tables


def _rendered_tables(context: ToolContext, visit: Visit, options: files.TableOptions) -> Tables:
    if not has_browser(context.settings):
        raise ToolError("There is no browser here.")
    return _parse_tables(context, visit.rendered(context), options)


def _row_count(page_tables: Tables) -> int:
    return sum(len(table["rows"]) for table in page_tables)


def _parse_tables(context: ToolContext, download: Download, options: files.TableOptions) -> Tables:
    return files.read(context, download.path, download.url, download.content_type).tables(options)


def _parse_text(context: ToolContext, download: Download) -> str:
    """Return a download's text. The same bytes are parsed only once. An answer key is deleted and refused."""

    def parse() -> str:
        url = wayback.original(download.url)
        content = files.read(context, download.path, url, download.content_type).text()
        try:
            answer_keys.refuse(context, download.url, content)
        except ToolError:
            remove(download.path)
            raise
        return content

    return context.once(("text", download), parse)
