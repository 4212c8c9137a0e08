"""Measures what a search prints, and whether fetching its best pages would pay.

    python -m benchmarks.search_output FOLDER

FOLDER holds the corpus of benchmarks.roundabout. Each query is four words of one of its sentences, and the
fact that is sought is a number in that sentence.
"""

import contextlib
import random
import re
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from agent.runtime.tool_context import standalone_context
from benchmarks.loopback import only_loopback
from benchmarks.roundabout import site
from settings import Settings
from tools import ToolContext
from tools.support import paging, reader
from tools.web.search import search

_QUERY_COUNT = 150
_WORDS_IN_A_QUERY = 4
_PAGES_FETCHED = 3
_PASSAGE_CHARS = 600
_SENTENCE = re.compile(r"(?<=\. )[A-Z].{80,250}?\.(?= )")
_FACT = re.compile(r"\b(?!20[012]\d)\d[\d,.]{1,8}\d\b")  # 1,204, but no recent year, which any page has
_LONG_WORD = re.compile(r"[A-Za-z]{5,}")


def facts_by_query(index: Path) -> dict[str, str]:
    """Return queries about the corpus's articles, each with its fact."""
    statement = "SELECT body FROM pages WHERE path LIKE 'news/%' OR path LIKE 'articles/%'"
    with contextlib.closing(sqlite3.connect(index)) as database:
        bodies = [body for (body,) in database.execute(statement)]
    chance = random.Random(0)
    facts: dict[str, str] = {}
    while len(facts) < _QUERY_COUNT:
        sentence = chance.choice(_SENTENCE.findall(chance.choice(bodies)) or [""])
        fact = _FACT.search(sentence)
        words = _LONG_WORD.findall(sentence)
        if fact and len(words) > _WORDS_IN_A_QUERY:
            facts[" ".join(chance.sample(words, _WORDS_IN_A_QUERY))] = fact[0]
    return facts


def as_printed(context: ToolContext, query: str) -> str:
    return search(context, [query], "web")


def all_in_full(context: ToolContext, query: str) -> str:
    results = search(context, [query], "web")
    lines = results.splitlines()[:2]
    for number, hit in enumerate(results.hits, 1):
        lines += [f"{number}. {hit['title']}", hit["url"], hit["snippet"]]
    return "\n".join(lines)


def with_fetched_passages(context: ToolContext, query: str) -> str:
    results = search(context, [query], "web")
    text = str(results)
    for hit in results.hits[:_PAGES_FETCHED]:
        passages = paging.relevant(reader.whole_text(context, hit["url"]), query, _PASSAGE_CHARS)
        text = text.replace(hit["snippet"], passages or hit["snippet"])
    return text


def measure(context: ToolContext, write: Callable[[ToolContext, str], str], facts: dict[str, str]) -> None:
    start = time.monotonic()
    texts = {query: write(context, query) for query in facts}
    seconds = (time.monotonic() - start) / len(facts)
    chars = statistics.mean(len(text) for text in texts.values())
    shown = sum(fact in texts[query] for query, fact in facts.items())
    print(f"{write.__name__}: {chars:,.0f} characters, {shown} of {len(facts)} facts, {seconds:.2f} s more")


def main(folder: Path) -> None:
    facts = facts_by_query(folder / site.INDEX)
    server = site.serve(folder)
    settings = Settings(
        search_backends=("searxng",),
        searxng_url=server.url,
        allowed_private_hosts=(server.host,),
        browser_enabled=False,
    )
    with only_loopback(), standalone_context(settings) as context:
        for query in facts:
            search(context, [query], "web")  # fills the cache, so that the times leave the search out
        for write in (all_in_full, as_printed, with_fetched_passages):
            measure(context, write, facts)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
