"""Searches the web with the browser that Groq runs for gpt-oss."""

import json
from typing import Any

from agent.models.client import Json, send
from agent.models.faults import Fault, classify
from agent.models.messages import Completion
from agent.models.route import Route


class Search:
    """The Service that searches. Its text is the search's own results as JSON, not what the model wrote."""

    name = "search"

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        body = {
            "model": route.model,
            "messages": [{"role": "user", "content": prompt}],
            "tools": [{"type": "browser_search"}],
            "tool_choice": "required",
            "reasoning_effort": "low",  # with more, it opens more pages, and each costs tokens
            "max_completion_tokens": max_tokens,
        }
        response, reply = send(f"{route.url}/chat/completions", route.settings.api_key, timeout, body=body)
        if not response.is_success or not isinstance(reply, dict) or reply.get("error"):
            raise classify(response.status_code, response.headers, reply)
        try:
            usage = reply.get("usage") or {}
            return Completion(
                json.dumps(_results(reply["choices"][0]["message"])),
                input_tokens=int(usage.get("prompt_tokens") or 0) or None,
                output_tokens=int(usage.get("completion_tokens") or 0) or None,
                headers=response.headers,
            )
        except (AttributeError, TypeError, ValueError, LookupError):
            raise Fault("outage", "the reply is not in Groq's format") from None


def _results(message: Json) -> list[Json]:
    """Return the title, url and content of each page that was found or opened, once each."""
    pages: dict[str, Any] = {}
    for tool in message.get("executed_tools") or ():
        found = (tool.get("search_results") or {}).get("results") or ()
        for row in (*found, *(tool.get("browser_results") or ())):
            page = pages.setdefault(row.get("url"), {"url": row.get("url"), "title": row.get("title")})
            page["content"] = page.get("content") or (row.get("content") or "")[:2000]
    return list(pages.values())


SearchService = Search
