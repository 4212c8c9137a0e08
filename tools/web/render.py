"""Runs a page's scripts in Chromium, and saves the HTML that results."""

import asyncio
import contextlib
import hashlib
from http import HTTPStatus
from typing import NamedTuple

from playwright.async_api import Error, Page, Response, Route

from common import MEGABYTE
from tools import ToolContext, ToolError
from tools.web import answer_keys, download, wayback
from tools.web.blocked import REFUSALS
from tools.web.deadline import Deadline
from tools.web.download import Download
from tools.web.window import Window, WindowOpener, window_opener

PAGE_SECONDS = 40.0
LATE_CONTENT_SECONDS = 3.0
SITE_CHECK_SECONDS = 6.0
_POLL_MILLISECONDS = 100
_MAX_HTML_CHARS = 30 * MEGABYTE
_REASON_CHARS = 200
_SKIPPED_RESOURCES = ("image", "media", "font")

# Whether the page has text, no line such as "Loading…", and no table without cells.
_LOOKS_FINISHED_SCRIPT = r"""() => document.body?.innerText.trim()
    && !/^[ \t]*(loading|please wait)\b.{0,30}$/im.test(document.body.innerText)
    && [...document.querySelectorAll('table')].every(table => table.querySelector('td'))"""

_HTML_SCRIPT = """maxChars => {
    // outerHTML leaves shadow DOM out, so that is copied in.
    const copyShadows = root => root.querySelectorAll('*').forEach(element => {
        if (!element.shadowRoot) return;
        copyShadows(element.shadowRoot);
        element.insertAdjacentHTML('afterbegin', element.shadowRoot.innerHTML);
    });
    try { copyShadows(document); } catch {}

    // Linked style sheets are not saved, so what they strike out is marked on the element.
    [...document.querySelectorAll('body *')]
        .filter(element => getComputedStyle(element).textDecorationLine.includes('line-through'))
        .forEach(element => element.style.textDecoration = 'line-through');

    // Scripts are dropped, but data and TeX stay.
    document.querySelectorAll('script:not([type*=json], [type*=math]), noscript')
        .forEach(element => element.remove());
    return document.documentElement.outerHTML.slice(0, maxChars);
}"""


class _Rendering(NamedTuple):
    url: str
    """Where the browser ended up."""
    html: str


def render(context: ToolContext, url: str, name: str) -> Download:
    """Save a page, under `name`, as it is once its scripts have run. Raise ToolError if that fails."""
    deadline = Deadline(context, context.settings.tool_timeout_seconds / 2)
    deadline.check()
    opener = window_opener(context)
    rendering = opener.chromium.run(_render_in_own_window(opener, wayback.with_scripts(url)), deadline)
    answer_keys.refuse(context, rendering.url)

    # The byte order mark outranks any charset that the page's own tags name.
    content = rendering.html.encode("utf-8-sig", errors="replace")
    if len(content) > download.bytes_left(context):
        raise ToolError("There is no room to save it. Delete files that you no longer need.")
    path = download.save(context, f"{name}-rendered.html", [content])
    answer_keys.refuse_file(context, url, path)
    digest = hashlib.sha256(content).hexdigest()
    return Download(path, rendering.url, "text/html; charset=utf-8", digest)


async def _render_in_own_window(opener: WindowOpener, url: str) -> _Rendering:
    try:
        async with opener.chromium.render_slots:
            window = await opener.open()
            try:
                return await asyncio.wait_for(_load(window, url), PAGE_SECONDS)
            finally:
                await window.close()
    except TimeoutError:
        raise ToolError(f"The page was still busy after {PAGE_SECONDS:g} s.") from None
    except Error as error:
        first_line = error.message.splitlines()[0]
        raise ToolError(f"{first_line[:_REASON_CHARS]}.") from None


async def _load(window: Window, url: str) -> _Rendering:
    await window.cookies.sync()
    tab = await window.new_tab()
    await tab.route("**/*", _skip_media)
    response = await _go_to(tab, url)
    if response and response.status >= HTTPStatus.BAD_REQUEST:
        raise ToolError(f"The site answered {response.status} to the browser.")
    if response and not _is_html(response):
        raise ToolError("The browser was sent a file, not a page.")

    await window.wait_until_idle()
    await _wait_for_late_content(window, tab)
    if not tab.url.startswith("http"):  # such as Chromium's own error page
        raise ToolError("The page leads to an address that did not load.")
    html = await tab.evaluate(_HTML_SCRIPT, _MAX_HTML_CHARS)
    await window.cookies.sync()
    return _Rendering(tab.url, str(html))


async def _go_to(tab: Page, url: str) -> Response | None:
    """Load a URL, and return the response. A refusal's scripts get a few seconds to load the real page."""
    responses: list[Response] = []

    def on_response(response: Response) -> None:
        is_redirect = HTTPStatus.MULTIPLE_CHOICES <= response.status < HTTPStatus.BAD_REQUEST
        if response.request.is_navigation_request() and response.frame == tab.main_frame and not is_redirect:
            responses.append(response)

    tab.on("response", on_response)
    first = await tab.goto(url, wait_until="domcontentloaded", timeout=0)  # the caller limits the time
    if not first or first.status not in REFUSALS or not _is_html(first):
        return first
    with contextlib.suppress(Error):  # the page may be on its way out already
        has_scripts = await tab.evaluate("document.scripts.length > 0")
        if not has_scripts:
            return responses[-1]
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(SITE_CHECK_SECONDS):
            while not responses[-1].ok:
                await asyncio.sleep(_POLL_MILLISECONDS / 1000)
    return responses[-1]


def _is_html(response: Response) -> bool:
    return "html" in response.headers.get("content-type", "html").lower()


async def _wait_for_late_content(window: Window, tab: Page) -> None:
    """Give an unfinished page a few seconds more. What a timer adds comes after the network is idle."""
    with contextlib.suppress(Error):
        if await tab.evaluate(_LOOKS_FINISHED_SCRIPT):
            return
        milliseconds = LATE_CONTENT_SECONDS * 1000
        await tab.wait_for_function(_LOOKS_FINISHED_SCRIPT, timeout=milliseconds, polling=_POLL_MILLISECONDS)
        await window.wait_until_idle()


async def _skip_media(route: Route) -> None:
    with contextlib.suppress(Error):  # the window may have closed
        if route.request.resource_type in _SKIPPED_RESOURCES:
            await route.abort()
        else:
            await route.continue_()
