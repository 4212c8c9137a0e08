"""Has Gemini watch a video by its address. Only its native API can, not the OpenAI-compatible one."""

from agent.models.client import Completion, Json, send
from agent.models.faults import Fault, classify
from agent.models.messages import Video
from agent.models.route import Route

_SHORT_CLIP_SECONDS = 30
_SHORT_CLIP_FPS = 5  # the default is one frame a second, which can miss a short event


def watch(route: Route, video: Video, prompt: str, max_tokens: int, timeout: float) -> Completion:
    """Ask about a video, and return the completion or raise a Fault."""
    base = route.url.rstrip("/").removesuffix("/openai")
    url = f"{base}/models/{route.model.removeprefix('models/')}:generateContent"
    body = {
        "contents": [{"role": "user", "parts": [_video_part(video), {"text": prompt}]}],
        "generationConfig": {"maxOutputTokens": max_tokens},
    }
    response, reply = send(url, route.settings.api_key, timeout, key_header="x-goog-api-key", body=body)
    if not response.is_success or not isinstance(reply, dict) or reply.get("error"):
        raise classify(response.status_code, response.headers, reply)
    try:
        return _completion(reply)
    except (AttributeError, TypeError, ValueError, KeyError):
        raise Fault("outage", "the reply is not in Gemini's format") from None


def _video_part(video: Video) -> Json:
    clip: Json = {}
    if video.start:
        clip["startOffset"] = f"{video.start}s"
    if video.end is not None:
        clip["endOffset"] = f"{video.end}s"
        if video.end - video.start <= _SHORT_CLIP_SECONDS:
            clip["fps"] = _SHORT_CLIP_FPS
    return {"fileData": {"fileUri": video.url}} | ({"videoMetadata": clip} if clip else {})


def _completion(reply: Json) -> Completion:
    if reason := reply.get("promptFeedback", {}).get("blockReason"):
        raise Fault("refused", f"the video or the question was blocked ({reason})")
    candidate, usage = (reply.get("candidates") or [{}])[0], reply.get("usageMetadata", {})
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    # To ask again with more room would cost the whole video again, so an unfinished reply is kept.
    if text and (reason := candidate.get("finishReason", "STOP")) != "STOP":
        text += f"\n[The reply stops early ({reason}). Ask about the rest with seconds=[start, end].]"
    sent, total = int(usage.get("promptTokenCount", 0)), int(usage.get("totalTokenCount", 0))
    received = max(int(usage.get("candidatesTokenCount", 0)), total - sent)  # the total includes thinking
    return Completion(text, input_tokens=sent or None, output_tokens=received or None)
