"""Checks everything that a run needs, without spending a token."""

import functools
import importlib.util
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from agent.models import catalogue, client, embedded
from agent.models.faults import Fault
from agent.models.route import Provider
from agent.models.router import Router
from agent.runtime.my_agent import brings_a_model, make_agent, with_agents_settings
from agent.runtime.tool_context import standalone_context
from agent.sandbox.level import level
from gaia_client import CourseClient
from machine import features
from settings import Settings, UserError
from tools.builtin import web_search
from tools.web import search
from tools.web.find_chromium import HOW_TO_INSTALL, find_chromium


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "warning", "problem"]
    text: str
    """What was found; unless all is well, also the setting that fixes it."""


def examine(settings: Settings) -> list[Finding]:
    checks: dict[str, Callable[[Settings], Iterator[Finding]]] = {
        "Settings": _spelling,
        "Models": _models,
        "Tools": _tools,
        "Search": _search,
        "Browser": _browser,
        "Scoring API": _course,
        "Sandbox": _sandbox,
        "Libraries": _libraries,
    }

    def run(subject: str) -> list[Finding]:
        try:
            return list(checks[subject](settings))
        except UserError as error:
            return [Finding(subject, "problem", str(error))]

    with ThreadPoolExecutor() as pool:
        found = [finding for group in pool.map(run, checks) for finding in group]
    return [Finding(one.subject, one.state, settings.redact(one.text)) for one in found]


def _spelling(settings: Settings) -> Iterator[Finding]:
    for name, meant in Settings.misspelt().items():
        yield Finding("Settings", "warning", f"{name} in .env is not a setting. Did you mean {meant}?")


def _models(settings: Settings) -> Iterator[Finding]:
    settings = with_agents_settings(settings)
    if brings_a_model(settings):
        name = settings.external_agent or settings.my_agent
        yield Finding("Models", "ok", f"{name} has a model of its own, which was not checked.")
        return
    router = Router(settings)
    findings = {row.id: _provider(row, router, settings) for row in catalogue.chosen_providers(settings)}
    yield from findings.values()
    working = {name for name, finding in findings.items() if finding.state != "problem"}
    abilities = (
        (
            "Vision",
            router.vision_routes(),
            "pictures are only read by OCR. Set GOOGLE_API_KEY, or <PROVIDER>_VISION",
        ),
        (
            "Speech",
            router.speech_routes(),
            f"local Whisper ({settings.whisper_model}) is used. GROQ_API_KEY is faster",
        ),
    )
    for subject, routes, without in abilities:
        if able := [route for route in routes if route.provider.id in working]:
            yield Finding(subject, "ok", str(able[0]))
        else:
            yield Finding(subject, "warning", f"No model for it, so {without}.")


def _provider(provider: Provider, router: Router, settings: Settings) -> Finding:
    finding, name = functools.partial(Finding, f"Model ({provider.id})"), provider.id.upper()
    routes = [route for route in router.chat_routes() if route.provider is provider]
    if provider.id == "embedded":
        if not importlib.util.find_spec("mistralrs"):
            return finding(
                "problem", "It is not available on this platform. Set a key, such as GOOGLE_API_KEY."
            )
        return finding("warning", embedded.NOTICE)
    route = routes[0]
    if problem := catalogue.setup_problem(provider, route.settings):
        return finding("problem", f"{problem}.")
    try:
        listed = client.list_models(provider, route.settings)
        if provider.key_check and not route.settings.base_url:
            client.check_key(provider.key_check, route.settings.api_key)
    except Fault as fault:
        fix = catalogue.key_setting(provider) if fault.kind in ("key", "credit") else f"{name}_BASE_URL"
        return finding("problem", f"{fault.message.rstrip('.')}. Check {fix}.")
    if not route.usable:
        return finding("problem", route.out_because)
    chain = ", then ".join(route.model for route in routes)
    if provider.id != "azure" and (
        absent := [
            r.model for r in routes if r.model not in listed and r.model.rsplit(":", 1)[0] not in listed
        ]
    ):  # Azure lists models, not deployments
        offered = ", ".join(list(listed)[:8])
        setting = "LLM_MODEL" if absent[0] in settings.llm_model else f"{name}_MODEL"
        return finding("problem", f"{absent[0]} is not offered. Set {setting} to one of: {offered}.")
    if route.room < 8000:
        return finding("warning", f"{chain}, with only {route.room} tokens. Raise {name}_CONTEXT_LENGTH.")
    return finding("ok", chain)


def _tools(settings: Settings) -> Iterator[Finding]:
    tools = make_agent(with_agents_settings(settings)).all_tools()
    yield Finding("Tools", "ok", ", ".join(tool.name for tool in tools))


def _search(settings: Settings) -> Iterator[Finding]:
    try:
        with standalone_context(settings) as context:
            search.forget()  # or an earlier check would answer this one
            web_search(context, "encyclopedia")
    except UserError:
        fix = "Set SEARXNG_URL, TAVILY_API_KEY, SERPER_API_KEY or BRAVE_API_KEY."
        yield Finding("Search", "problem", f"A test query was not answered. {fix}")
    else:
        yield Finding("Search", "ok", "A test query was answered.")


def _browser(settings: Settings) -> Iterator[Finding]:
    if settings.browser_enabled is False:
        yield Finding("Browser", "ok", "It is switched off by BROWSER_ENABLED.")
    elif program := find_chromium(settings):
        yield Finding("Browser", "ok", program)
    else:
        fix = "Put the line `chromium` in packages.txt." if settings.space_id else HOW_TO_INSTALL
        text = f"Chromium was not found, so pages that scripts build cannot be read. {fix}"
        yield Finding("Browser", "problem" if settings.browser_enabled else "warning", text)


def _course(settings: Settings) -> Iterator[Finding]:
    client, with_file = CourseClient(settings), None
    try:
        questions = client.questions(cache=False)
        with_file = next((question.file_name for question in questions if question.file_name), None)
        yield Finding("Scoring API", "ok", f"{len(questions)} questions.")
    except UserError as error:
        yield Finding("Scoring API", "problem", f"{error} Check SCORING_API_URL.")
    try:
        client.check_dataset_access(with_file)
        yield Finding("GAIA dataset", "ok", "The token can fetch attachments.")
    except UserError as error:
        yield Finding("GAIA dataset", "warning", f"A quarter of the questions need an attachment. {error}")


def _sandbox(settings: Settings) -> Iterator[Finding]:
    is_usual = level().full or level().restricts(settings)
    advice = "" if level().full else " docs/security.md says what remains possible."
    yield Finding("Sandbox", "ok" if is_usual else "warning", f"{level().describe(settings)}.{advice}")


def _libraries(settings: Settings) -> Iterator[Finding]:
    for feature in features.missing():
        yield Finding("Libraries", "warning", f"{features.describe(feature)} {features.HOW_TO_ADD}")
