"""Checks everything that a run needs, without spending a token."""

import importlib.util
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from agent.models import catalogue, client, embedded
from agent.models.faults import Fault
from agent.models.route import Provider, Route
from agent.models.router import Router
from agent.runtime.my_agent import brings_a_model, make_agent, with_agents_settings
from agent.runtime.tool_context import standalone_context
from agent.sandbox.level import level
from gaia_client import CourseClient
from harness.reports.formatting import counted
from machine import features
from settings import Settings, UserError
from tools.builtin import web_search
from tools.web import search, wikimedia
from tools.web.find_chromium import HOW_TO_INSTALL, find_chromium

_SMALLEST_USEFUL_BUDGET = 8000  # tokens
_MOST_MODELS_NAMED = 8  # in a message


@dataclass(frozen=True)
class Finding:
    """The result of one check."""

    subject: str
    state: Literal["ok", "warning", "problem"]
    text: str
    """What was found; unless all is well, also the setting that fixes it."""


def examine(settings: Settings) -> list[Finding]:
    """Make all the checks, side by side, and return what they found, with any keys taken out."""
    checks: dict[str, Callable[[Settings], Iterator[Finding]]] = {
        "Settings": _check_spelling,
        "Models": _check_models,
        "Tools": _check_tools,
        "Search": _check_search,
        "Wikipedia": _check_wikipedia,
        "Browser": _check_browser,
        "Scoring API": _check_course,
        "Sandbox": _check_sandbox,
        "Libraries": _check_libraries,
    }

    def run_check(subject: str) -> list[Finding]:
        check = checks[subject]
        try:
            return list(check(settings))
        except UserError as error:
            return [Finding(subject, "problem", str(error))]

    findings = []
    with ThreadPoolExecutor() as pool:
        for findings_of_check in pool.map(run_check, checks):
            findings += findings_of_check
    return [replace(finding, text=settings.redact(finding.text)) for finding in findings]


def _check_spelling(settings: Settings) -> Iterator[Finding]:
    for name, meant in Settings.misspelt().items():
        yield Finding("Settings", "warning", f"{name} in .env is not a setting. Did you mean {meant}?")


def _check_models(settings: Settings) -> Iterator[Finding]:
    settings = with_agents_settings(settings)
    if brings_a_model(settings):
        name = settings.external_agent or settings.my_agent
        yield Finding("Models", "ok", f"{name} has a model of its own, which was not checked.")
        return

    router = Router(settings)
    findings = []
    working_providers: set[str] = set()
    for provider in catalogue.chosen_providers(settings):
        finding = _check_provider(provider, router, settings)
        findings.append(finding)
        if finding.state != "problem":
            working_providers.add(provider.id)
    yield from findings

    without_vision = "pictures are only read by OCR. Set GOOGLE_API_KEY, or <PROVIDER>_VISION"
    yield _check_ability("Vision", router.vision_routes(), working_providers, without_vision)
    without_speech = f"local Whisper ({settings.whisper_model}) is used. GROQ_API_KEY is faster"
    yield _check_ability("Speech", router.speech_routes(), working_providers, without_speech)


def _check_ability(subject: str, routes: list[Route], working_providers: set[str], otherwise: str) -> Finding:
    """Name the first of these models whose provider works, or say what happens without one."""
    for route in routes:
        if route.provider.id in working_providers:
            return Finding(subject, "ok", str(route))
    return Finding(subject, "warning", f"No model for it, so {otherwise}.")


def _check_provider(provider: Provider, router: Router, settings: Settings) -> Finding:
    subject = f"Model ({provider.id})"
    if provider.id == "embedded":
        if importlib.util.find_spec("mistralrs"):
            return Finding(subject, "warning", embedded.NOTICE)
        text = "It is not available on this platform. Set a key, such as GOOGLE_API_KEY."
        return Finding(subject, "problem", text)

    routes = [route for route in router.chat_routes() if route.provider is provider]
    problem = _provider_problem(provider, routes, settings)
    if problem:
        return Finding(subject, "problem", problem)
    models = ", then ".join(route.model for route in routes)
    token_budget = routes[0].token_budget
    if token_budget < _SMALLEST_USEFUL_BUDGET:
        text = f"{models}, with only {token_budget} tokens. Raise {provider.id.upper()}_CONTEXT_LENGTH."
        return Finding(subject, "warning", text)
    return Finding(subject, "ok", models)


