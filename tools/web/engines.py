"""Asks one web search service: SearXNG, Tavily, Serper, Brave, ddgs or Groq."""

import importlib.util
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from settings import Settings
from tools import ToolContext, ToolError
from tools.web import fallbacks
from tools.web.answer_boxes import answer_box
from tools.web.deadline import Deadline, HostPacer
from tools.web.hits import MAX_HITS, Hit, strip_markup
from tools.web.http_client import FetchError, WebClient

TAVILY = "https://api.tavily.com/search"
SERPER = "https://google.serper.dev/search"
BRAVE = "https://api.search.brave.com/res/v1/web/search"
KEYLESS = "tavily-keyless"
INTERVAL_SECONDS = {
    "searxng": 0.1,
    "tavily": 0.6,
    "serper": 0.2,
    "brave": 1.1,
    "ddgs": 1.5,
    KEYLESS: 1.5,
}
_REPLY_SECONDS = 30
_DDGS_REPLY_SECONDS = 8
_MAX_SNIPPET_CHARS = 4000  # some services give the whole page
# These go on answering, with one loose match, while every real search engine refuses.
_DDGS_ENCYCLOPEDIAS = {"wikipedia", "grokipedia"}
_CONTROL_QUERY = "weather forecast"  # it always has results, so it tells "blocked" from "no results"
_ACCESS_REFUSED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_pacer = HostPacer()


@dataclass(frozen=True)
class Engine:
    """A search service. `access` is its API key or URL, so each key is paced on its own."""

    name: str
    access: str = field(default="", repr=False)

    def search(self, context: ToolContext, query: str, deadline: Deadline) -> list[Hit]:
        """Return the hits, or an empty list if there are none. Raise ToolError if the service is down."""
        if self.name == "ddgs":
            return self._search_ddgs(query, deadline)
        self._wait_for_turn(deadline)
        search_api = _APIS[self.name]
        seconds = min(_REPLY_SECONDS, deadline.left)
        try:
            with WebClient(context, seconds, trusted_url=self._own_server(context.settings)) as client:
                return search_api(client, query, self.access)
        except (KeyError, TypeError, AttributeError):
            raise ToolError("Its reply has an unexpected form.") from None
        except FetchError as error:
            if error.status not in _ACCESS_REFUSED or self.name == KEYLESS:
                raise
            raise FetchError(
                f"{error} The user should check {self._what_to_check()}.", error.status
            ) from None

    def _wait_for_turn(self, deadline: Deadline) -> None:
        _pacer.wait(self, INTERVAL_SECONDS[self.name], deadline)

    def _own_server(self, settings: Settings) -> str:
        """Return the address that the user has set for this service, which may be private, or else ""."""
        if self.name == "searxng":
            return self.access
        if self.name in ("tavily", KEYLESS):
            return settings.tavily_url or ""
        return ""

    def _what_to_check(self) -> str:
        if self.name == "searxng":
            return "that SearXNG has JSON output on"
        return f"{self.name.upper()}_API_KEY"

    def _search_ddgs(self, query: str, deadline: Deadline) -> list[Hit]:
        hits = self._ask_ddgs(query, deadline)
        if hits:
            return hits
        if not self._ask_ddgs(_CONTROL_QUERY, deadline):
            raise ToolError("Its engines refuse this machine or cannot be reached.")
        return self._ask_ddgs(query, deadline)  # the first failure may have been temporary

    def _ask_ddgs(self, query: str, deadline: Deadline) -> list[Hit]:
        """Return the hits of the ddgs library. It gives none both if it is refused and if there are none."""
        try:
            from ddgs import DDGS
            from ddgs.engines import ENGINES
            from ddgs.exceptions import DDGSException
        except ImportError as error:
            raise ToolError(f"It could not be loaded ({error}).") from None
        backends = sorted(set(ENGINES["text"]) - _DDGS_ENCYCLOPEDIAS)
        random.shuffle(backends)  # spreads the load

        def ask() -> Any:
            library = DDGS(timeout=_DDGS_REPLY_SECONDS)
            return library.text(query, max_results=MAX_HITS, backend=",".join(backends))

        self._wait_for_turn(deadline)
        try:
            rows = deadline.run(ask)
        except DDGSException:
            return []
        return _hits(rows, url_key="href", snippet_key="body")


