"""The web search services. Each gives hits, an empty list for no results, or a ToolError when it is down."""

import html
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from settings import Settings
from tools import ToolContext, ToolError
from tools.web.deadline import Deadline, Pacer
from tools.web.http_client import Client, FetchError

TAVILY = "https://api.tavily.com/search"
SERPER = "https://google.serper.dev/search"
BRAVE = "https://api.search.brave.com/res/v1/web/search"
INTERVAL_SECONDS = {"searxng": 0.1, "tavily": 0.6, "serper": 0.2, "brave": 1.1, "ddgs": 1.5}
HITS = 10
_REPLY_SECONDS = 30
_CONTROL_QUERY = "weather forecast"
_pacer = Pacer()


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True)
class Engine:
    """A service with the key or address to use it by. Two visitors' keys are two engines."""

    name: str
    access: str = field(default="", repr=False)

    def search(self, context: ToolContext, query: str, deadline: Deadline) -> list[Hit]:
        def pace() -> None:
            _pacer.wait(self, INTERVAL_SECONDS[self.name], deadline)

        if self.name == "ddgs":
            return _ddgs(query, deadline, pace)
        pace()
        trusted = self.access if self.name == "searxng" else ""
        with Client(context, min(_REPLY_SECONDS, deadline.left), trusted) as client:
            try:
                return _SERVICES[self.name](client, self.access, query)
            except (KeyError, TypeError, AttributeError):
                raise ToolError("Its reply has an unexpected form.") from None
            except FetchError as error:
                if error.status not in (401, 403):
                    raise
                fix = "that SearXNG has JSON output on" if trusted else f"{self.name.upper()}_API_KEY"
                raise FetchError(f"{error} The user should check {fix}.", error.status) from None


def configured(settings: Settings) -> Iterator[Engine]:
    keys = {
        "tavily": settings.tavily_api_key,
        "serper": settings.serper_api_key,
        "brave": settings.brave_api_key,
    }
    for name in dict.fromkeys(settings.search_backends):
        if name == "ddgs":
            yield Engine(name)
        elif name == "searxng" and settings.searxng_url:
            yield Engine(name, settings.searxng_url)
        elif key := keys.get(name):
            yield Engine(name, key.get_secret_value())


def plain(text: object) -> str:
    """A title or snippet on one line, without the markup that highlights matches."""
    return " ".join(html.unescape(re.sub(r"</?(?:b|em|strong|span)\b[^<>]*>", "", str(text or ""))).split())


def _hits(rows: Any, url: str, snippet: str) -> list[Hit]:
    return [
        Hit(plain(row.get("title")), str(row[url]), plain(row.get(snippet))) for row in rows if row.get(url)
    ]


def _searxng(client: Client, address: str, query: str) -> list[Hit]:
    url = address.removesuffix("/search") + "/search"
    reply = client.json(url, params={"q": query, "format": "json"}, retry=False)
    if not reply["results"] and reply.get("unresponsive_engines"):
        raise ToolError("The engines behind it did not answer.")
    return _hits(reply["results"], "url", "content")


def _keyed(client: Client, url: str, **options: Any) -> Any:
    """No redirect is followed, since it would carry the key off."""
    return client.json(url, retry=False, allow_redirects=False, **options)


def _tavily(client: Client, key: str, query: str) -> list[Hit]:
    headers, body = {"Authorization": f"Bearer {key}"}, {"query": query, "max_results": HITS}
    reply = _keyed(client, TAVILY, method="POST", headers=headers, json=body)
    return _hits(reply["results"], "url", "content")


def _serper(client: Client, key: str, query: str) -> list[Hit]:
    reply = _keyed(client, SERPER, method="POST", headers={"X-API-KEY": key}, json={"q": query, "num": HITS})
    return _hits(reply.get("organic", []), "link", "snippet")


def _brave(client: Client, key: str, query: str) -> list[Hit]:
    headers = {"X-Subscription-Token": key, "Accept": "application/json"}
    reply = _keyed(client, BRAVE, headers=headers, params={"q": query, "count": HITS})
    return _hits(reply.get("web", {}).get("results", []), "url", "description")


_SERVICES = {"searxng": _searxng, "tavily": _tavily, "serper": _serper, "brave": _brave}


def _ddgs(query: str, deadline: Deadline, pace: Callable[[], None]) -> list[Hit]:
    """ddgs reports a block and an empty result alike, so a query that must have results tells them apart."""
    try:
        from ddgs import DDGS
        from ddgs.engines import ENGINES
        from ddgs.exceptions import DDGSException
    except ImportError as error:
        raise ToolError(f"It could not be loaded ({error}).") from None
    # The encyclopedias go on answering, with one loose match, while every search engine refuses.
    engines = sorted(set(ENGINES["text"]) - {"wikipedia", "grokipedia"})

    def ask(words: str) -> list[Hit]:
        pace()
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
    return ask(query)  # the first failure may have been a passing one
