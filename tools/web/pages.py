"""Reads or downloads a URL, or a past version of it. YouTube and Wikipedia get their own handling."""

import calendar
import re
from datetime import UTC, datetime

from tools import ToolContext, ToolError
from tools.files.reading import file_text
from tools.web import answer_keys, download, is_url, mark_as_data, video, wayback, wikipedia, youtube
from tools.web.download import Download

_NEARLY_EMPTY_CHARS = 200
# Pages that wrap a file in a viewer, and the file's own address.
_RAW_ADDRESSES = (
    (r"^https://github\.com/([^/]+/[^/]+)/blob/([^?#]+).*", r"https://raw.githubusercontent.com/\1/\2"),
    (r"^(https://huggingface\.co/(?:[^/]+/){2,3})blob/", r"\1resolve/"),
    (r"^(https://docs\.google\.com/spreadsheets/d/[\w-]+)/(?:edit|view).*", r"\1/export?format=xlsx"),
    (r"^(https://docs\.google\.com/document/d/[\w-]+)/(?:edit|view).*", r"\1/export?format=docx"),
)


def url_text(context: ToolContext, url: str) -> str:
    """Return the whole text at a URL, marked as data. Each URL is read once per question."""

    def read() -> str:
        answer_keys.refuse(context, url)
        if video_id := youtube.video_id(url):
            content = youtube.text(context, video_id)
        elif wikipedia.is_history(url):
            content = wikipedia.history(context, url)
        else:
            return _download_text(context, download_file(context, url))
        answer_keys.refuse(context, url, content)
        return mark_as_data(url, content)

    return context.once(("read", url), read)


def download_file(context: ToolContext, url: str) -> Download:
    """Download a URL, once per question. A YouTube URL gives its video."""
    url = url.strip()
    answer_keys.refuse(context, url)
    video_id = youtube.video_id(url)
    address = youtube.watch_url(video_id) if video_id else raw_address(url)

    def fetch() -> Download:
        return video.with_sound(context, address) if video_id else download.fetch(context, address)

    copy = 0
    while not (found := context.once(("download", address, copy), fetch)).path.is_file():
        copy += 1  # the model's code has moved or deleted it
    return found


def archived(context: ToolContext, source: str, date: str | None) -> str:
    """Return a page as it stood at the end of `date`, or without a date the list of its versions."""
    if not source:
        raise ToolError("Give a Wikipedia title or a URL.")
    moment = _end_of_period(date) if date else None
    if re.match(r"[a-z0-9.-]+\.[a-z]{2,}(/\S*)?$", source):  # a title such as Node.js has a capital
        source = f"https://{source}"
    page = wikipedia.page_at(source) if is_url(source) else wikipedia.Page(wikipedia.WIKIPEDIA, source)
    if not moment:
        if page:
            return url_text(context, page.history_url)
        return mark_as_data(source, wayback.captures(context, source))
    if page:
        url, summary = wikipedia.revision(context, page, moment)
    else:
        url, summary = wayback.capture(context, source, moment)
    mark, _, content = url_text(context, url).partition("\n")
    return f"{mark}\n[{summary}]\n{content}"


def raw_address(url: str) -> str:
    """Return the URL of the file that a viewer page shows. Other URLs only lose their fragment."""
    for pattern, replacement in _RAW_ADDRESSES:
        url = re.sub(pattern, replacement, url)
    return wayback.unwrapped(url).partition("#")[0]


def _download_text(context: ToolContext, found: Download) -> str:
    """Return a download's text, marked as data, with a hint if it is nearly empty or an abstract."""
    base = wayback.original(found.url)
    content = file_text(context, found.path, url=base, content_type=found.content_type)
    try:
        answer_keys.refuse(context, found.url, content)
    except ToolError:
        found.path.unlink(missing_ok=True)
        raise
    if "html" in found.content_type and len(content) < _NEARLY_EMPTY_CHARS:
        has_browser = context.settings.browser_enabled
        way = "browser('open', url)" if has_browser else "download(url) to see its source"
        content += f"\n[If text is missing, the page may need scripts: use {way}.]"
    if paper := re.match(r"(https?://(?:\w+\.)?arxiv\.org)/abs/(.+)", base):
        content += f"\n[The whole paper: {paper[1]}/pdf/{paper[2]}]"
    return mark_as_data(found.url, content)


def _end_of_period(date: str) -> datetime:
    """Return the last second, in UTC, of a year, month or day. A full timestamp is taken as it is."""
    date = date.strip()
    try:
        if parts := re.fullmatch(r"(\d{4})(?:[-/]?(\d\d?)(?:[-/]?(\d\d?))?)?", date):
            year, month = int(parts[1]), int(parts[2] or 12)
            day = int(parts[3] or calendar.monthrange(year, month)[1])
            return datetime(year, month, day, 23, 59, 59, tzinfo=UTC)
        moment = datetime.fromisoformat(re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", date))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ToolError(f"{date[:40]!r} is not a date. Write YYYY, YYYY-MM or YYYY-MM-DD.") from None
