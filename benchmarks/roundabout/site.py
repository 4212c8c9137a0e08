"""Serves the corpus and its search on loopback, and keeps the agents from every other host."""

from pathlib import Path
from urllib.parse import quote

from benchmarks.roundabout.search import search
from tests.fakes.server import Reply, Request, Server

PAGES = "pages"
INDEX = "index.sqlite"
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
    ".pdf": "application/pdf",
}


def serve(folder: Path) -> Server:
    """Serve each file of `folder`'s corpus at its path, and `/search?q=` as SearXNG does."""
    pages = folder / PAGES
    files = {f"/{file.relative_to(pages).as_posix()}": file for file in pages.rglob("*") if file.is_file()}

    def respond(request: Request) -> object:
        if request.path == "/search":
            return _search_results(folder / INDEX, request)
        file = files.get(request.path)
        if file is None:
            return Reply("<p>Not found.</p>", status=404)
        content_type = _CONTENT_TYPES.get(file.suffix, "text/plain; charset=utf-8")
        return Reply(file.read_bytes(), headers={"Content-Type": content_type})

    return Server(respond)


def _search_results(index: Path, request: Request) -> object:
    query = request.query.get("q", "")
    results = []
    for hit in search(index, query):
        url = f"http://{request.headers['Host']}/{quote(hit.path)}"
        results.append({"url": url, "title": hit.title, "content": hit.snippet})
    return {"query": query, "results": results, "answers": []}
