"""The baseline: a smolagents CodeAgent on its defaults, as the course's template leads people to build it."""

import requests
from smolagents import CodeAgent, LogLevel, Model, OpenAIServerModel, Tool, tool


def stock_agent(
    model: Model | str, site: str = "", name: str = "fake", page_tool: Tool | None = None, **options: object
) -> CodeAgent:
    """`model` is a model, or an endpoint's address. The search and `read` reach only `site`."""

    @tool
    def web_search(query: str) -> str:
        """Performs a web search and returns the top results.

        Args:
            query: The search query.
        """
        hits = requests.get(f"{site}/search", {"q": query, "format": "json"}, timeout=10).json()["results"]
        return "\n\n".join(f"[{hit['title']}]({hit['url']})\n{hit['content']}" for hit in hits)

    @tool
    def read(url: str) -> str:
        """Visits a web page and returns its content.

        Args:
            url: The address of the page.
        """
        if not url.startswith(f"{site}/"):
            raise ValueError("That address cannot be reached.")
        return requests.get(url, timeout=10).text[:40_000]

    if isinstance(model, str):
        model = OpenAIServerModel(name, api_base=model, api_key="benchmark")
    return CodeAgent([web_search, page_tool or read], model, verbosity_level=LogLevel.OFF, **options)
