"""Has a model's provider read a page or search, when we are refused. Each is rationed, as it spends quota."""

import itertools
from urllib.parse import urlsplit

from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.guard import Guard, endpoint

PAGES_PER_QUESTION = 5
SEARCHES_PER_QUESTION = 2
_ACCOUNT_NOTE = (
    "[The site blocked us, so this is Gemini's account of the page, not the page itself. It may leave things "
    "out or reword them. For exact wording or counts, confirm with another source.]"
)


def page_text(context: ToolContext, url: str) -> str:
    """Return a model's account of a public page, under a note that says so, or "" if none can be had."""
    account = context.once(("page fallback", url), lambda: _ask_for_account(context, url))
    answer_keys.refuse(context, url, account)
    if not account:
        return ""
    return f"{_ACCOUNT_NOTE}\n{account}"


def search(context: ToolContext, query: str) -> list[dict[str, str]]:
    """Return the title, url and content of a provider's hits. There are none if no provider can search."""
    if not context.models.can_search():
        return []
    _count_use(context, "search", SEARCHES_PER_QUESTION)
    rows = context.models.search(query)
    if not rows:
        raise ToolError("It gave no results, and may not have searched.")
    return rows


def _ask_for_account(context: ToolContext, url: str) -> str:
    if not may_be_shared(context, url):
        return ""
    try:
        _count_use(context, "page", PAGES_PER_QUESTION)
        return context.models.read_page(url) or ""
    except ToolError as error:
        context.note("page_fallback_failed", url=url, reason=str(error))
        return ""


def may_be_shared(context: ToolContext, url: str) -> bool:
    """Whether the address is known to be public, and holds no secret. An allowed private host is not."""
    try:
        host, port = endpoint(url)
        Guard().addresses(host, port)
    except (ToolError, OSError):
        return False
    has_login = "@" in urlsplit(url).netloc
    has_key = context.settings.redact(url) != url
    return not has_login and not has_key


def _count_use(context: ToolContext, service: str, max_uses: int) -> None:
    """Count one use of a service for this question, and raise ToolError if that is one too many."""
    counter = context.once(("fallback uses", service), itertools.count)
    earlier_uses = next(counter)
    if earlier_uses >= max_uses:
        raise ToolError(f"It is used only {max_uses} times for a question, to save quota.")
