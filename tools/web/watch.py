"""Has a model watch a YouTube video. Google fetches it, so this works where YouTube blocks this machine."""

import math

from tools import ToolContext, ToolError

_MARGIN_SECONDS = 2
_ANSWER = (
    "Answer from what is seen and heard in this video, not from memory. Give the times of your evidence, "
    "quote speech and on-screen text exactly, and say so if the video does not show the answer."
)
_TRANSCRIBE = (
    "Write down everything that is said in this video, word for word and in the language spoken. Start "
    "each line with its time as [m:ss] and the speaker. Add on-screen text and what happens, in brackets."
)


def answer(context: ToolContext, url: str, question: str, moments: list[float]) -> str:
    """Return an answer about the whole video, or about the stretch that holds those moments."""
    prompt = f"{_ANSWER}\n\n{question or 'Describe the video.'}"
    if not moments:
        return _watch(context, url, prompt)
    prompt += f"\n\nAttend to these times in the whole video: {', '.join(map(format_time, moments))}."
    start = max(math.floor(min(moments)) - _MARGIN_SECONDS, 0)
    return _watch(context, url, prompt, start, math.ceil(max(moments)) + _MARGIN_SECONDS)


def transcript(context: ToolContext, url: str, start: float = 0) -> str:
    """Return what is said and shown in the video, from `start` seconds on."""
    return _watch(context, url, _TRANSCRIBE, math.floor(start))


def _watch(context: ToolContext, url: str, prompt: str, start: int = 0, end: int | None = None) -> str:
    try:
        reply = context.models.watch(url, prompt, start, end)
    except ToolError as error:
        raise ToolError(
            f"Gemini could not watch it ({error}). "
            "If it is long, look(url, question, seconds=[start, end]) sends only a part."
        ) from None
    if reply is None:
        raise ToolError("Gemini could watch it if the user set GOOGLE_API_KEY.")
    until = "the end" if end is None else format_time(end)
    return f"[Gemini watched the video from {format_time(start)} to {until}. It can be mistaken.]\n{reply}"


def format_time(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
