"""Has Gemini watch a video or read a page by its address. Only its native API can do either."""

from collections.abc import Callable
from dataclasses import dataclass

from agent.models.client import Json, send
from agent.models.faults import Fault, classify
from agent.models.messages import Completion
from agent.models.route import Route

_SHORT_CLIP_SECONDS = 30
_SHORT_CLIP_FPS = 5  # the default is one frame a second, which can miss a short event


@dataclass(frozen=True)
class Video:
    """The Service that watches a public video, or the stretch of it between two times in seconds."""

    url: str
    start: int = 0
    end: int | None = None
    name = "video"

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        content = {"contents": [{"role": "user", "parts": [self._part(), {"text": prompt}]}]}
        advice = " Ask about the rest with seconds=[start, end]."
        return _generate(route, content, max_tokens, timeout, lambda reply: _completion(reply, advice))

    def _part(self) -> Json:
        clip: Json = {}
        if self.start:
            clip["startOffset"] = f"{self.start}s"
        if self.end is not None:
            clip["endOffset"] = f"{self.end}s"
            if self.end - self.start <= _SHORT_CLIP_SECONDS:
                clip["fps"] = _SHORT_CLIP_FPS
        return {"fileData": {"fileUri": self.url}} | ({"videoMetadata": clip} if clip else {})


class Page:
    """The Service that reads the page whose address is in the prompt."""

    name = "page"

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        content = {"contents": [{"role": "user", "parts": [{"text": prompt}]}], "tools": [{"urlContext": {}}]}
        return _generate(route, content, max_tokens, timeout, self._read)

    def _read(self, reply: Json) -> Completion:
        completion, candidate = _completion(reply), (reply.get("candidates") or [{}])[0]
        fetched = candidate.get("urlContextMetadata", {}).get("urlMetadata", [])
        # If it did not get the page, the model writes from memory.
        if {each.get("urlRetrievalStatus") for each in fetched} != {"URL_RETRIEVAL_STATUS_SUCCESS"}:
            raise Fault("refused", "it could not get the page either")
        if not completion.text:  # the same request would get the same reply
            raise Fault("refused", f"it gave no text ({candidate.get('finishReason')})")
        return completion


def _generate(
    route: Route, content: Json, max_tokens: int, timeout: float, read: Callable[[Json], Completion]
) -> Completion:
    """Send a native request, and return what `read` makes of the reply, or raise a Fault."""
    base = route.url.rstrip("/").removesuffix("/openai")
    url = f"{base}/models/{route.model.removeprefix('models/')}:generateContent"
    body = {**content, "generationConfig": {"maxOutputTokens": max_tokens}}
    response, reply = send(url, route.settings.api_key, timeout, key_header="x-goog-api-key", body=body)
    if not response.is_success or not isinstance(reply, dict) or reply.get("error"):
        raise classify(response.status_code, response.headers, reply)
    try:
        return read(reply)
    except (AttributeError, TypeError, ValueError, KeyError):
        raise Fault("outage", "the reply is not in Gemini's format") from None


def _completion(reply: Json, advice: str = "") -> Completion:
    """Return the reply's text and token counts. `advice` is added to a reply that stops early."""
    if reason := reply.get("promptFeedback", {}).get("blockReason"):
        raise Fault("refused", f"the source or the question was blocked ({reason})")
    candidate, usage = (reply.get("candidates") or [{}])[0], reply.get("usageMetadata", {})
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    # To ask again with more room would cost the whole source again, so an unfinished reply is kept.
    if text and (reason := candidate.get("finishReason", "STOP")) != "STOP":
        text += f"\n[The reply stops early ({reason}).{advice}]"
    sent = int(usage.get("promptTokenCount", 0)) + int(usage.get("toolUsePromptTokenCount", 0))
    total = int(usage.get("totalTokenCount", 0))
    received = max(int(usage.get("candidatesTokenCount", 0)), total - sent)  # the total includes thinking
    return Completion(
        text,
        input_tokens=sent or None,
        output_tokens=received or None,
        cached_tokens=int(usage.get("cachedContentTokenCount", 0)),
        reasoning_tokens=int(usage.get("thoughtsTokenCount", 0)),
    )


VideoService = Video
PageService = Page
