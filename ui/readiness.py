"""Says whether a user is ready for a run: what is found of their set-up, and what they must give next."""

from dataclasses import dataclass, replace

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model, with_agents_settings
from harness import status, submission
from harness.doctor import Finding, sandbox_finding
from settings import Settings, UserError
from ui.key_checks import ATTACHMENTS, KeyChecks
from ui.users import User
from ui.wording import explain

_PASTE_A_KEY = "Paste a free Google or Groq key under Set-up."
_KEEP_THE_KEY = "To keep it, add it as a secret in this Space's settings: GOOGLE_API_KEY or GROQ_API_KEY."
_AGENTS_MODEL = "the agent's own. A key or a model chosen here does not replace it."
_EMBEDDED = "none yet. Without a key, a small model runs here, which is too weak to earn the certificate."
_HF_CREDIT = "Hugging Face Inference, on your own credit. A free account has little or none."


@dataclass(frozen=True)
class _ModelAdvice:
    finding: Finding
    next_step: str = ""
    """What the user must do, if no model is fit for the course."""


def next_step(user: User, source: str, checks: KeyChecks) -> str:
    """Return the first thing that the user must still give for a submitted run, or ""."""
    try:
        settings = with_agents_settings(user.run_settings())
        advice = _model_advice(user, settings, checks)
        if advice.next_step or source != "course":
            return advice.next_step
        submission.identity(source, user.username, user.code_link)  # this raises if either is missing
    except UserError as error:
        return explain(user, str(error))
    token = checks.token_finding(user)
    if token and token.state == "problem":
        return f"Some questions come with a file. {explain(user, token.text)}"
    return ""


def findings(user: User, checks: KeyChecks) -> list[Finding]:
    """Return what is known of the user's agent, model, token and sandbox. No service is asked."""
    sandbox = sandbox_finding(user.settings)
    try:
        settings = with_agents_settings(user.run_settings())
        agent = [Finding("Agent", "ok", text) for text in status.of_agent(settings)]
        model = _model_advice(user, settings, checks).finding
        token = checks.token_finding(user) or Finding(ATTACHMENTS, "warning", "checking…")
    except UserError:  # it is shown as the next step
        return [sandbox]
    return [*agent, model, reworded(user, token), sandbox]


def reworded(user: User, finding: Finding) -> Finding:
    """Return a finding in the page's words."""
    return replace(finding, text=explain(user, finding.text))


def _model_advice(user: User, settings: Settings, checks: KeyChecks) -> _ModelAdvice:
    if brings_a_model(settings):
        return _ModelAdvice(Finding("Model", "ok", _AGENTS_MODEL))
    providers = catalogue.chosen_providers(settings)
    if providers[0].id == "embedded":
        return _ModelAdvice(Finding("Model", "warning", _EMBEDDED), _PASTE_A_KEY)

    usable = []
    refused = []
    for provider in providers:
        if checks.was_refused(user, provider, settings):
            refused.append(provider.id)
        else:
            usable.append(provider.id)
    refusals = " ".join(f"{name} refused its key." for name in refused)
    only_hf_is_usable = usable == ["hf"]

    if refused and (not usable or only_hf_is_usable):
        step = f"{refusals} Paste a working key under Set-up"
        if not user.name and not user.state.choices.key:  # the key is from .env or the environment
            step += f", or correct {catalogue.key_setting(providers[0])} and restart"
        return _ModelAdvice(Finding("Model", "problem", refusals), f"{step}.")
    if only_hf_is_usable:
        step = _PASTE_A_KEY
        if user.is_trusted_on_space:
            step += f" {_KEEP_THE_KEY}"
        return _ModelAdvice(Finding("Model", "warning", _HF_CREDIT), step)

    text = f"from {', then '.join(usable)}."
    if refused:
        return _ModelAdvice(Finding("Model", "warning", f"{text} {refusals}"))
    return _ModelAdvice(Finding("Model", "ok", text))
