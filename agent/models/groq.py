"""Searches the web with the browser that Groq runs for gpt-oss."""

import json

from agent.models.messages import Completion, Json
from agent.models.route import Route
from agent.models.transport import expecting, send
from agent.task import Usage

_MOST_CONTENT_CHARS = 2000


class SearchService:
    """Searches the web for what the prompt asks."""

    name = "search"

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        """Return the search's own results as JSON text, not what the model wrote about them."""
        body = {
            "model": route.model,
            "messages": [{"role": "user", "content": prompt}],
            "tools": [{"type": "browser_search"}],
            "tool_choice": "required",
            "reasoning_effort": "low",  # with more, it opens more pages, and each costs tokens
            "max_completion_tokens": max_tokens,
        }
        response = send(f"{route.url}/chat/completions", route.settings.api_key, timeout, body=body)
        if response.is_error:
            raise response.as_fault()
        with expecting("Groq's format"):
            pages = _pages(response.body["choices"][0]["message"])
            counts = response.body.get("usage") or {}
            usage = Usage(
                input_tokens=int(counts.get("prompt_tokens") or 0),
                output_tokens=int(counts.get("completion_tokens") or 0),
            )
        return Completion(json.dumps(pages), usage=usage, headers=response.headers)


def _pages(message: Json) -> list[Json]:
    """Return the url, title and content of each page that was found or opened, once each."""
    results: list[Json] = []
    for tool in message.get("executed_tools") or ():
        search = tool.get("search_results") or {}
        results += search.get("results") or ()
        results += tool.get("browser_results") or ()

    pages: dict[str | None, Json] = {}
    for result in results:
        url = result.get("url")
        page = pages.setdefault(url, {"url": url, "title": result.get("title")})
        if not page.get("content"):
            content = result.get("content") or ""
            page["content"] = content[:_MOST_CONTENT_CHARS]
    return list(pages.values())
