"""Our agent and a stock one, each with the embedded model or with the model at an OpenAI-compatible URL."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from smolagents import ActionStep, CodeAgent, Model, OpenAIServerModel, VisitWebpageTool
from smolagents.utils import AgentGenerationError

from agent import GaiaAgent
from agent.runtime import limits
from benchmarks import loopback
from benchmarks.embedded import CpuLimits, StockModel, read_prompt_off_the_clock
from benchmarks.stock import stock_agent
from settings import Settings
from tests.fakes.server import Server

CORES = 2
"""For the embedded model, this many CPU seconds count as one second, however busy the machine is."""
_REPLY_SECONDS = 900  # a model that is played through a relay is slow
_QUESTION_SECONDS = 7200
_STEP_SECONDS = 120
_STOCK_IMPORTS = (
    *("bs4", "csv", "decimal", "fractions", "functools", "io", "json", "numpy", "pandas", "pathlib"),
    *("pdfplumber", "pypdf", "requests", "string"),
)
_STOCK_ANSWER_FORM = (
    "Give only the answer itself: a number without units or separators, or as few words as possible."
)


class ModelUnavailable(Exception):
    """The question was not answered for a reason that says nothing about the agent."""


@dataclass(frozen=True)
class ModelChoice:
    url: str
    """Empty for the embedded model."""
    name: str
    cpu_seconds: float
    """The embedded model's limit for a question."""


@dataclass(frozen=True)
class Outcome:
    answer: str
    input_tokens: int
    searched: bool
    steps: list[dict[str, Any]]
    """The code and the observation of each."""
    doubts: list[str] = field(default_factory=list)
    error: str | None = None


def ours(model: ModelChoice, web: Server, question: str, files: list[Path]) -> Outcome:
    agent = GaiaAgent(_settings(model, web))
    if model.url:
        result = agent.run(question, files)
    else:
        cpu_clock = SimpleNamespace(monotonic=lambda: time.process_time() / CORES)
        with mock.patch.object(limits, "time", cpu_clock):
            result = agent.run(question, files)
    if result.stop_reason in ("paused", "stopped"):
        raise ModelUnavailable(result.error)

    steps = []
    searched = False
    for event in result.events:
        if event["type"] == "step":
            steps.append({"code": event["code"], "observation": event["observation"]})
        elif event["type"] == "tool" and event["name"] == "web_search":
            searched = True
    return Outcome(result.answer, result.input_tokens, searched, steps, list(result.doubts), result.error)


def stock(model: ModelChoice, web: Server, question: str, files: list[Path]) -> Outcome:
    """Stock has smolagents' own page tool, may import data libraries, and is told the answer's form."""
    agent = _stock_agent(model, web)
    attachments = "".join(f"\nAttached file: {file}" for file in files)
    answer = ""
    error = None
    try:
        answer = str(agent.run(f"{question}{attachments}\n{_STOCK_ANSWER_FORM}"))
    except limits.LimitReached:
        error = "Its time ran out."
    except AgentGenerationError as failure:
        raise ModelUnavailable(failure) from None

    steps = []
    input_tokens = 0
    for step in agent.memory.steps:
        if isinstance(step, ActionStep):
            steps.append({"code": step.code_action, "observation": str(step.error or step.observations)})
            if step.token_usage:
                input_tokens += step.token_usage.input_tokens
    searched = any("web_search(" in (step["code"] or "") for step in steps)
    return Outcome(answer, input_tokens, searched, steps, error=error)


AGENTS = {"ours": ours, "stock": stock}


def _settings(model: ModelChoice, web: Server) -> Settings:
    """Return the default settings, whatever `.env` says, with the model and no way out of the corpus."""
    settings = Settings(
        step_timeout_seconds=_STEP_SECONDS,
        browser_enabled=False,
        sandbox_packages="none",
        **loopback.settings_for(web),
    )
    if not model.url:
        return settings.but(
            llm_provider="embedded",
            embedded_model=model.name,
            question_timeout_seconds=model.cpu_seconds / CORES,
        )
    return settings.but(
        openai_base_url=model.url,
        openai_model=model.name,
        openai_api_key=_api_key(),
        model_timeout_seconds=_REPLY_SECONDS,
        question_timeout_seconds=_QUESTION_SECONDS,
    )


def _api_key() -> str:
    return os.environ.get("BENCHMARK_API_KEY", "none")


def _stock_agent(model: ModelChoice, web: Server) -> CodeAgent:
    def agent_with(client: Model) -> CodeAgent:
        return stock_agent(
            client,
            web.url,
            page_tool=VisitWebpageTool(),
            additional_authorized_imports=[f"{name}.*" for name in _STOCK_IMPORTS],
            executor_kwargs={"timeout_seconds": _STEP_SECONDS},
        )

    if model.url:
        options = {"timeout": _REPLY_SECONDS}
        return agent_with(OpenAIServerModel(model.name, model.url, _api_key(), client_kwargs=options))
    settings = _settings(model, web)
    embedded_model = StockModel(settings)
    agent = agent_with(embedded_model)
    read_prompt_off_the_clock(embedded_model, agent)
    embedded_model.limits = CpuLimits(settings, model.cpu_seconds)
    return agent
