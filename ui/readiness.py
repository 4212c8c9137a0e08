"""The top of the page: what is ready, what is missing, and the one thing to do next."""

import contextlib
from typing import Any

import gradio as gr

from agent.models import catalogue, embedded
from agent.sandbox.level import level
from gaia_client import CourseClient, CourseUnreachable
from harness import launch, submission
from harness.doctor import Finding, examine
from settings import Settings, UserError
from ui import submit_panel, views
from ui.access import User
from ui.context import PageContext, run_settings
from ui.keys import KeyChecker
from ui.run_tab import RunTab

_FILES = "Course attachments"
_PASTE = "Paste a free Google or Groq key under “API key”."


class Readiness:
    def __init__(self, context: PageContext) -> None:
        self._context, self._keys = context, KeyChecker()
        self._token_checks: dict[str, Finding] = {}

    def connect(self, shown: gr.HTML, page: gr.Blocks, tab: RunTab) -> None:
        context = self._context
        provider, key, *_ = context.option_fields
        keyed, last = [page.load, provider.change, key.change], {"trigger_mode": "always_last"}
        checks = [
            *context.on([page.load], self.check_token, signed_out=lambda: None),
            *context.on(keyed, self.check_keys, context.option_fields, signed_out=lambda: None, **last),
        ]
        watched: list[Any] = [tab.source, tab.progress, *context.submitter_fields]
        changes = [
            *keyed,
            *(event.then for event in (*checks, *context.submit_events)),
            *(part.change for part in watched),
        ]
        given = [tab.source, *context.submitter_fields, *context.option_fields]
        context.on(changes, self.readiness, given, [shown], signed_out=_signed_out_status, **last)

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

    def check_keys(self, user: User, *options: Any) -> None:
        with contextlib.suppress(UserError):  # `readiness` reports it
            self._keys.check(user.name, run_settings(user, options))

    def readiness(self, user: User, source: str, username: str, link: str, *options: Any) -> str:
        """It waits for no service. `full_check` asks them all."""
        sandbox = Finding("Sandbox", "ok" if level().full else "warning", f"{level()}.")
        try:
            model, for_model = self._model(user, run_settings(user, options))
        except UserError as error:
            return views.render("findings", found=[sandbox], next_step=str(error))
        files = self._token_checks.get(user.name) or Finding(_FILES, "warning", "checking…")
        next_step = self._after_run(user) or for_model or self._before_run(user, source, username, link)
        return views.render("findings", found=[model, files, sandbox], next_step=next_step)

    def _model(self, user: User, settings: Settings) -> tuple[Finding, str]:
        """The finding, and what to do if there is no model fit for the course."""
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
            thin = (
                "Hugging Face Inference, on your own credit. A free account's is too little for a whole run."
            )
            keep = " To keep it, add it as a secret in this Space's settings: GOOGLE_API_KEY or GROQ_API_KEY."
            return Finding("Model", "warning", thin), _PASTE + (keep if user.name and user.trusted else "")
        text = f"from {', then '.join(usable)}. {refusals}".strip()
        return Finding("Model", "warning" if refusals else "ok", text), ""

    def _after_run(self, user: User) -> str:
        """The steps that need no key, which a reload empties."""
        if (job := self._context.jobs.latest(user, "run")) and job.running:
            return "Wait for the run. It goes on if you close this page."
        if views.passed(launch.default_folder("course", user.settings).submissions()):
            return f"Collect your certificate at {submission.CERTIFICATE_URL}"
        return ""

    def _before_run(self, user: User, source: str, username: str, link: str) -> str:
        if source != "course":
            return "Press Run and submit to practise. For the certificate, choose “The course's questions”."
        try:
            submission.identity(source, *submit_panel.identity(user, username, link))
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
    own_copy = "" if user.trusted else "To change any setting named here, duplicate this Space."
    return views.render("findings", found=examine(run_settings(user, options)), next_step=own_copy)
