"""Finds papers and their free copies through OpenAlex, Crossref and Europe PMC. None needs a key."""

import re
import unicodedata
from typing import Any
from urllib.parse import quote, unquote

import requests

OPENALEX = "https://api.openalex.org"
CROSSREF = "https://api.crossref.org"
EUROPE_PMC = "https://www.ebi.ac.uk/europepmc/webservices/rest"

_DOI = re.compile(r"10\.\d{4,9}/\S+")  # 10.1234/abc.5, also inside a URL
_SEARCH_OPERATORS = re.compile(r"[?*~!|,:]")
_SECONDS = 20
_MOST_AUTHORS = 8
_PAGE_SIZE = 100
_MOST_PAGES = 5
_WORK_FIELDS = "title,publication_date,doi,type,authorships,primary_location"

Paper = dict[str, Any]


def find(words: str, year: int | None = None, author: str = "", most: int = 4) -> list[Paper]:
    """Return the best matches of two indexes, within a year of `year`. One may fail, or be used up."""
    papers: dict[str, Paper] = {}
    for search in (_search_openalex, _search_crossref):
        try:
            for paper in search(words, year, author, most):
                papers.setdefault(paper["doi"] or paper["title"], paper)
        except OSError as error:
            print(f"One index failed: {error}")
    return list(papers.values())


def full_text(doi: str) -> list[str]:
    """Return the addresses at which a paper may be read. The publisher's page, which may be shut, is last."""
    doi = _bare_doi(doi)
    urls = []
    for copies in (_copies_in_openalex, _copies_in_europe_pmc):
        try:
            urls += copies(doi)
        except OSError as error:
            print(f"One index failed: {error}")
    urls.append(f"https://doi.org/{quote(doi)}")
    return list(dict.fromkeys(urls))


def works_of(author: str, doi: str) -> list[Paper]:
    """Return the works, oldest first, of the person of that name among a paper's authors."""
    people = [authorship["author"] for authorship in _work(_bare_doi(doi))["authorships"]]
    matching = [person for person in people if _words(author) <= _words(person["display_name"])]
    if len(matching) != 1 or not matching[0].get("id"):
        names = [person["display_name"] for person in people]
        raise ValueError(f"{author!r} is not one known author of this paper. Its authors are {names}.")
    author_id = matching[0]["id"].rpartition("/")[2]

    query = {"filter": f"author.id:{author_id}", "sort": "publication_date", "select": _WORK_FIELDS}
    works: list[Paper] = []
    for page in range(1, _MOST_PAGES + 1):
        reply = _get(f"{OPENALEX}/works", {**query, "per-page": _PAGE_SIZE, "page": page})
        works += [_from_openalex(work) for work in reply["results"]]
        if len(works) >= reply["meta"]["count"]:
            return works
    print(f"These are the oldest {len(works)} of {reply['meta']['count']} works.")
    return works


def _search_openalex(words: str, year: int | None, author: str, most: int) -> list[Paper]:
    query = {"search": _SEARCH_OPERATORS.sub(" ", words), "per-page": most, "select": _WORK_FIELDS}
    filters = []
    if year:
        filters.append(f"from_publication_date:{int(year) - 1}-01-01")
        filters.append(f"to_publication_date:{int(year) + 1}-12-31")
    if author:
        filters.append(f"raw_author_name.search:{_SEARCH_OPERATORS.sub(' ', author)}")
    if filters:
        query["filter"] = ",".join(filters)
    return [_from_openalex(work) for work in _get(f"{OPENALEX}/works", query)["results"]]


def _search_crossref(words: str, year: int | None, author: str, most: int) -> list[Paper]:
    query = {"query.bibliographic": words, "rows": most}
    if year:
        query["filter"] = f"from-pub-date:{int(year) - 1},until-pub-date:{int(year) + 1}"
    if author:
        query["query.author"] = author
    return [_from_crossref(item) for item in _get(f"{CROSSREF}/works", query)["message"]["items"]]


def _from_openalex(work: dict[str, Any]) -> Paper:
    location = work.get("primary_location") or {}
    source = location.get("source") or {}
    paper = {
        "title": work["title"],
        "authors": _listed([authorship["author"]["display_name"] for authorship in work["authorships"]]),
        "date": work["publication_date"],
        "in": source.get("display_name"),
        "type": work["type"],
        "doi": None,
    }
    if work.get("doi"):
        paper["doi"] = work["doi"].removeprefix("https://doi.org/").lower()
    else:
        paper["url"] = location.get("pdf_url") or location.get("landing_page_url")
    return paper


def _from_crossref(item: dict[str, Any]) -> Paper:
    names = []
    for person in item.get("author", []):
        name = person.get("name") or f"{person.get('given', '')} {person.get('family', '')}"
        names.append(name.strip())
    date_parts = item.get("issued", {}).get("date-parts", [[]])[0]
    return {
        "title": " ".join(item.get("title", [])),
        "authors": _listed(names),
        "date": "-".join(f"{part:02}" for part in date_parts if part),
        "in": next(iter(item.get("container-title", [])), None),
        "type": item["type"],
        "doi": item["DOI"].lower(),
    }


def _copies_in_openalex(doi: str) -> list[str]:
    """Return the free copies: the published version before drafts, and a PDF before its page."""
    free = [location for location in _work(doi)["locations"] if location["is_oa"]]
    free.sort(key=lambda location: location.get("version") != "publishedVersion")
    urls = []
    for location in free:
        urls += [location.get("pdf_url"), location.get("landing_page_url")]
    return [url for url in urls if url]


def _copies_in_europe_pmc(doi: str) -> list[str]:
    reply = _get(f"{EUROPE_PMC}/search", {"query": f'DOI:"{doi}"', "format": "json"})
    urls = []
    for result in reply.get("resultList", {}).get("result", []):
        if result.get("pmcid") and result.get("isOpenAccess") == "Y":
            urls.append(f"{EUROPE_PMC}/{result['pmcid']}/fullTextXML")
    return urls


def _work(doi: str) -> Any:
    return _get(f"{OPENALEX}/works/doi:{quote(doi)}", {})


def _get(url: str, query: dict[str, Any]) -> Any:
    reply = requests.get(url, params=query, timeout=_SECONDS)
    reply.raise_for_status()
    return reply.json()


def _bare_doi(text: str | None) -> str:
    doi = _DOI.search(unquote(text or ""))
    if not doi:
        raise ValueError(f"{text!r} is not a DOI. Read the paper's url, or search the web for its title.")
    return doi[0].lower()


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_AUTHORS:
        return f"{', '.join(names[: _MOST_AUTHORS - 1])} ... {names[-1]} ({len(names)} in all)"
    return ", ".join(names)


def _words(name: str) -> set[str]:
    """Return a name's words, without capitals or accents."""
    letters = [letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter)]
    return set(re.findall(r"\w+", "".join(letters).casefold()))