def configured(settings: Settings) -> Iterator[Engine]:
    """Yield the services in SEARCH_BACKENDS that have the key or URL they need. Groq is not one of them."""
    api_keys = {
        "tavily": settings.tavily_api_key,
        "serper": settings.serper_api_key,
        "brave": settings.brave_api_key,
    }
    for name in dict.fromkeys(settings.search_backends):
        api_key = api_keys.get(name)
        if api_key:
            yield Engine(name, api_key.get_secret_value())
        elif name == "searxng" and settings.searxng_url:
            yield Engine(name, settings.searxng_url)
        elif name == "ddgs" or (name == KEYLESS and not settings.tavily_api_key):
            yield Engine(name)


def has_search(settings: Settings) -> bool:
    """Return whether any service in SEARCH_BACKENDS is set up, and has the package that it needs."""
    for engine in configured(settings):
        if engine.name != "ddgs" or importlib.util.find_spec("ddgs"):
            return True
    return "groq" in settings.search_backends and bool(settings.provider("groq").api_key)


def search_groq(context: ToolContext, query: str) -> list[Hit]:
    """Return the hits of Groq's browser, or none if it is not set up. Raise ToolError if it fails."""
    if "groq" not in context.settings.search_backends:
        return []
    rows = fallbacks.search(context, query)
    return _hits(rows, fallback="Groq's browser, where a model typed the query")


def _search_searxng(client: WebClient, query: str, server_url: str) -> list[Hit]:
    url = server_url.removesuffix("/search") + "/search"
    reply = client.json(url, retry=False, params={"q": query, "format": "json"})
    if not reply["results"] and reply.get("unresponsive_engines"):
        raise ToolError("The engines behind it did not answer.")
    return _with_answer_box("searxng", reply, _hits(reply["results"]))


def _search_tavily(client: WebClient, query: str, api_key: str) -> list[Hit]:
    body = {"query": query, "max_results": MAX_HITS}
    if api_key:
        headers = {"Authorization": f"Bearer {api_key}"}
        body["include_answer"] = True
        fallback = ""
    else:
        headers = {"X-Tavily-Access-Mode": "keyless"}
        fallback = "Tavily, with no key"
    url = client.context.settings.tavily_url or TAVILY
    reply = _send_with_key(client, "POST", url, headers=headers, json=body)
    return _with_answer_box("tavily", reply, _hits(reply["results"], fallback=fallback))


def _search_serper(client: WebClient, query: str, api_key: str) -> list[Hit]:
    headers = {"X-API-KEY": api_key}
    reply = _send_with_key(client, "POST", SERPER, headers=headers, json={"q": query, "num": MAX_HITS})
    hits = _hits(reply.get("organic", []), url_key="link", snippet_key="snippet")
    return _with_answer_box("serper", reply, hits)


def _search_brave(client: WebClient, query: str, api_key: str) -> list[Hit]:
    headers = {"X-Subscription-Token": api_key, "Accept": "application/json"}
    reply = _send_with_key(client, "GET", BRAVE, headers=headers, params={"q": query, "count": MAX_HITS})
    rows = reply.get("web", {}).get("results", [])
    return _with_answer_box("brave", reply, _hits(rows, snippet_key="description"))


_APIS = {
    "searxng": _search_searxng,
    "tavily": _search_tavily,
    KEYLESS: _search_tavily,
    "serper": _search_serper,
    "brave": _search_brave,
}


def _send_with_key(client: WebClient, method: str, url: str, **options: Any) -> Any:
    """Return an API's JSON reply. No redirect is followed, as that would take the key to another site."""
    return client.json(url, method=method, retry=False, allow_redirects=False, **options)


def _with_answer_box(service: str, reply: Any, hits: list[Hit]) -> list[Hit]:
    """Return the hits, after the reply's answer box. A box alone does not count as a result."""
    box = answer_box(service, reply)
    if box and hits:
        return [box, *hits]
    return hits


def _hits(rows: Any, url_key: str = "url", snippet_key: str = "content", fallback: str = "") -> list[Hit]:
    """Return a service's results as hits. Each service has its own keys for the URL and the snippet."""
    hits = []
    for row in rows:
        url = row.get(url_key)
        if url:
            title = strip_markup(row.get("title"))
            snippet = strip_markup(row.get(snippet_key))[:_MAX_SNIPPET_CHARS]
            hits.append(Hit(title, str(url), snippet, fallback))
    return hits
