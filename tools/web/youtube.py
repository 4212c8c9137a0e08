"""Reads a YouTube video as text: its details, then its captions, its sound or what Gemini makes of it."""

import contextlib
import re
from collections.abc import Iterable
from typing import Any

import requests

from tools import ToolContext, ToolError, files
from tools.web import video, watch
from tools.web.http_client import WebClient

OEMBED = "https://www.youtube.com/oembed"
_LINE_SECONDS = 8
_ADDRESS = re.compile(
    r"https?://(?:(?:\w+\.)?youtube(?:-nocookie)?\.com/(?:watch/?\?(?:[^#]*&)?v=|(?:shorts|embed|live|v)/)"
    r"|youtu\.be/)(?!videoseries)([\w-]{11})(?![\w-])",
    re.IGNORECASE | re.ASCII,
)


def video_id(url: str) -> str | None:
    found = _ADDRESS.match(url)
    return found[1] if found else None


def watch_url(video_id: str) -> str:
    return f"https://www.youtube.com/watch?v={video_id}"


def text(context: ToolContext, video_id: str) -> str:
    try:
        return video.unless_blocked(context, ("captions", video_id), lambda: _text(context, video_id))
    except ToolError as error:
        return _watch_instead(context, watch_url(video_id), str(error))


def _watch_instead(context: ToolContext, url: str, why: str) -> str:
    """Return Gemini's transcript, or raise a ToolError that starts with `why` the other ways failed."""
    try:
        transcript = watch.transcript(context, url)
    except ToolError as error:
        raise ToolError(f"{why} {error}") from None
    return f"{transcript}\n[No captions could be had. To check a detail, use look({url!r}, question).]"


def _text(context: ToolContext, video_id: str) -> str:
    try:
        import youtube_transcript_api as library
    except ImportError as error:
        raise ToolError(f"YouTube captions cannot be read ({error}). Try download(url).") from None
    url = watch_url(video_id)
    details: dict[str, Any] = {}
    with WebClient(context, proxy=video.proxy(context)) as client:
        client.hooks["response"].append(lambda response, **_: _collect_details(details, response))
        listed = False
        try:
            with client.short_errors(url):
                tracks = list(library.YouTubeTranscriptApi(http_client=client).list(video_id))
                listed = True
                spoken = _captions(tracks)
        except library.RequestBlocked:
            if not listed:
                raise video.Blocked(context, _title(client, url, details)) from None
            spoken = _transcribe(
                context, url, "YouTube blocks this machine from the captions (see YOUTUBE_PROXY)"
            )
        except (library.VideoUnavailable, library.VideoUnplayable, library.AgeRestricted) as error:
            reason = details.get("reason") or "it is unavailable"
            if video.BLOCK_MESSAGE.search(reason):
                raise video.Blocked(context, _title(client, url, details)) from None
            raise ToolError(
                f"YouTube does not play this video: {reason.rstrip('.')}. "
                f"Search for a transcript or a copy, or try archived({url!r})."
            ) from error
        except library.TranscriptsDisabled:
            spoken = _transcribe(context, url, "It has no captions")
        except (library.YouTubeTranscriptApiException, SyntaxError, LookupError) as error:
            client.deadline.check()
            spoken = _transcribe(context, url, f"Its captions could not be fetched ({type(error).__name__})")
    more = f"[To see it, use look({url!r}, question). To hear it, use read(download({url!r})).]"
    return "\n".join((*_heading(details), spoken, more))


def _collect_details(details: dict[str, Any], response: requests.Response) -> None:
    """Save the video's details from a response. The caption library fetches them but drops them."""
    if "/youtubei/" in response.url:
        with contextlib.suppress(ValueError):
            player = response.json()
            reason = player.get("playabilityStatus", {}).get("reason")
            details.update(player.get("videoDetails", {}), reason=reason)
    elif published := re.search(r'"(?:publishDate|uploadDate)":\s*"([\dT:+-]+)"', response.text):
        details["published"] = published[1]


def _heading(details: dict[str, Any]) -> Iterable[str]:
    yield f"# {details.get('title', 'YouTube video')}"
    for label, name in (("Channel", "author"), ("Published", "published"), ("Views", "viewCount")):
        if details.get(name):
            yield f"{label}: {details[name]}"
    if str(details.get("lengthSeconds")).isdecimal():
        yield f"Length: {watch.format_time(int(details['lengthSeconds']))}"
    if details.get("shortDescription"):
        yield f"## Description\n{details['shortDescription']}"


def _captions(tracks: list[Any]) -> str:
    """Return the best track's text. Prefer the language spoken, then English, then a person's captions."""
    automatic = [track.language_code.split("-")[0] for track in tracks if track.is_generated]
    spoken = "en" if "en" in automatic or not automatic else automatic[0]

    def rank(track: Any) -> tuple[bool, bool, bool]:
        language = track.language_code.split("-")[0]
        return language != spoken, language != "en", track.is_generated

    if not tracks or not (snippets := list((track := min(tracks, key=rank)).fetch())):
        raise LookupError
    lines: list[str] = []
    start = 0.0
    for snippet in snippets:
        if not lines or snippet.start >= start + _LINE_SECONDS:
            start = snippet.start
            lines.append(f"[{watch.format_time(start)}]")
        lines[-1] += " " + " ".join(snippet.text.split())
    return "\n".join((f"## Captions: {track.language}", *lines))


def _transcribe(context: ToolContext, url: str, why: str) -> str:
    try:
        transcript = files.read(context, video.sound(context, url)).text()
    except ToolError as error:
        why = f"{why}, and its sound could not be transcribed: {error}"
        try:
            return f"## Sound\n{_watch_instead(context, url, why)}"
        except ToolError as both:
            return f"## Sound\n{both}"
    return f"## Sound\n{why}, so this is a transcription.\n{transcript}"


def _title(client: WebClient, url: str, details: dict[str, Any]) -> str:
    """Return the video's title, to search by. oEmbed often gives it when the player is blocked."""
    if "title" not in details:
        with contextlib.suppress(ToolError, LookupError, TypeError):
            return str(client.json(OEMBED, params={"url": url, "format": "json"}, retry=False)["title"])
    return str(details.get("title", ""))
