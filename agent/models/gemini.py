"""Has Gemini watch a video or read a page by its address. Only its native API can do either."""

from dataclasses import dataclass

from agent.models.faults import Fault
from agent.models.messages import Completion, Json
from agent.models.route import Route
from agent.models.transport import expecting, send
from agent.task import Usage

_SHORT_CLIP_SECONDS = 30
_SHORT_CLIP_FPS = 5  # the default is one frame a second, which can miss a short event


@dataclass(frozen=True)
class VideoService:
    """Watches a public video, or the part of it between two times in seconds."""

    url: str
    start: int = 0
    end: int | None = None
    name = "video"

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        """Return the model's reply to a question about the video, or raise a Fault."""
        message = {"role": "user", "parts": [self._video_part(), {"text": prompt}]}
        reply = _generate(route, {"contents": [message]}, max_tokens, timeout)
        with expecting("Gemini's format"):
            return _completion(reply, advice=" Ask about the rest with seconds=[start, end].")

    def _video_part(self) -> Json:
        clip: Json = {}
        if self.start:
            clip["startOffset"] = f"{self.start}s"
        if self.end is not None:
            clip["endOffset"] = f"{self.end}s"
            if self.end - self.start <= _SHORT_CLIP_SECONDS:
                clip["fps"] = _SHORT_CLIP_FPS
        part = {"fileData": {"fileUri": self.url}}
        if clip:
            part["videoMetadata"] = clip
        return part


class PageService:
    """Reads the web page whose address is in the prompt."""

    name = "page"

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        """Return the model's reply, or raise a Fault if it did not really get the page."""
        content = {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "tools": [{"urlContext": {}}],
        }
        reply = _generate(route, content, max_tokens, timeout)
        with expecting("Gemini's format"):
            completion = _completion(reply)
            candidate = _first_candidate(reply)
            fetches = candidate.get("urlContextMetadata", {}).get("urlMetadata", [])
            statuses = {fetch.get("urlRetrievalStatus") for fetch in fetches}
        # If it did not get the page, the model writes from memory.
        if statuses != {"URL_RETRIEVAL_STATUS_SUCCESS"}:
            raise Fault("refused", "it could not get the page either")
        if not completion.text:  # the same request would get the same reply
            raise Fault("refused", f"it gave no text ({candidate.get('finishReason')})")
        return completion


def _generate(route: Route, content: Json, max_tokens: int, timeout: float) -> Json:
    """Send a native request, and return the reply's JSON or raise a Fault."""
    base_url = route.url.rstrip("/").removesuffix("/openai")
    model = route.model.removeprefix("models/")
    response = send(
        f"{base_url}/models/{model}:generateContent",
        route.settings.api_key,
        timeout,
        key_header="x-goog-api-key",
        body={**content, "generationConfig": {"maxOutputTokens": max_tokens}},
    )
    if response.is_error:
        raise response.as_fault()
    return dict(response.body)


def _first_candidate(reply: Json) -> Json:
    candidates: list[Json] = reply.get("candidates") or [{}]
    return candidates[0]


def _completion(reply: Json, advice: str = "") -> Completion:
    """Return the reply's text and token counts. `advice` is added to a reply that stops early."""
    block_reason = reply.get("promptFeedback", {}).get("blockReason")
    if block_reason:
        raise Fault("refused", f"the source or the question was blocked ({block_reason})")

    candidate = _first_candidate(reply)
    text = ""
    for part in candidate.get("content", {}).get("parts", []):
        if not part.get("thought"):
            text += part.get("text", "")

    # To ask again with a larger budget would cost the whole source again, so an unfinished reply is kept.
    finish_reason = candidate.get("finishReason", "STOP")
    if text and finish_reason != "STOP":
        text += f"\n[The reply stops early ({finish_reason}).{advice}]"
    return Completion(text, usage=_usage(reply.get("usageMetadata", {})))


def _usage(counts: Json) -> Usage:
    def count(name: str) -> int:
        return int(counts.get(name, 0))

    input_tokens = count("promptTokenCount") + count("toolUsePromptTokenCount")
    with_thinking = count("totalTokenCount") - input_tokens
    return Usage(
        input_tokens=input_tokens,
        output_tokens=max(count("candidatesTokenCount"), with_thinking),
        cached_tokens=count("cachedContentTokenCount"),
        reasoning_tokens=count("thoughtsTokenCount"),
    )
