import re

import requests

from harness.practice import site


def search(service, query):
    return requests.get(f"{service.url}/search", params={"q": query, "format": "json"}).json()["results"]


def test_search_has_the_shape_of_searxng_and_offers_distractors(service):
    results = search(service, "Kettle Light")
    assert all(set(result) == {"title", "url", "content"} for result in results)
    assert all(result["url"].startswith(f"{service.url}/wiki/") for result in results)
    assert {result["title"] for result in results[:2]} == {"Kettle Light", "Kettle Light Inn"}


def test_an_unknown_word_or_an_empty_query_finds_nothing(service):
    assert search(service, "zeppelin") == search(service, "") == []


def test_every_link_leads_somewhere_and_every_page_is_linked():
    links = {link for page in site.pages().values() for link in re.findall('href="(.*?)"', page.html)}
    assert links | {"/"} == {*site.pages(), *site.DOWNLOADS, "/api/landings", "/terms/accept", "/tides"}


def test_an_unknown_page_gives_404(service):
    assert requests.get(f"{service.url}/wiki/atlantis").status_code == 404
