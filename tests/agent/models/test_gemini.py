"""Watching a video through the router, against a fake of Gemini's native API."""

import pytest

from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending
from agent.runtime.media_models import MediaModels
from settings import Settings
from tests.fakes.model import KEY, completion
from tests.fakes.server import Reply
from tools import ToolError

URL = "https://www.youtube.com/watch?v=abcdefghijk"
FIRST, SECOND = "gemini-3.8-flash", "gemini-3.5-flash-lite"


def seen(text="Three cranes", finish="STOP"):
    parts = [{"text": "Let me count.", "thought": True}, {"text": text}]
    usage = {"promptTokenCount": 9000, "candidatesTokenCount": 10, "totalTokenCount": 9100}
    return {"candidates": [{"content": {"parts": parts}, "finishReason": finish}], "usageMetadata": usage}


def refusal(status, message):
    return Reply({"error": {"code": status, "message": message}}, status)


class Google:
    """Plays the script to native requests, repeating its last item, and always answers chat."""

    def __init__(self, serve, *script):
        self.script, self.watched, self.events = list(script), [], []
        provider = {"base_url": f"{serve(self.handle).url}/v1beta/openai/", "api_key": KEY}
        settings = Settings(providers={"google": provider})
        self.router, self.spending = Router(settings), Spending()
        attempt = Attempt(settings, Limits(settings, self.spending), Trace(settings, self.events.append))
        self.models = MediaModels(attempt, self.router)

    def handle(self, request):
        if request.path.endswith("/models"):
            return {"data": [{"id": f"models/{name}"} for name in (FIRST, SECOND, "gemma-4")]}
        if request.path.endswith("/chat/completions"):
            return completion("chat works")
        self.watched.append(request)
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]

    def asked(self):
        return [request.path.rpartition("/")[2].partition(":")[0] for request in self.watched]


def test_the_request_is_native_priced_and_traced(serve):
    google = Google(serve, seen())
    assert google.models.watch(URL, "How many?", 58, 63) == "Three cranes"
    [request] = google.watched
    assert request.path == f"/v1beta/models/{FIRST}:generateContent"
    assert request.headers["x-goog-api-key"] == KEY and "Authorization" not in request.headers
    assert request.json["contents"][0]["parts"] == [
        {"fileData": {"fileUri": URL}, "videoMetadata": {"startOffset": "58s", "endOffset": "63s", "fps": 5}},
        {"text": "How many?"},
    ]
    [event] = [event for event in google.events if event["type"] == "model"]
    assert (event["input_tokens"], event["output_tokens"]) == (9000, 100)
    assert google.spending.usage.cost == event["cost"] > 0
    assert google.router.main().token_scale == 1


def test_no_other_provider_is_asked(model):
    fake = model("text", models=(FIRST,))
    settings = fake.settings()
    assert MediaModels(Attempt.untraced(settings), Router(settings)).watch(URL, "How many?") is None
    assert fake.bodies == []


@pytest.mark.parametrize(
    ("reply", "asked"),
    [
        (refusal(403, "The caller does not have permission"), [FIRST]),
        (refusal(400, "The input exceeds the maximum number of tokens allowed (1000)"), [FIRST]),
        (refusal(400, "Fewer than 10800 images are supported"), [FIRST]),
        ({"promptFeedback": {"blockReason": "OTHER"}}, [FIRST]),
        (refusal(404, "Not found"), [FIRST, SECOND]),
        (refusal(503, "Overloaded"), [FIRST, SECOND]),
        (
            refusal(429, "Quota exceeded: input_token_count, limit: 250000. Please retry in 50s"),
            [FIRST, SECOND],
        ),
        (refusal(429, "Quota exceeded: PerDay"), [FIRST, SECOND]),
        ({"candidates": [{"finishReason": "RECITATION"}]}, [FIRST, SECOND]),
        ({"candidates": "odd"}, [FIRST, SECOND]),
    ],
)
def test_a_failure_leaves_chat_as_it_was(serve, reply, asked):
    google = Google(serve, reply)
    before = [(route.facts, set(route.refuses), route.token_budget) for route in google.router.routes]
    for _ in range(3):
        with pytest.raises(ToolError, match=FIRST):
            google.models.watch(URL, "How many?")
    assert google.asked()[: len(asked)] == asked == list(dict.fromkeys(google.asked()))
    assert [(route.facts, route.refuses, route.token_budget) for route in google.router.routes] == before
    assert all(r.usable and not r.pacer.closed for r in google.router.routes)
    is_overloaded = getattr(reply, "status", 200) == 503
    assert all(r.gate.failures == (is_overloaded and r.scarce) for r in google.router.routes)
    assert google.models.ask("Hello") == "chat works"


def test_a_spent_quota_is_remembered_for_video(serve):
    google = Google(serve, refusal(429, "Quota exceeded: PerDay"), seen())
    assert [google.models.watch(URL, "How many?") for _ in range(2)] == ["Three cranes"] * 2
    assert google.asked() == [FIRST, SECOND, SECOND]


def test_a_limit_on_requests_is_waited_out(serve):
    google = Google(serve, refusal(429, "Too many RequestsPerMinute. Please retry in 0.05s"), seen())
    assert google.models.watch(URL, "How many?") == "Three cranes"
    assert google.asked() == [FIRST, FIRST]


def test_an_unfinished_reply_is_kept_and_marked(serve):
    google = Google(serve, seen("[0:01] We load", "MAX_TOKENS"))
    assert google.models.watch(URL, "Transcribe").startswith("[0:01] We load\n[The reply stops early")
    assert len(google.watched) == 1


def test_the_key_does_not_follow_a_redirect(serve):
    other = serve(lambda request: seen())
    with pytest.raises(ToolError, match="307"):
        Google(serve, Reply(status=307, headers={"Location": other.url})).models.watch(URL, "How many?")
    assert other.requests == []
