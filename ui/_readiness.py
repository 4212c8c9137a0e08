"""The top of the page: what is ready, what is missing, and the one thing to do next."""

from typing import Any

from agent.models import _catalogue, _embedded
from agent.sandbox._level import level
from gaia_client import CourseClient, CourseUnreachable
from harness._doctor import Finding, examine
from settings import UserError
from ui import _views
from ui._access import User
from ui._desk import run_settings

_FILES = "Course attachments"


def for_stranger() -> str:
    return _views.html("findings", found=[], next_step="Sign in with Hugging Face.")


class Readiness:
    def __init__(self) -> None:
        self._token_checks: dict[str, Finding] = {}

    def check_token(self, user: User) -> None:
        """Whether the user's token opens the dataset, which has the files that the course fails to serve."""
        found = Finding(_FILES, "ok", "your token can fetch them.")
        try:
            CourseClient(user.settings).check_dataset_access(None)
        except CourseUnreachable:
            found = Finding(_FILES, "warning", "Hugging Face did not answer, so your token is unchecked.")
        except UserError as error:
            found = Finding(_FILES, "warning", str(error))
        self._token_checks[user.name] = found

    def readiness(self, user: User, *options: Any) -> str:
        """It waits for no service. `full_check` asks them all."""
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
            thin = (
                "Hugging Face Inference, on your own credit. A free account's is too little for a whole run."
            )
            model = Finding("Model", "warning", thin)
            next_step = (
                "Paste a free Google or Groq key under “Key, model and options”, then press Run and submit."
            )
        found = [model, self._attachments(user), sandbox]
        return _views.html("findings", found=found, next_step=next_step)

    def _attachments(self, user: User) -> Finding:
        return self._token_checks.get(user.name) or Finding(_FILES, "warning", "checking…")


def full_check(user: User, *options: Any) -> str:
    own_copy = "" if user.trusted else "To change any setting named here, duplicate this Space."
    return _views.html("findings", found=examine(run_settings(user, options)), next_step=own_copy)
