"""Reads or downloads a URL. YouTube and Wikipedia's histories get their own handling."""

import re
from collections.abc import Callable
from typing import Any

from tools import ToolContext
from tools.files import TableOptions
from tools.web import (
    answer_keys,
    blocked,
    detours,
    fallbacks,
    mark_as_data,
    page_content,
    video,
    wayback,
    wikipedia,
    with_note,
    youtube,
)
from tools.web.download import Download
from tools.web.http_client import FetchError
from tools.web.visits import visit

# Pages that wrap a file in a viewer, and the file's own address.
_RAW_ADDRESSES = {
    r"^https://github\.com/([^/]+/[^/]+)/blob/([^?#]+).*": r"https://raw.githubusercontent.com/\1/\2",
    r"^(https://huggingface\.co/(?:[^/]+/){2,3})blob/": r"\1resolve/",
    r"^(https://docs\.google\.com/spreadsheets/d/[\w-]+)/(?:edit|view).*": r"\1/export?format=xlsx",
    r"^(https://docs\.google\.com/document/d/[\w-]+)/(?:edit|view).*": r"\1/export?format=docx",
}


def url_text(context: ToolContext, url: str) -> str:
    """Return the whole text at a URL, marked as data."""
    answer_keys.refuse(context, url)
    video_id = youtube.video_id(url)
    if video_id:
        return _text_from_api(context, url, lambda: youtube.text(context, video_id))
    if wikipedia.is_history(url):
        return _text_from_api(context, url, lambda: wikipedia.history(context, url))
    return _page_text(context, raw_address(url))


def _text_from_api(context: ToolContext, url: str, ask_api: Callable[[], str]) -> str:
    """Return the text that a site's API gives for a URL. It is asked once for each question."""

    def checked_text() -> str:
        content = ask_api()
        answer_keys.refuse(context, url, content)
        return mark_as_data(url, content)

    return context.once(("read", url), checked_text)


def _page_text(context: ToolContext, url: str) -> str:
    """Return a page's text or, if it can be had in no way and a provider can read it, that one's account."""
    try:
        page = detours.reach(context, url)
    except FetchError as error:
        if error.status in blocked.REFUSALS:
            account = fallbacks.page_text(context, url)
            if account:
                return mark_as_data(url, account)
        raise
    if page_content.is_bot_check(context, page.visit):
        account = fallbacks.page_text(context, url)
        if account:
            return mark_as_data(url, account)
    text = page_content.text(context, page.visit)
    if page.note:
        return with_note(text, page.note)
    return text


def url_tables(context: ToolContext, url: str, options: TableOptions) -> list[dict[str, Any]]:
    """Return each table in the page or the file at a URL."""
    answer_keys.refuse(context, url)
    page = detours.reach(context, raw_address(url))
    tables = page_content.tables(context, page.visit, options)
    if page.note:
        for table in tables:
            table["notes"].append(page.note)
    return tables


def download_file(context: ToolContext, url: str) -> Download:
    """Download a URL, unless the last download of it is still current. A YouTube URL gives its video."""
    url = url.strip()
    answer_keys.refuse(context, url)
    video_id = youtube.video_id(url)
    if video_id:
        return _download_video(context, youtube.watch_url(video_id))
    return visit(context, raw_address(url)).download


def _download_video(context: ToolContext, url: str) -> Download:
    """Download a video once for the question, and again whenever the model's code has removed the file."""
    copy_number = 0
    while True:
        download = context.once(("download", url, copy_number), lambda: video.with_sound(context, url))
        if download.path.is_file():
            return download
        copy_number += 1


def raw_address(url: str) -> str:
    """Return the URL of the file that a viewer page shows. Other URLs only lose their fragment."""
    for pattern, replacement in _RAW_ADDRESSES.items():
        url = re.sub(pattern, replacement, url)
    without_fragment, _, _ = wayback.unwrapped(url).partition("#")
    return without_fragment
