"""Says whether a user is ready for a run: what is found of their set-up, and what they must give next."""

from dataclasses import dataclass, replace
from typing import Literal

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model, with_agents_settings
from harness import status, submission
from harness.doctor import Finding, sandbox_finding
from settings import Settings, UserError
from ui.card.facts import Problem, SetUp
from ui.key_checks import ATTACHMENTS, KeyChecks
from ui.users import User
from ui.wording import explain

_EMBEDDED_QUESTIONS = 3  # the embedded model can take minutes for one
_PASTE_A_KEY = "Paste a free Google or Groq key under Set-up."
_KEEP_THE_KEY = "To keep it, add it as a secret in this Space's settings: GOOGLE_API_KEY or GROQ_API_KEY."
_AGENTS_MODEL = "the agent's own. A key or a model chosen here does not replace it."
_EMBEDDED = "none yet. Without a key, a small model runs here, which is too weak to earn the certificate."
_HF_CREDIT = "Hugging Face Inference, on your own credit. A free account has little or none."
_LOGIN_REFUSED = "Hugging Face does not accept your sign-in."
_MODEL_AFTER_PROBLEM = {
    "quota": "its quota is used up.",
    "key": "its key was refused.",
    "login": _LOGIN_REFUSED,
    "paused": "the run paused, for the reason given above.",
}


@dataclass(frozen=True)
class _Model:
    """How fit the user's model is for the course."""

    fitness: Literal["ready", "weak", "refused", "missing"]
    finding: Finding
    advice: str = ""
    is_embedded: bool = False


def set_up(user: User, source: str, checks: KeyChecks) -> SetUp:
    """Return what the user has given for a run of this source. No service is asked."""
    model = _model(user, checks)
    limit = user.state.choices.limit or None
    if not limit and source == "practice" and model.is_embedded:
        limit = _EMBEDDED_QUESTIONS

    name_advice = ""
    try:
        submission.identity(source, user.username, user.code_link)
    except UserError as error:
        name_advice = explain(user, str(error))

    token = checks.token_finding(user)
    token_advice = ""
    if source == "course" and token and token.state == "problem":
        token_advice = explain(user, token.text)
    return SetUp(
        model=model.fitness,
        model_advice=model.advice,
        is_embedded=model.is_embedded,
        name_advice=name_advice,
        name_field="username" if "username" in name_advice else "code_link",
        token_advice=token_advice,
        limit=limit,
    )


def findings(user: User, checks: KeyChecks, problem: Problem | None) -> list[Finding]:
    """Return what is known of the user's agent, model, token and sandbox. `problem` is the card's."""
    model = _model(user, checks)
    model_finding = model.finding
    if problem and problem.kind in _MODEL_AFTER_PROBLEM:
        model_finding = Finding("Model", "problem", _MODEL_AFTER_PROBLEM[problem.kind])

    agent = []
    if model.fitness != "missing":
        settings = with_agents_settings(user.run_settings())
        agent = [Finding("Agent", "ok", text) for text in status.of_agent(settings)]

    token = checks.token_finding(user) or Finding(ATTACHMENTS, "warning", "checking…")
    if token.state == "problem":
        token = Finding(ATTACHMENTS, "warning", f"optional. {token.text}")
    return [*agent, model_finding, reworded(user, token), sandbox_finding(user.settings)]


def reworded(user: User, finding: Finding) -> Finding:
    """Return a finding in the page's words."""
    return replace(finding, text=explain(user, finding.text))


def _model(user: User, checks: KeyChecks) -> _Model:
    try:
        return _model_of_settings(user, with_agents_settings(user.run_settings()), checks)
    except UserError as error:
        advice = explain(user, str(error))
        return _Model("missing", Finding("Model", "problem", advice), advice)


def _model_of_settings(user: User, settings: Settings, checks: KeyChecks) -> _Model:
    if brings_a_model(settings):
        return _Model("ready", Finding("Model", "ok", _AGENTS_MODEL))
    providers = catalogue.chosen_providers(settings)
    if providers[0].id == "embedded":
        return _Model("weak", Finding("Model", "warning", _EMBEDDED), _PASTE_A_KEY, is_embedded=True)

    verdicts = {provider.id: checks.verdict(user, provider, settings) for provider in providers}
    usable = [name for name, verdict in verdicts.items() if verdict != "refused"]
    refused = [name for name, verdict in verdicts.items() if verdict == "refused"]
    refusals = " ".join(f"{name} refused its key." for name in refused)
    only_hf_is_usable = usable == ["hf"]

    if not usable and user.pays_with_login(settings):
        advice = f"{_LOGIN_REFUSED} Sign out and in again, or paste a key under Set-up."
        return _Model("refused", Finding("Model", "problem", _LOGIN_REFUSED), advice)
    if refused and (not usable or only_hf_is_usable):
        advice = f"{refusals} Paste a working key under Set-up"
        if not user.name and not user.state.choices.key:  # the key is from .env or the environment
            advice += f", or correct {catalogue.key_setting(providers[0])} and restart"
        return _Model("refused", Finding("Model", "problem", refusals), f"{advice}.")
    if only_hf_is_usable:
        advice = _PASTE_A_KEY
        if user.is_trusted_on_space:
            advice += f" {_KEEP_THE_KEY}"
        return _Model("weak", Finding("Model", "warning", _HF_CREDIT), advice)

    text = f"from {', then '.join(usable)}."
    if refused:
        return _Model("ready", Finding("Model", "warning", f"{text} {refusals}"))
    if verdicts[providers[0].id] == "unchecked":
        return _Model("ready", Finding("Model", "warning", f"{text} The key has not been checked yet."))
    return _Model("ready", Finding("Model", "ok", text))
