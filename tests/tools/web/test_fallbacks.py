"""When a site or a search refuses us: Gemini's page reading, keyless Tavily and Groq's browser, all faked."""

import dataclasses

import pytest

from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.media_models import MediaModels
from agent.runtime.replay import Recording
from settings import Settings
from tests.fakes.model import KEY, code, completion, final
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import read, web_search
from tools.web import fallbacks

URL = "https://harbour.test/crates"
HIT = {"title": "Crates", "url": URL, "content": "58 crates"}
QUESTION = "How many crates did the harbour trust of Brim lose in the storm of 1931?"
MODELS = ("gemini-3.8-flash", "gemini-3.5-flash-lite", "openai/gpt-oss-120b", "openai/gpt-oss-20b")


def page(text="There were 58 crates.", status="SUCCESS", finish="STOP"):
    fetched = (
        [{"retrievedUrl": URL, "urlRetrievalStatus": f"URL_RETRIEVAL_STATUS_{status}"}] if status else []
    )
    candidate = {
        "content": {"parts": [{"text": text}]},
        "finishReason": finish,
        "urlContextMetadata": {"urlMetadata": fetched},
    }
    usage = {"promptTokenCount": 50, "toolUsePromptTokenCount": 4000, "totalTokenCount": 4060}
    return {"candidates": [candidate], "usageMetadata": usage}


def browsed(*hits):
    search = {"index": 0, "type": "browser.search", "arguments": "{}", "search_results": {"results": hits}}
    return completion("See https://made-up.test", executed_tools=[search] if hits else None)


class Provider:
    """Gives `reply` to each request for a service, and plays the script to chat."""

    def __init__(self, serve, name, reply, *script):
        self.reply, self.script, self.asked = reply, list(script), []
        self.settings = {"providers": {name: {"base_url": serve(self.handle).url, "api_key": KEY}}}

    def handle(self, request):
        if request.method == "GET":
            return {"data": [{"id": name} for name in MODELS]}
        is_service = any("function" not in tool for tool in request.json.get("tools", []))
        if not is_service:
            return completion(self.script.pop(0))
        self.asked.append(request)
        return self.reply


@pytest.fixture
def with_models(make_context):
    def make(**settings):
        context = make_context(browser_enabled=False, **settings)
        models = MediaModels(Attempt.untraced(context.settings), Router(context.settings))
        return dataclasses.replace(context, models=models)

    return make


@pytest.fixture
def refusing(serve):
    return serve(lambda request: Reply("No.", 403))


@pytest.fixture
def public(monkeypatch):
    """This test's own servers count as public."""
    monkeypatch.setattr("tools.web.guard.is_public", lambda address: address == "127.0.0.1")


def test_a_blocked_page_is_read_by_gemini_and_is_traced_and_replayed(serve, solve, refusing, public):
    google = Provider(serve, "google", page(), code(f"print(read({refusing.url!r}))"), final(58), final(58))
    settings = Settings(browser_enabled=False, **google.settings)
    assert solve(settings).answer == "58" and not solve.of("fault")
    [request], [call] = google.asked, solve.of("tool")
    assert request.path.endswith("flash-lite:generateContent") and request.json["tools"] == [
        {"urlContext": {}}
    ]
    assert refusing.url in request.json["contents"][0]["parts"][0]["text"]
    assert "not the page itself" in call["result"] and call["result"].endswith("There were 58 crates.")
    assert (solve.of("model")[1]["input_tokens"], solve.of("model")[1]["output_tokens"]) == (4050, 10)
    assert solve(settings, recording=Recording(solve.events, offline=True)).answer == "58"
    assert solve.of("tool")[1]["result"] == call["result"] and len(google.asked) == 1


def test_a_bot_check_is_a_block_and_a_missing_page_is_not(serve, with_models, public):
    site = serve(lambda r: "<h1>Just a moment...</h1>" if r.path == "/check" else Reply("Gone", 404))
    google = Provider(serve, "google", page())
    context = with_models(**google.settings)
    assert "58 crates" in read(context, f"{site.url}/check")
    with pytest.raises(ToolError, match="gone"):
        read(context, f"{site.url}/old")
    assert len(google.asked) == 1


