"""Has a model watch a YouTube video. Google fetches it, so this works where YouTube blocks this machine."""

import math

from tools import ToolContext, ToolError

_MARGIN_SECONDS = 2
_ANSWER_PROMPT = (
    "Answer from what is seen and heard in this video, not from memory. Give the times of your evidence, "
    "quote speech and on-screen text exactly, and say so if the video does not show the answer."
)
_TRANSCRIBE_PROMPT = (
    "Write down everything that is said in this video, word for word and in the language spoken. Start "
    "each line with its time as [m:ss] and the speaker. Add on-screen text and what happens, in brackets."
)


def answer(context: ToolContext, url: str, question: str, moments: list[float]) -> str:
    """Return an answer about the whole video, or about the stretch that holds those moments."""
    prompt = f"{_ANSWER_PROMPT}\n\n{question or 'Describe the video.'}"
    if not moments:
        return _watch(context, url, prompt)
    times = ", ".join(format_time(moment) for moment in moments)
    prompt += f"\n\nAttend to these times in the whole video: {times}."
    start = max(math.floor(min(moments)) - _MARGIN_SECONDS, 0)
    end = math.ceil(max(moments)) + _MARGIN_SECONDS
    return _watch(context, url, prompt, start, end)


def transcript(context: ToolContext, url: str, start: float = 0) -> str:
    """Return what is said and shown in the video, from `start` seconds on."""
    return _watch(context, url, _TRANSCRIBE_PROMPT, math.floor(start))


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
    until = "the end"
    if end is not None:
        until = format_time(end)
    return f"[Gemini watched the video from {format_time(start)} to {until}. It can be mistaken.]\n{reply}"


def format_time(total_seconds: float) -> str:
    """Return a time in a video as YouTube shows it, such as 4:05 or 1:04:05."""
    total_minutes, seconds = divmod(int(total_seconds), 60)
    if total_minutes < 60:
        return f"{total_minutes}:{seconds:02}"
    hours, minutes = divmod(total_minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}"
