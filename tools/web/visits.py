"""Remembers what each URL gave during a question, until a cookie or a POST may have changed it."""

import threading
from dataclasses import dataclass

from common import remove
from tools import ToolContext, ToolError
from tools.web import download
from tools.web.download import Download
from tools.web.guard import endpoint
from tools.web.site_state import site_state

_SHORT_PAGE_BYTES = 2000
_LARGE_FILE_BYTES = 20 * 2**20


@dataclass
class Visit:
    """One fetch of a URL. `states` holds, for it and the URL that it led to, the site's state then."""

    found: Download
    states: dict[str, object]
    rendered: Download | ToolError | None = None

    def is_current(self, context: ToolContext) -> bool:
        if not self.found.path.is_file():  # the model's code has moved or deleted it
            return False
        large = self.found.path.stat().st_size > _LARGE_FILE_BYTES
        return large or all(site_state(context, url) == state for url, state in self.states.items())


def visit(context: ToolContext, url: str) -> Visit:
    """Return the last visit to a URL if it is still current, and otherwise fetch the URL."""
    endpoint(url)
    visits: dict[str, Visit] = context.once("visits", dict)
    with context.once(("visiting", url), threading.Lock):
        last = visits.get(url)
        if last and last.is_current(context):
            return last
        before = site_state(context, url)
        found = download.fetch(context, url)
        states = {address: site_state(context, address) for address in (url, found.url)}
        if found.path.stat().st_size < _SHORT_PAGE_BYTES:
            states[url] = before  # it may only set a cookie, and show its content on the next visit
        same = last and (last.found.url, last.found.digest) == (found.url, found.digest)
        if last and same and last.found.path != found.path and last.found.path.is_file():
            remove(found.path)
            found = last.found
        visits[url] = Visit(found, states)
        return visits[url]


def rendered(context: ToolContext, page: Visit) -> Download:
    """Return the page with its scripts run. That is tried once for each visit, even if it fails."""
    with context.once(("rendering", page.found.url), threading.Lock):
        if not page.rendered or (isinstance(page.rendered, Download) and not page.rendered.path.is_file()):
            try:
                from tools.web.render import render

                page.rendered = render(context, page.found)
            except (ToolError, ImportError) as error:
                page.rendered = ToolError(str(error))
            page.states = {url: site_state(context, url) for url in page.states}  # scripts set cookies too
    if isinstance(page.rendered, ToolError):
        raise page.rendered
    return page.rendered