def _provider_problem(provider: Provider, routes: list[Route], settings: Settings) -> str:
    """Ask a provider for its models. Return why these routes would not work, or "" if they would."""
    first_route = routes[0]
    provider_settings = first_route.settings
    setup_problem = catalogue.setup_problem(provider, provider_settings)
    if setup_problem:
        return f"{setup_problem}."
    try:
        offered = client.list_models(provider, provider_settings)
        if provider.key_check and not provider_settings.base_url:
            client.check_key(provider.key_check, provider_settings.api_key)
    except Fault as fault:
        if fault.advice:
            return f"{fault.advice} ({fault.message})."
        setting = f"{provider.id.upper()}_BASE_URL"
        if fault.kind in ("key", "credit"):
            setting = catalogue.key_setting(provider)
        return f"{fault.message.rstrip('.')}. Check {setting}."
    if not first_route.usable:
        return first_route.out_because
    if provider.id == "azure":  # it lists models, not deployments
        return ""
    return _model_not_offered(routes, offered, settings)


def _model_not_offered(routes: list[Route], offered: Collection[str], settings: Settings) -> str:
    """Return a message about the first of these models that its provider does not offer, or ""."""
    for route in routes:
        without_tag = route.model.rsplit(":", 1)[0]
        if route.model in offered or without_tag in offered:
            continue
        setting = f"{route.provider.id.upper()}_MODEL"
        if route.model in settings.llm_model:
            setting = "LLM_MODEL"
        some_models = ", ".join(list(offered)[:_MOST_MODELS_NAMED])
        return f"{route.model} is not offered. Set {setting} to one of: {some_models}."
    return ""


def _check_tools(settings: Settings) -> Iterator[Finding]:
    agent = make_agent(with_agents_settings(settings))
    names = [tool.name for tool in agent.all_tools()]
    yield Finding("Tools", "ok", ", ".join(names))


def _check_search(settings: Settings) -> Iterator[Finding]:
    try:
        with standalone_context(settings) as context:
            search.forget()  # or an earlier check would answer this one
            web_search(context, "encyclopedia")
    except UserError:
        fix = "Set SEARXNG_URL, TAVILY_API_KEY, SERPER_API_KEY or BRAVE_API_KEY."
        yield Finding("Search", "problem", f"A test query was not answered. {fix}")
    else:
        yield Finding("Search", "ok", "A test query was answered.")


def _check_wikipedia(settings: Settings) -> Iterator[Finding]:
    contact = wikimedia.contact(settings)
    if contact:
        yield Finding("Wikipedia", "ok", f"It is told that you can be reached at {contact}.")
        return
    text = (
        f"With no way to reach you, it allows {wikimedia.API_RATE_WITHOUT_CONTACT} searches and look-ups a "
        f"minute, not {wikimedia.API_RATE_WITH_CONTACT}. Set HF_USERNAME, or WIKIPEDIA_CONTACT to your email "
        "or a URL. Only Wikimedia's sites are sent it."
    )
    yield Finding("Wikipedia", "warning", text)


def _check_browser(settings: Settings) -> Iterator[Finding]:
    if settings.browser_enabled is False:
        yield Finding("Browser", "ok", "It is switched off by BROWSER_ENABLED.")
        return
    program = find_chromium(settings)
    if program:
        yield Finding("Browser", "ok", program)
        return

    fix = HOW_TO_INSTALL
    if settings.space_id:
        fix = "Put the line `chromium` in packages.txt."
    text = f"Chromium was not found, so pages that scripts build cannot be read. {fix}"
    if settings.browser_enabled:  # the user asked for it
        yield Finding("Browser", "problem", text)
    else:
        yield Finding("Browser", "warning", text)


def _check_course(settings: Settings) -> Iterator[Finding]:
    course = CourseClient(settings)
    file_names = []
    try:
        questions = course.questions(cache=False)
        file_names = [question.file_name for question in questions if question.file_name]
        yield Finding("Scoring API", "ok", f"{counted(len(questions), 'question')}.")
    except UserError as error:
        yield Finding("Scoring API", "problem", f"{error} Check SCORING_API_URL.")
    try:
        course.check_dataset_access(file_names[0] if file_names else None)
        yield Finding("GAIA dataset", "ok", "The token can fetch attachments.")
    except UserError as error:
        yield Finding("GAIA dataset", "warning", f"A quarter of the questions need an attachment. {error}")


def _check_sandbox(settings: Settings) -> Iterator[Finding]:
    finding = sandbox_finding(settings)
    if not level().full:
        finding = replace(
            finding, text=f"{finding.text} docs/reference/security.md says what remains possible."
        )
    yield finding


def sandbox_finding(settings: Settings) -> Finding:
    """Say how the model's code is confined. Code that is neither confined nor restricted is a warning."""
    confinement = level()
    text = f"{confinement.describe(settings)}."
    if confinement.full or confinement.restricts(settings):
        return Finding("Sandbox", "ok", text)
    return Finding("Sandbox", "warning", text)


def _check_libraries(settings: Settings) -> Iterator[Finding]:
    for feature in features.missing():
        yield Finding("Libraries", "warning", f"{features.describe(feature)} {features.HOW_TO_ADD}")