@pytest.mark.parametrize(
    "reply", [page(status="ERROR"), page(status=None), page("", finish="RECITATION"), Reply({}, 500)]
)
def test_what_gemini_did_not_fetch_is_dropped_and_not_asked_again(
    serve, with_models, refusing, public, reply
):
    google = Provider(serve, "google", reply)
    context = with_models(**google.settings)
    for _ in range(2):
        with pytest.raises(ToolError, match=r"403.*archived"):
            read(context, refusing.url)
    assert len(google.asked) == 1


def test_google_is_not_sent_an_allowed_private_address(serve, with_models, refusing):
    google = Provider(serve, "google", page())
    with pytest.raises(ToolError, match="403"):
        read(with_models(**google.settings, allowed_private_hosts=refusing.host), refusing.url)
    assert not google.asked


def test_google_is_not_sent_a_secret_or_more_than_its_ration(serve, with_models, refusing, public):
    google = Provider(serve, "google", page())
    context = with_models(**google.settings)
    read(context, [f"http://ann:word@{refusing.host}/", f"{refusing.url}/?key={KEY}"])
    assert not google.asked
    text = read(context, [f"{refusing.url}/{number}" for number in range(8)])
    assert text.count("58 crates") == len(google.asked) == fallbacks.PAGES_PER_QUESTION


def test_published_answers_are_withheld_from_both_providers(serve, with_models, refusing, public):
    key, graded = f"{QUESTION} Final answer: 58", {"question": QUESTION, "graded": True}
    google, groq = (
        Provider(serve, "google", page(key)),
        Provider(serve, "groq", browsed(HIT | {"content": key})),
    )
    with pytest.raises(ToolError, match="was skipped"):
        read(with_models(**google.settings, **graded), refusing.url)
    text = web_search(with_models(**groq.settings, **graded, search_backends="groq"), "crates")
    assert "1 skipped" in text and "58" not in text


def test_with_default_settings_and_no_key_a_refused_search_goes_to_tavily(serve, make_context):
    tavily = serve(lambda request: {"results": [HIT]})
    text = web_search(make_context(tavily_url=tavily.url), "crates")
    assert "fallback: Tavily" in text and URL in text
    [request] = tavily.requests
    assert request.headers["X-Tavily-Access-Mode"] == "keyless" and "Authorization" not in request.headers


def test_no_fallback_is_spent_on_a_search_that_found_nothing(serve, with_models):
    empty, tavily = serve(lambda request: {"results": []}), serve(lambda request: {"results": [HIT]})
    groq = Provider(serve, "groq", browsed(HIT))
    context = with_models(**groq.settings, searxng_url=empty.url, tavily_url=tavily.url)
    assert "No results" in web_search(context, "crates")
    assert not tavily.requests and not groq.asked


def test_groq_searches_last_and_seldom(serve, with_models):
    tavily = serve(lambda request: Reply({"error": {"code": "limit", "retry_after_seconds": 900}}, 429))
    groq = Provider(serve, "groq", browsed(HIT, HIT))
    context = with_models(**groq.settings, tavily_url=tavily.url)
    text = web_search(context, "crates")
    assert "fallback: Groq" in text and text.count(URL) == 1 and "made-up" not in text
    body = groq.asked[0].json
    assert (body["model"], body["tools"]) == ("openai/gpt-oss-20b", [{"type": "browser_search"}])
    assert web_search(context, ["a", "b", "c"]).count("to save quota") == 2
    assert (len(tavily.requests), len(groq.asked)) == (1, fallbacks.SEARCHES_PER_QUESTION)


def test_what_groq_writes_without_searching_is_no_result(serve, with_models):
    context = with_models(**Provider(serve, "groq", browsed()).settings, search_backends="groq")
    with pytest.raises(ToolError, match=r"Search is down.*may not have searched"):
        web_search(context, "crates")


def test_groq_is_not_asked_unless_it_is_a_backend(serve, with_models, refusing):
    groq = Provider(serve, "groq", browsed(HIT))
    with pytest.raises(ToolError, match="Search is down"):
        web_search(
            with_models(**groq.settings, search_backends="searxng", searxng_url=refusing.url), "crates"
        )
    assert not groq.asked
