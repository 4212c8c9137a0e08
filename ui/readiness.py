"""The status at the top of the page: what is ready, what is missing, and what to do next."""

import contextlib
from typing import Any

import gradio as gr

from agent.models import catalogue, embedded
from agent.my_agent import brings_a_model, with_agents_settings
from agent.sandbox.level import level
from gaia_client import CourseClient, CourseUnreachable
from harness import launch, status, submission
from harness.doctor import Finding, examine
from settings import Settings, UserError
from ui import views
from ui.access import Choices, User
from ui.context import PageContext
from ui.keys import KeyChecker
from ui.run_tab import RunTab

_FILES = "Course attachments"
_PASTE = "Paste a free Google or Groq key under “API key”."


class Readiness:
    """Checks a user's keys and token, and renders the status from the results."""

    def __init__(self, context: PageContext) -> None:
        self._context, self._keys = context, KeyChecker()
        self._token_checks: dict[str, Finding] = {}

    def connect(self, shown: gr.HTML, page: gr.Blocks, tab: RunTab) -> None:
        """Repeat the checks and redraw `shown` whenever something that they depend on changes."""
        context = self._context
        provider, key, *_ = context.option_fields
        key_changes, latest_only = [page.load, provider.change, key.change], {"trigger_mode": "always_last"}
        checks = [
            *context.on([page.load], self.check_token, signed_out=lambda: None),
            *context.on(
                key_changes, self.check_keys, context.option_fields, signed_out=lambda: None, **latest_only
            ),
        ]
        watched: list[Any] = [tab.source, tab.progress, *context.submitter_fields]
        changes = [
            *key_changes,
            *(event.then for event in (*checks, *context.submit_events)),
            *(part.change for part in watched),
        ]
        inputs = [tab.source, *context.submitter_fields, *context.option_fields]
        context.on(changes, self.readiness, inputs, [shown], signed_out=_signed_out_status, **latest_only)

    def check_token(self, user: User) -> None:
        """Check that the user's token opens the GAIA dataset, which has the course's attachments."""
        found = Finding(_FILES, "ok", "your token can fetch them.")
        try:
            CourseClient(user.settings).check_dataset_access(None)
        except CourseUnreachable:
            found = Finding(_FILES, "warning", "Hugging Face did not answer, so your token is unchecked.")
        except UserError as error:
            found = Finding(_FILES, "warning", str(error))
        self._token_checks[user.name] = found

    def check_keys(self, user: User, *options: Any) -> None:
        with contextlib.suppress(UserError):  # `readiness` reports it
            self._keys.check(user.name, user.settings_for(Choices(*options)))

    def readiness(self, user: User, source: str, username: str, link: str, *options: Any) -> str:
        """Return the status as HTML. It uses the last checks' results, so it waits for no service."""
        sandbox = Finding("Sandbox", "ok" if level().full else "warning", f"{level()}.")
        try:
            settings = with_agents_settings(user.settings_for(Choices(*options)))
            model, model_step = self._model(user, settings)
            agent = [Finding("Agent", "ok", text) for text in status.of_agent(settings)]
        except UserError as error:
            return views.render("findings", found=[sandbox], next_step=str(error))
        files = self._token_checks.get(user.name) or Finding(_FILES, "warning", "checking…")
        next_step = (
            self._step_after_run(user) or model_step or self._step_before_run(user, source, username, link)
        )
        return views.render("findings", found=[*agent, model, files, sandbox], next_step=next_step)

    def _model(self, user: User, settings: Settings) -> tuple[Finding, str]:
        """Return the finding about the model, and the next step if no model is fit for the course."""
        if brings_a_model(settings):
            return Finding(
                "Model", "ok", "the agent's own. A key or a model chosen here does not replace it."
            ), ""
        chosen = catalogue.chosen_providers(settings)
        usable = [row.id for row in chosen if not self._keys.refused(user.name, row, settings)]
        refusals = " ".join(f"{row.id} refused its key." for row in chosen if row.id not in usable)
        if chosen[0].id == "embedded":
            return Finding("Model", "warning", f"No key yet. {embedded.NOTICE}"), _PASTE
        if refusals and usable in ([], ["hf"]):
            step, first = "Paste a working key under “API key”", chosen[0]
            if not user.name and settings.provider(first.id) == user.settings.provider(first.id):
                step += f", or correct {catalogue.key_setting(first)} and restart"
            return Finding("Model", "problem", refusals), f"{step}."
        if usable == ["hf"]:
            credit = (
                "Hugging Face Inference, on your own credit. A free account's is too little for a whole run."
            )
            keep = " To keep it, add it as a secret in this Space's settings: GOOGLE_API_KEY or GROQ_API_KEY."
            return Finding("Model", "warning", credit), _PASTE + (keep if user.name and user.trusted else "")
        text = f"from {', then '.join(usable)}. {refusals}".strip()
        return Finding("Model", "warning" if refusals else "ok", text), ""

    def _step_after_run(self, user: User) -> str:
        """Return the next step if a run is going or has passed. It needs no key, so it outlasts a reload."""
        if (job := self._context.jobs.latest(user, "run")) and job.running:
            return "Wait for the run. It goes on if you close this page."
        if views.passed(launch.default_folder("course", user.settings).submissions()):
            return f"Collect your certificate at {submission.CERTIFICATE_URL}"
        return ""

    def _step_before_run(self, user: User, source: str, username: str, link: str) -> str:
        """Return the next step towards a submitted run, for a user who has a model."""
        if source != "course":
            return "Press Run and submit to practise. For the certificate, choose “The course's questions”."
        try:
            submission.identity(source, *user.submitter(username, link))
        except UserError as error:
            return str(error)
        if (job := self._context.jobs.latest(user, "run")) and job.source == source and job.problem:
            return "See why the run paused, under “Run and score”. Then press Run and submit."
        if launch.default_folder(source, user.settings).submissions():
            return "To raise your score, run any questions that are left or rerun rows. Then submit again."
        return "Press Run and submit."


def _signed_out_status() -> str:
    found = [
        Finding("Account", "warning", "not signed in. Answers are submitted under your Hugging Face name."),
        Finding("Model", "warning", "visitors bring their own key. Google's and Groq's are free."),
    ]
    return views.render("findings", found=found, next_step="Sign in with Hugging Face.")


def full_check(user: User, *options: Any) -> str:
    """Ask every service, as `gaia-agent doctor` does, and return the findings as HTML."""
    own_copy = "" if user.trusted else "To change any setting named here, duplicate this Space."
    return views.render("findings", found=examine(user.settings_for(Choices(*options))), next_step=own_copy)
