"""Searches arXiv through its API, which allows one connection and one request every three seconds."""

import re
import threading
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from common import wait
from tools import ToolContext, ToolError
from tools.web.deadline import Deadline, HostPacer
from tools.web.hits import MAX_HITS, Hit
from tools.web.http_client import WebClient

ARXIV = "https://export.arxiv.org/api/query"
INTERVAL_SECONDS = 3.0
_REPLY_SECONDS = 60
_MAX_AUTHORS = 6
# 2101.00001v2, arXiv:2101.00001 or hep-th/9901001
_PAPER_ID = re.compile(
    r"(?:arxiv:\s*)?(?P<id>\d{4}\.\d{4,5}(?:v\d+)?|[a-z.-]+/\d{7}(?:v\d+)?)", re.IGNORECASE
)
_SEARCH_FIELD = re.compile(r"\b(?:ti|au|abs|co|jr|cat|rn|all|submittedDate):")  # as in au:Smith
_PHRASE_OR_WORD = re.compile(r'"[^"]+"|\w+')
_STOP_WORD = re.compile(r"an?|and|are|as|at|by|for|in|is|of|on|or|the|to|with")

pacer = HostPacer()
_connection = threading.Lock()


def search(context: ToolContext, query: str, deadline: Deadline) -> list[Hit]:
    """Search by paper id, by arXiv's query syntax, or by words: all of them if possible, else any."""
    paper = _PAPER_ID.fullmatch(query)
    if paper:
        return _query(context, deadline, id_list=paper["id"])
    if _SEARCH_FIELD.search(query):
        return _query(context, deadline, search_query=query)

    terms = []
    for word in _PHRASE_OR_WORD.findall(query):
        if not _STOP_WORD.fullmatch(word.lower()):
            terms.append(f"all:{word}")
    if not terms:
        return []
    hits = _query(context, deadline, search_query=" AND ".join(terms))
    if hits or len(terms) == 1:
        return hits
    return _query(context, deadline, search_query=" OR ".join(terms))


def _query(context: ToolContext, deadline: Deadline, **options: str) -> list[Hit]:
    wait(lambda: _connection.acquire(blocking=False), check=deadline.check)
    try:
        feed = _fetch_feed(context, deadline, options)
    except ToolError as error:
        raise ToolError(f"arXiv search failed. {error} Search the web with site:arxiv.org instead.") from None
    finally:
        _connection.release()
    return [_hit(entry) for entry in feed.iterfind("{*}entry") if entry.findtext("{*}title")]


def _fetch_feed(context: ToolContext, deadline: Deadline, options: dict[str, str]) -> Element:
    """Send one request to the API, and return its reply: an Atom feed with an entry for each paper."""
    pacer.wait(ARXIV, INTERVAL_SECONDS, deadline)
    with WebClient(context, min(_REPLY_SECONDS, deadline.left)) as client:
        body = client.body(ARXIV, params={"max_results": MAX_HITS, **options}, retry=False)
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError:
        root = None
    if root is None or not root.tag.endswith("feed"):
        raise ToolError("Its reply is not a feed.")
    return root


def _hit(entry: Element) -> Hit:
    url = _field(entry, "id")
    summary = _field(entry, "summary")
    if "/api/errors" in url:
        raise ToolError(f"arXiv did not take the query: {summary}")
    dates = f"Submitted {_day(entry, 'published')}, updated {_day(entry, 'updated')}"
    categories = " ".join(category.get("term", "") for category in entry.iterfind("{*}category"))
    return Hit(
        title=_field(entry, "title"),
        url=url.replace("http://", "https://"),
        snippet=f"{_authors(entry)}. {dates}. {categories}. {summary}",
    )


def _authors(entry: Element) -> str:
    names = [name.text or "" for name in entry.iterfind("{*}author/{*}name")]
    authors = ", ".join(names[:_MAX_AUTHORS])
    if len(names) > _MAX_AUTHORS:
        authors += f" and {len(names) - _MAX_AUTHORS} more"
    return authors


def _day(entry: Element, name: str) -> str:
    return _field(entry, name)[: len("YYYY-MM-DD")]


def _field(entry: Element, name: str) -> str:
    """Return the text of an entry's child on one line, in whichever XML namespace it is."""
    text = entry.findtext("{*}" + name, "")
    return " ".join(text.split())
