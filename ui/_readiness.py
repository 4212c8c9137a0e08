"""The top of the page: what is ready, what is missing, and the one thing to do next."""

from typing import Any

from agent.models import _catalogue, _embedded
from agent.sandbox._level import level
from harness._doctor import Finding, examine
from settings import UserError
from ui import _views
from ui._access import User
from ui._desk import run_settings

_TERMS = "accept the terms at https://huggingface.co/datasets/gaia-benchmark/GAIA"


def for_stranger() -> str:
    return _views.html("findings", found=[], next_step="Sign in with Hugging Face.")


def readiness(user: User, *options: Any) -> str:
    """From the settings alone. `full_check` asks the services."""
    sandbox = Finding("Sandbox", "ok" if level().full else "warning", f"{level()}.")
    try:
        settings = run_settings(user, options)
        chosen = [provider.id for provider in _catalogue.chosen_providers(settings)]
    except UserError as error:
        return _views.html("findings", found=[Finding("Not ready", "problem", str(error)), sandbox])
    model, next_step = Finding("Model", "ok", f"from {', then '.join(chosen)}."), "Press Run and submit."
    if chosen[0] == "embedded":
        model = Finding("Model", "warning", _embedded.NOTICE)
        next_step = "Paste a key under “Key, model and options”, or try a few practice questions."
    elif chosen == ["hf"]:
        thin = "Hugging Face Inference, on your own credit. A free account's is too little for a whole run."
        model = Finding("Model", "warning", thin)
        next_step = (
            "Paste a free Google or Groq key under “Key, model and options”, then press Run and submit."
        )
    files = Finding("Course attachments", "ok", f"your token fetches them, provided that you {_TERMS}")
    if not settings.hf_token:
        files = Finding("Course attachments", "warning", f"To get them, {_TERMS} and set HF_TOKEN.")
    return _views.html("findings", found=[model, files, sandbox], next_step=next_step)


def full_check(user: User, *options: Any) -> str:
    own_copy = "" if user.trusted else "To change any setting named here, duplicate this Space."
    return _views.html("findings", found=examine(run_settings(user, options)), next_step=own_copy)
