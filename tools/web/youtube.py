"""Reads a YouTube video as text: its details, then its captions, its sound or what Gemini makes of it."""

import re
from types import ModuleType
from typing import Any

import requests

from tools import ToolContext, ToolError, files
from tools.web import video, watch
from tools.web.http_client import WebClient
from tools.web.youtube_access import YouTubeBlocked, means_blocked, unless_blocked, youtube_proxy

OEMBED = "https://www.youtube.com/oembed"
_LINE_SECONDS = 8  # of captions, under one time stamp
_VIDEO_URL = re.compile(
    r"""
    https?://
    (?: (?:\w+\.)? youtube (?:-nocookie)? \.com/
        (?: watch/?\? (?:[^#]*&)? v=     # youtube.com/watch?v=ID
          | (?:shorts|embed|live|v)/ )   # youtube.com/shorts/ID
      | youtu\.be/ )                     # youtu.be/ID
    (?!videoseries)                      # a playlist, whose name is as long as an id
    (?P<id> [\w-]{11} ) (?![\w-])
    """,
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
_PUBLISHED = re.compile(r'"(?:publishDate|uploadDate)":\s*"(?P<time>[\dT:+-]+)"')  # in the watch page's JSON
_DETAIL_LABELS = {"author": "Channel", "published": "Published", "viewCount": "Views"}


def video_id(url: str) -> str | None:
    """Return the id of the YouTube video that a URL names, or None."""
    match = _VIDEO_URL.match(url)
    if not match:
        return None
    return match["id"]


def watch_url(video_id: str) -> str:
    return f"https://www.youtube.com/watch?v={video_id}"


def text(context: ToolContext, video_id: str) -> str:
    """Return a video's details and what is said in it. If YouTube does not give those, Gemini watches it."""
    try:
        return unless_blocked(context, ("captions", video_id), lambda: _text_from_youtube(context, video_id))
    except ToolError as error:
        return _watch_instead(context, watch_url(video_id), str(error))


class _VideoDetails:
    """A video's title, channel and so on. The caption library fetches these, but drops them."""

    def __init__(self) -> None:
        self._fields: dict[str, Any] = {}
        self.why_unplayable: str | None = None

    def collect(self, response: requests.Response, **_: Any) -> None:
        """Keep the details in any of YouTube's responses. This is a hook for a requests session."""
        if "/youtubei/" not in response.url:
            published = _PUBLISHED.search(response.text)
            if published:
                self._fields["published"] = published["time"]
            return
        try:
            player = response.json()
        except ValueError:
            return
        self.why_unplayable = player.get("playabilityStatus", {}).get("reason")
        self._fields.update(player.get("videoDetails", {}))

    def title(self, client: WebClient, url: str) -> str:
        """Return the video's title, to search by, or "". oEmbed often gives it when the player is blocked."""
        if "title" in self._fields:
            return str(self._fields["title"])
        try:
            reply = client.json(OEMBED, params={"url": url, "format": "json"}, retry=False)
            return str(reply["title"])
        except (ToolError, LookupError, TypeError):
            return ""

    def as_text(self) -> str:
        fields = self._fields
        lines = [f"# {fields.get('title', 'YouTube video')}"]
        for name, label in _DETAIL_LABELS.items():
            if fields.get(name):
                lines.append(f"{label}: {fields[name]}")
        seconds = str(fields.get("lengthSeconds"))
        if seconds.isdecimal():
            lines.append(f"Length: {watch.format_time(int(seconds))}")
        if fields.get("shortDescription"):
            lines.append(f"## Description\n{fields['shortDescription']}")
        return "\n".join(lines)


def _text_from_youtube(context: ToolContext, video_id: str) -> str:
    url = watch_url(video_id)
    details = _VideoDetails()
    with WebClient(context, proxy=youtube_proxy(context)) as client:
        client.hooks["response"].append(details.collect)
        speech = _captions_or_sound(client, video_id, details)
    other_ways = f"[To see it, use look({url!r}, question). To hear it, use read(download({url!r})).]"
    return f"{details.as_text()}\n{speech}\n{other_ways}"


def _captions_or_sound(client: WebClient, video_id: str, details: _VideoDetails) -> str:
    """Return the captions, or else a transcript of the sound. Raise ToolError if the video does not play."""
    library = _caption_library()
    url = watch_url(video_id)
    tracks = None
    try:
        with client.short_errors(url):
            tracks = list(library.YouTubeTranscriptApi(http_client=client).list(video_id))
            return _captions(tracks)
    except library.RequestBlocked:
        if tracks is None:  # not only the captions are blocked, but the video too
            raise YouTubeBlocked(client.context, details.title(client, url)) from None
        why_no_captions = "YouTube blocks this machine from the captions (see YOUTUBE_PROXY)"
    except (library.VideoUnavailable, library.VideoUnplayable, library.AgeRestricted) as error:
        raise _unplayable_error(client, url, details) from error
    except library.TranscriptsDisabled:
        why_no_captions = "It has no captions"
    except (library.YouTubeTranscriptApiException, SyntaxError, LookupError) as error:
        client.deadline.check()
        why_no_captions = f"Its captions could not be fetched ({type(error).__name__})"
    return f"## Sound\n{_transcribe(client.context, url, why_no_captions)}"


def _caption_library() -> ModuleType:
    try:
        import youtube_transcript_api
    except ImportError as error:
        raise ToolError(f"YouTube captions cannot be read ({error}). Try download(url).") from None
    return youtube_transcript_api


def _unplayable_error(client: WebClient, url: str, details: _VideoDetails) -> ToolError:
    reason = details.why_unplayable or "it is unavailable"
    if means_blocked(reason):
        return YouTubeBlocked(client.context, details.title(client, url))
    return ToolError(
        f"YouTube does not play this video: {reason.rstrip('.')}. "
        f"Search for a transcript or a copy, or try archived({url!r})."
    )


def _captions(tracks: list[Any]) -> str:
    """Return the best track's text, in timed lines. Raise LookupError if there is no text."""
    if not tracks:
        raise LookupError
    track = _best_track(tracks)
    snippets = list(track.fetch())
    if not snippets:
        raise LookupError

    lines = [f"## Captions: {track.language}"]
    line_start = None
    for snippet in snippets:
        if line_start is None or snippet.start >= line_start + _LINE_SECONDS:
            line_start = snippet.start
            lines.append(f"[{watch.format_time(line_start)}]")
        words = " ".join(snippet.text.split())
        lines[-1] += f" {words}"
    return "\n".join(lines)


def _best_track(tracks: list[Any]) -> Any:
    """Return a caption track. Prefer the language spoken, then English, then a person's captions."""
    # YouTube generates captions from the sound, so they tell which language is spoken.
    generated_languages = [_language(track) for track in tracks if track.is_generated]
    spoken_language = "en"
    if generated_languages and "en" not in generated_languages:
        spoken_language = generated_languages[0]

    def merits(track: Any) -> tuple[bool, bool, bool]:
        language = _language(track)
        return language == spoken_language, language == "en", not track.is_generated

    return max(tracks, key=merits)


def _language(track: Any) -> str:
    """Return a track's language without its region: "en" for "en-GB"."""
    language, _, _region = str(track.language_code).partition("-")
    return language


def _transcribe(context: ToolContext, url: str, why_no_captions: str) -> str:
    """Return a transcript of the sound, or else Gemini's, or else the reasons why there is none."""
    try:
        sound = video.sound(context, url)
        transcript = files.read(context, sound).text()
    except ToolError as error:
        why_no_text = f"{why_no_captions}, and its sound could not be transcribed: {error}"
    else:
        return f"{why_no_captions}, so this is a transcription.\n{transcript}"
    try:
        return _watch_instead(context, url, why_no_text)
    except ToolError as error:
        return str(error)


def _watch_instead(context: ToolContext, url: str, why_no_text: str) -> str:
    """Return Gemini's transcript, or raise a ToolError that starts with why the other ways failed."""
    try:
        transcript = watch.transcript(context, url)
    except ToolError as error:
        raise ToolError(f"{why_no_text} {error}") from None
    return f"{transcript}\n[No captions could be had. To check a detail, use look({url!r}, question).]"
