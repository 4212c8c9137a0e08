"""Has Gemini watch a video or read a page by its address. Only its native API can do either."""

from dataclasses import dataclass

from agent.models.faults import Fault
from agent.models.messages import Completion, Json
from agent.models.protocols import gemini
from agent.models.route import Route
from agent.models.transport import ProviderResponse, expecting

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
        response = _generate(route, {"contents": [message]}, max_tokens, timeout)
        return _completion(response, advice=" Ask about the rest with seconds=[start, end].")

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
        response = _generate(route, content, max_tokens, timeout)
        completion = _completion(response)
        with expecting("Gemini's format"):
            candidate = gemini.first_candidate(response.body)
            fetches = candidate.get("urlContextMetadata", {}).get("urlMetadata", [])
            statuses = {fetch.get("urlRetrievalStatus") for fetch in fetches}
        # If it did not get the page, the model writes from memory.
        if statuses != {"URL_RETRIEVAL_STATUS_SUCCESS"}:
            raise Fault("refused", "it could not get the page either")
        if not completion.text:  # the same request would get the same reply
            raise Fault("refused", f"it gave no text ({candidate.get('finishReason')})")
        return completion


def _generate(route: Route, content: Json, max_tokens: int, timeout: float) -> ProviderResponse:
    return gemini.generate(route, {**content, "generationConfig": {"maxOutputTokens": max_tokens}}, timeout)


def _completion(response: ProviderResponse, advice: str = "") -> Completion:
    """Return the reply's text and token counts. `advice` is added to a reply that stops early."""
    completion = gemini.read(response)
    if completion.finish_reason.startswith("prompt blocked"):
        raise Fault("refused", f"the source or the question was blocked ({completion.finish_reason})")
    # To ask again with a larger budget would cost the whole source again, so an unfinished reply is kept.
    text = completion.text
    if text and completion.finish_reason != "STOP":
        text += f"\n[The reply stops early ({completion.finish_reason}).{advice}]"
    return Completion(text, usage=completion.usage)
