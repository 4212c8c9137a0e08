"""Remembers what each URL gave during a question, until a cookie or a POST may have changed it."""

import threading

from common import MEGABYTE, remove
from tools import ToolContext, ToolError
from tools.web.download import Download, fetch
from tools.web.guard import endpoint
from tools.web.site_state import SiteState, site_state

_SHORT_PAGE_BYTES = 2000
_LARGE_FILE_BYTES = 20 * MEGABYTE


class Visit:
    """One fetch of a URL, and the same page with its scripts run, once that has been asked for."""

    def __init__(self, download: Download, site_states: dict[str, SiteState]) -> None:
        self.download = download
        self._site_states = site_states
        """For the URL and the one that it led to, the state that its site had at the time."""
        self._rendering: Download | ToolError | None = None

    @property
    def was_rendered(self) -> bool:
        """Whether its scripts have been run with success."""
        return isinstance(self._rendering, Download)

    def is_current(self, context: ToolContext) -> bool:
        """Whether the download can be used again. A large file is not fetched anew for a mere cookie."""
        path = self.download.path
        if not path.is_file():  # the model's code has moved or deleted it
            return False
        if path.stat().st_size > _LARGE_FILE_BYTES:
            return True
        return all(site_state(context, url) == state for url, state in self._site_states.items())

    def rendered(self, context: ToolContext) -> Download:
        """Return the page with its scripts run. That is tried once for each visit, even if it fails."""
        with context.once(("rendering", self.download.url), threading.Lock):
            rendering = self._rendering
            if rendering is None or (isinstance(rendering, Download) and not rendering.path.is_file()):
                rendering = _try_to_render(context, self.download.url, self.download.path.stem)
                self._rendering = rendering
                # Scripts set cookies too, which must not make this visit look out of date.
                self._site_states = {url: site_state(context, url) for url in self._site_states}
        if isinstance(rendering, ToolError):
            raise rendering
        return rendering


def visit(context: ToolContext, url: str) -> Visit:
    """Return the last visit to a URL if it is still current, and otherwise fetch the URL."""
    endpoint(url)  # raises unless it is a web address
    visits: dict[str, Visit] = context.once("visits", dict)
    with context.once(("visiting", url), threading.Lock):
        last_visit = visits.get(url)
        if last_visit and last_visit.is_current(context):
            return last_visit

        state_before = site_state(context, url)
        download = fetch(context, url)
        site_states = {address: site_state(context, address) for address in (url, download.url)}
        if download.path.stat().st_size < _SHORT_PAGE_BYTES:
            site_states[url] = state_before  # it may only set a cookie, and show its content the next time

        if last_visit and _is_second_copy(download, last_visit.download):
            remove(download.path)
            download = last_visit.download
        visits[url] = Visit(download, site_states)
        return visits[url]


def visit_in_browser(context: ToolContext, url: str) -> Visit:
    """Return the browser's last visit to a URL if it is still current, and otherwise have it load the URL."""
    visits: dict[str, Visit] = context.once("visits in the browser", dict)
    with context.once(("visiting in the browser", url), threading.Lock):
        last_visit = visits.get(url)
        if last_visit and last_visit.is_current(context):
            return last_visit
        rendering = _try_to_render(context, url, endpoint(url).host)
        if isinstance(rendering, ToolError):
            raise rendering
        visits[url] = Visit(rendering, {url: site_state(context, url)})
        return visits[url]


def _is_second_copy(download: Download, earlier: Download) -> bool:
    """Whether the workspace still has the same bytes from the same URL, in another file."""
    if download.url != earlier.url or download.digest != earlier.digest:
        return False
    return download.path != earlier.path and earlier.path.is_file()


def _try_to_render(context: ToolContext, url: str, name: str) -> Download | ToolError:
    try:
        from tools.web.render import render

        return render(context, url, name)
    except ToolError as error:
        return error
    except ImportError as error:
        return ToolError(str(error))
