"""Off a Space the page has no login, so this keeps other web pages from using it or showing it in a frame."""

import os

from gradio.utils import colab_check, is_hosted_notebook
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harness.own_site import NO_EMBEDDING, OwnSite, is_among, name_in, opens_a_page

_COLAB_PROXIES = (".colab.dev", ".googleusercontent.com")
_OTHER_PAGE = "This page takes no requests from other web pages. Open it in a tab of its own."


def in_hosted_notebook() -> bool:
    """Whether this runs on Colab, Kaggle or SageMaker, in a cell or as a command that a cell started."""
    return colab_check() or is_hosted_notebook() or "COLAB_RELEASE_TAG" in os.environ


class SiteGuard:
    """Middleware that refuses another Host or Origin, and tells browsers not to frame the page.

    A hosted notebook shows the page in a frame, through a proxy that sends a Host of its own. No browser
    runs on that machine and its address cannot be guessed, so there only the Origin is checked.
    """

    def __init__(self, app: ASGIApp, site: OwnSite, in_notebook: bool) -> None:
        self._app = app
        self._site = site
        self._in_notebook = in_notebook

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan":
            refusal = self._refusal(scope)
            if refusal:
                app = PlainTextResponse(refusal, 403)
            if not self._in_notebook:
                send = _forbid_embedding(send)
        await app(scope, receive, send)

    def _refusal(self, scope: Scope) -> str:
        """Return why the request is refused, or nothing if it may go on."""
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not (self._in_notebook or self._site.has_host(host)):
            return (
                f"This page does not answer to the name {name_in(host)}. "
                "If that is your own name for it, start it with: gaia-agent ui --allow-host NAME"
            )
        if scope["path"] == "/" and opens_a_page(scope.get("method", ""), headers):
            return ""
        if self._in_notebook and _is_from_notebook(headers):
            return ""
        if self._site.is_from_another_page(headers):
            return _OTHER_PAGE
        return ""


def _is_from_notebook(headers: Headers) -> bool:
    """Whether the Origin is the proxy's, for a proxy that does not pass on `Sec-Fetch-Site`."""
    if "sec-fetch-site" in headers:
        return False
    origin = name_in(headers.get("origin", ""))
    return is_among(origin, _COLAB_PROXIES)


def _forbid_embedding(send: Send) -> Send:
    """Wrap `send` to add the headers that keep a reply out of other pages."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in NO_EMBEDDING:
                headers.append(name, value)  # a download has a policy already, and both apply
        await send(message)

    return sending
