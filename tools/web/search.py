"""The web_search tool: runs queries in parallel, with failover and a cache that all questions share."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from tools import ToolContext, ToolError
from tools.support.search_results import SearchResults
from tools.web import arxiv, engines, wikipedia
from tools.web.deadline import Deadline
from tools.web.engines import Engine
from tools.web.hit_lists import HitLists
from tools.web.hits import Hit

SECOND_ROUND_SECONDS = 5.0
CACHE_ENTRIES = 512
_CACHE_SECONDS = 3600
_REST_SECONDS = 60  # for this long after a failure, an engine is asked last
_MAX_QUERIES = 20
_MAX_QUERY_CHARS = 1000


class _CachedHits(NamedTuple):
    hits: list[Hit]
    expiry: float


_cache_lock = threading.Lock()
_cache: OrderedDict[Hashable, _CachedHits] = OrderedDict()  # the one that was used last comes last
_resting_until: dict[Engine, float] = {}


def search(context: ToolContext, queries: list[str], where: str) -> SearchResults:
    """Return the hits for each query. Raise ToolError only if every query fails."""
    queries = _checked_queries(queries)
    deadline = Deadline(context)
    find = _SEARCH_FUNCTIONS[where]
    services = (where, context.settings.tavily_url, *engines.configured(context.settings))

    def hits_or_error(query: str) -> list[Hit] | ToolError:
        try:
            return _cached((services, query), lambda: find(context, query, deadline))
        except ToolError as error:
            return error

    outcomes = context.map(hits_or_error, queries)
    errors = [outcome for outcome in outcomes if isinstance(outcome, ToolError)]
    if len(errors) == len(queries):
        raise errors[0]

    hit_lists = HitLists(context, where)
    for query, outcome in zip(queries, outcomes, strict=True):
        hit_lists.add(query, outcome)
    return hit_lists.results()


def forget() -> None:
    """Empty the cache of results."""
    with _cache_lock:
        _cache.clear()


def _checked_queries(given: list[str]) -> list[str]:
    """Return each query once, on one line. Raise ToolError for none, too many, or one that is too long."""
    queries = [" ".join(query.split()) for query in given if query.strip()]
    queries = list(dict.fromkeys(queries))
    is_too_long = any(len(query) > _MAX_QUERY_CHARS for query in queries)
    if is_too_long or not 1 <= len(queries) <= _MAX_QUERIES:
        raise ToolError(f"Give 1 to {_MAX_QUERIES} queries of 1 to {_MAX_QUERY_CHARS:,} characters each.")
    return queries


def _cached(key: Hashable, find: Callable[[], list[Hit]]) -> list[Hit]:
    """Return the cached hits for a key, or else `find()`. Empty results are not cached."""
    with _cache_lock:
        cached = _cache.get(key)
        if cached and cached.expiry > time.monotonic():
            _cache.move_to_end(key)
            return cached.hits
    hits = find()
    if hits:
        with _cache_lock:
            _cache[key] = _CachedHits(hits, expiry=time.monotonic() + _CACHE_SECONDS)
            while len(_cache) > CACHE_ENTRIES:
                _cache.popitem(last=False)
    return hits


def _search_web(context: ToolContext, query: str, deadline: Deadline) -> list[Hit]:
    return _Failover(context, query, deadline).search()


_SEARCH_FUNCTIONS: dict[str, Callable[[ToolContext, str, Deadline], list[Hit]]] = {
    "web": _search_web,
    "wikipedia": wikipedia.search,
    "arxiv": arxiv.search,
}


class _Failover:
    """Takes one query from one search service to the next, and keeps the reason why each one failed."""

    def __init__(self, context: ToolContext, query: str, deadline: Deadline) -> None:
        self._context = context
        self._query = query
        self._deadline = deadline
        self._failures: dict[str, str] = {}

    def search(self) -> list[Hit]:
        """Ask the engines, twice if all of them fail, and then Groq, whose search costs the most quota."""
        hits = self._ask_engines()
        if hits is None and self._failures and self._deadline.left > SECOND_ROUND_SECONDS:
            self._deadline.sleep(SECOND_ROUND_SECONDS)
            hits = self._ask_engines()
        if hits is not None:
            return hits

        try:
            hits = engines.search_groq(self._context, self._query)
        except ToolError as error:
            self._record_failure("groq", error)
        if hits:
            return hits
        raise self._outage_error()

    def _ask_engines(self) -> list[Hit] | None:
        """Ask each engine in turn until one has results. Return None if not one of them answered."""
        hits = None
        for engine in sorted(engines.configured(self._context.settings), key=_is_resting):
            another_answered = hits is not None
            if engine.name == engines.KEYLESS and (another_answered or _is_resting(engine)):
                self._failures.setdefault(engine.name, "It failed a moment ago.")
                continue  # its allowance is small
            try:
                hits = engine.search(self._context, self._query, self._deadline)
            except ToolError as error:
                self._deadline.check()
                _resting_until[engine] = time.monotonic() + _REST_SECONDS
                self._record_failure(engine.name, error)
            if hits:
                break
        return hits

    def _record_failure(self, service: str, error: ToolError) -> None:
        self._failures[service] = str(error)
        self._context.note("search_failed", backend=service, reason=str(error))

    def _outage_error(self) -> ToolError:
        if not self._failures:
            return ToolError(
                "No search service is set up: the user should check SEARCH_BACKENDS and its keys."
            )
        reasons = " ".join(f"{service}: {reason}" for service, reason in self._failures.items())
        return ToolError(
            f"Search is down, which says nothing about whether results exist. {reasons} "
            "Use where='wikipedia' or read() a likely URL, and search again later."
        )


def _is_resting(engine: Engine) -> bool:
    return _resting_until.get(engine, 0) > time.monotonic()
