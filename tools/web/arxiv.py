"""Searches arXiv through its API, which allows one connection and one request every three seconds."""

import re
import threading
from xml.etree import ElementTree

from tools import ToolContext, ToolError
from tools.web.deadline import Deadline, HostPacer
from tools.web.engines import HITS, Hit
from tools.web.http_client import WebClient

ARXIV = "https://export.arxiv.org/api/query"
INTERVAL_SECONDS = 3.0
_REPLY_SECONDS = 60
_ID = re.compile(r"(?:arxiv:\s*)?(\d{4}\.\d{4,5}(?:v\d+)?|[a-z.-]+/\d{7}(?:v\d+)?)", re.IGNORECASE)
_FIELD = re.compile(r"\b(?:ti|au|abs|co|jr|cat|rn|all|submittedDate):")
_STOP_WORD = re.compile(r"an?|and|are|as|at|by|for|in|is|of|on|or|the|to|with")
pacer = HostPacer()
_connection = threading.Lock()


def search(context: ToolContext, query: str, deadline: Deadline) -> list[Hit]:
    """Search by paper id, by arXiv's query syntax, or by words: all of them if possible, else any."""
    if paper := _ID.fullmatch(query):
        return _query(context, deadline, id_list=paper[1])
    if _FIELD.search(query):
        return _query(context, deadline, search_query=query)
    words = re.findall(r'"[^"]+"|\w+', query)
    terms = [f"all:{word}" for word in words if not _STOP_WORD.fullmatch(word.lower())]
    hits = _query(context, deadline, search_query=" AND ".join(terms)) if terms else []
    return hits if hits or len(terms) < 2 else _query(context, deadline, search_query=" OR ".join(terms))


def _query(context: ToolContext, deadline: Deadline, **options: str) -> list[Hit]:
    while not _connection.acquire(timeout=0.1):
        deadline.check()
    try:
        pacer.wait(ARXIV, INTERVAL_SECONDS, deadline)
        with WebClient(context, min(_REPLY_SECONDS, deadline.left)) as client:
            body = client.body(ARXIV, params={"max_results": HITS, **options}, retry=False)
        feed = ElementTree.fromstring(body)
        if not feed.tag.endswith("feed"):
            raise ElementTree.ParseError
    except (ToolError, ElementTree.ParseError) as error:
        reason = error if isinstance(error, ToolError) else "Its reply is not a feed."
        raise ToolError(
            f"arXiv search failed. {reason} Search the web with site:arxiv.org instead."
        ) from None
    finally:
        _connection.release()
    return [_hit(entry) for entry in feed.iterfind("{*}entry") if entry.findtext("{*}title")]


def _hit(entry: ElementTree.Element) -> Hit:
    def field(name: str) -> str:
        return " ".join(entry.findtext(f"{{*}}{name}", "").split())

    if "/api/errors" in field("id"):
        raise ToolError(f"arXiv did not take the query: {field('summary')}")
    names = [name.text or "" for name in entry.iterfind("{*}author/{*}name")]
    authors = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
    categories = " ".join(category.get("term", "") for category in entry.iterfind("{*}category"))
    facts = f"{authors}. Submitted {field('published')[:10]}, updated {field('updated')[:10]}. {categories}."
    return Hit(field("title"), field("id").replace("http://", "https://"), f"{facts} {field('summary')}")
