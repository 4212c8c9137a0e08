"""Asks one web search service: SearXNG, Tavily, Serper, Brave, ddgs or Groq."""

import functools
import html
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from settings import Settings
from tools import ToolContext, ToolError
from tools.web import fallbacks
from tools.web.deadline import Deadline, HostPacer
from tools.web.http_client import FetchError, WebClient

TAVILY = "https://api.tavily.com/search"
SERPER = "https://google.serper.dev/search"
BRAVE = "https://api.search.brave.com/res/v1/web/search"
KEYLESS = "tavily-keyless"
INTERVAL_SECONDS = {"searxng": 0.1, "tavily": 0.6, "serper": 0.2, "brave": 1.1, "ddgs": 1.5, KEYLESS: 1.5}
HITS = 10
_REPLY_SECONDS = 30
_CONTROL_QUERY = "weather forecast"  # it always has results, so it tells "blocked" from "no results"
_pacer = HostPacer()


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str
    fallback: str = field(default="", compare=False)
    """The service that found it, if that was a fallback."""


@dataclass(frozen=True)
class Engine:
    """A search service. `access` is its API key or URL, so each key is paced on its own."""

    name: str
    access: str = field(default="", repr=False)

    def search(self, context: ToolContext, query: str, deadline: Deadline) -> list[Hit]:
        """Return the hits, or an empty list if there are none. Raise ToolError if the service is down."""
        if self.name == "ddgs":
            return self._search_ddgs(query, deadline)
        _pacer.wait(self, INTERVAL_SECONDS[self.name], deadline)
        own_server = context.settings.tavily_url if "tavily" in self.name else None
        own_server = self.access if self.name == "searxng" else own_server or ""
        try:
            with WebClient(context, min(_REPLY_SECONDS, deadline.left), own_server) as client:
                return self._search_api(client, query)
        except (KeyError, TypeError, AttributeError):
            raise ToolError("Its reply has an unexpected form.") from None
        except FetchError as error:
            if error.status not in (401, 403) or self.name == KEYLESS:
                raise
            fix = (
                "that SearXNG has JSON output on"
                if self.name == "searxng"
                else f"{self.name.upper()}_API_KEY"
            )
            raise FetchError(f"{error} The user should check {fix}.", error.status) from None

    def _search_api(self, client: WebClient, query: str) -> list[Hit]:
        # A redirect would take the key to another site.
        ask = functools.partial(client.json, retry=False, allow_redirects=self.name == "searxng")
        if "tavily" in self.name:
            keyed, keyless = {"Authorization": f"Bearer {self.access}"}, {"X-Tavily-Access-Mode": "keyless"}
            url, body = client.context.settings.tavily_url or TAVILY, {"query": query, "max_results": HITS}
            reply = ask(url, method="POST", headers=keyed if self.access else keyless, json=body)
            return _hits(reply["results"], "url", "content", "" if self.access else "Tavily, with no key")
        if self.name == "serper":
            reply = ask(
                SERPER, method="POST", headers={"X-API-KEY": self.access}, json={"q": query, "num": HITS}
            )
            return _hits(reply.get("organic", []), "link", "snippet")
        if self.name == "brave":
            headers = {"X-Subscription-Token": self.access, "Accept": "application/json"}
            reply = ask(BRAVE, headers=headers, params={"q": query, "count": HITS})
            return _hits(reply.get("web", {}).get("results", []), "url", "description")
        reply = ask(self.access.removesuffix("/search") + "/search", params={"q": query, "format": "json"})
        if not reply["results"] and reply.get("unresponsive_engines"):
            raise ToolError("The engines behind it did not answer.")
        return _hits(reply["results"], "url", "content")

    def _search_ddgs(self, query: str, deadline: Deadline) -> list[Hit]:
        try:
            from ddgs import DDGS
            from ddgs.engines import ENGINES
            from ddgs.exceptions import DDGSException
        except ImportError as error:
            raise ToolError(f"It could not be loaded ({error}).") from None
        # The encyclopedias go on answering, with one loose match, while every search engine refuses.
        engines = sorted(set(ENGINES["text"]) - {"wikipedia", "grokipedia"})

        def ask(words: str) -> list[Hit]:
            _pacer.wait(self, INTERVAL_SECONDS[self.name], deadline)
            backend = ",".join(random.sample(engines, len(engines)))  # spreads the load
            try:
                rows = deadline.run(lambda: DDGS(timeout=8).text(words, max_results=HITS, backend=backend))
            except DDGSException:
                return []
            return _hits(rows, "href", "body")

        if hits := ask(query):
            return hits
        if not ask(_CONTROL_QUERY):
            raise ToolError("Its engines refuse this machine or cannot be reached.")
        return ask(query)  # the first failure may have been temporary


def search_groq(context: ToolContext, query: str) -> list[Hit]:
    """Return the hits of Groq's browser, or none if it is not set up. Raise ToolError if it fails."""
    rows = fallbacks.search(context, query) if "groq" in context.settings.search_backends else None
    return _hits(rows or (), "url", "content", "Groq's browser, where a model typed the query")


def configured(settings: Settings) -> Iterator[Engine]:
    """Yield the services in SEARCH_BACKENDS that have the key or URL they need. Groq is not one of them."""
    for name in dict.fromkeys(settings.search_backends):
        if name == "ddgs" or (name == KEYLESS and not settings.tavily_api_key):
            yield Engine(name)
        elif name == "searxng" and settings.searxng_url:
            yield Engine(name, settings.searxng_url)
        elif name != "groq" and (key := getattr(settings, f"{name}_api_key", None)):
            yield Engine(name, key.get_secret_value())


def strip_markup(text: object) -> str:
    """Return a title or snippet on one line, without the HTML that highlights matches."""
    return " ".join(html.unescape(re.sub(r"</?(?:b|em|strong|span)\b[^<>]*>", "", str(text or ""))).split())


def _hits(rows: Any, url: str, snippet: str, fallback: str = "") -> list[Hit]:
    return [
        Hit(strip_markup(row.get("title")), str(row[url]), strip_markup(row.get(snippet)), fallback)
        for row in rows
        if row.get(url)
    ]
