"""The set-up fields, what is found of them, and the one thing that the user must do next."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model, with_agents_settings
from agent.sandbox.level import level
from harness import status, submission
from harness.doctor import Finding, examine
from settings import Settings, UserError
from ui.access import User
from ui.checks import Checks
from ui.context import Click, PageContext, render
from ui.state import SECRETS, Choices, Known
from ui.wording import explain

_KEY_HELP = "Free from [Google](https://aistudio.google.com/apikey) or [Groq](https://console.groq.com/keys)."
_TOKEN_HELP = (
    "A [read token](https://huggingface.co/settings/tokens), once you have accepted "
    "[GAIA's terms](https://huggingface.co/datasets/gaia-benchmark/GAIA)."
)
_PASTE = "Paste a free Google or Groq key under Set-up."
_EMBEDDED = "none yet. Without a key, a small model runs here, which is too weak to earn the certificate."


class Setup:
    def __init__(self, context: PageContext) -> None:
        self._context, self._checks = context, Checks()
        context.add_actions(self.forget_keys, self.check_everything)

    def draw(self) -> None:
        context, local = self._context, not self._context.access.on_space
        hosted = [name for name, row in catalogue.providers().items() if row.base_url and not row.local]
        text = functools.partial(gr.Textbox, max_lines=1, min_width=260, scale=2)
        number, fields = functools.partial(gr.Number, 0, precision=0), context.fields
        with gr.Accordion("Set-up", open=False, visible=local, elem_id="setup") as context.settable["setup"]:
            with gr.Row():
                fields["key"] = text(label="API key", info=_KEY_HELP, type="password")
                fields["provider"] = gr.Dropdown(
                    _options("automatic", hosted), value="", label="Provider", info="Whose key it is."
                )
                fields["token"] = text(label="Hugging Face token", info=_TOKEN_HELP, type="password")
            with gr.Row(visible=local):
                fields["username"] = text(label="Hugging Face username")
                fields["code_link"] = text(label="Link to your code", placeholder="https://…")
            with gr.Accordion("Model and options", open=False), gr.Row():
                fields["model"] = gr.Textbox(label="Model", placeholder="The best one offered", max_lines=1)
                depths = _options("as set", ["minimal", "standard", "full"])
                fields["depth"] = gr.Dropdown(depths, value="", label="Depth")
                fields["limit"] = number(label="Only the first (0: all)")
                fields["concurrency"] = number(label="Questions at once (0: automatic)")
            context.screen("findings", "run", self._findings)
        context.settable |= {name: fields[name] for name in SECRETS}

    def connect(self, page: gr.Blocks) -> None:
        """Fill the fields when the page loads or they are outdated, and check them when they change."""
        context, fields = self._context, [self._context.fields[name] for name in Choices.model_fields]
        loaded = context.on([page.load], self._fill, [context.known], [*fields, context.settable["setup"]])
        context.on([context.outdated.change], self._catch_up, [context.known], fields, redraw=False)
        unfolded = context.on([loaded.then], self._unfold, (), [context.settable["setup"]])
        inputs = [context.known, *context.fields.values()]
        typed = context.on([field.change for field in fields], self._keep, inputs)
        context.on([typed.then], self._check)
        context.on([unfolded.then], self._check)  # the login may just have taken a broken secret's place

    def missing(self, user: User, source: str) -> str:
        """Return the first thing that the user must still give for a submitted run, or ""."""
        try:
            _, step = self._model(user, with_agents_settings(user.run_settings()))
            if step or source != "course":
                return step
            submission.identity(source, *user.submitter())
        except UserError as error:
            return explain(user, str(error))
        if (files := self._checks.token(user)) and files.state == "problem":
            return f"Some questions come with a file. {explain(user, files.text)}"
        return ""

    # Actions

    def forget_keys(self, user: User, _: Click) -> dict[Any, Any]:
        user.state.forget_keys()
        return {self._context.fields[name]: gr.update(placeholder="") for name in SECRETS}

    def check_everything(self, user: User, _: Click) -> None:
        """Ask every service, as `gaia-agent doctor` does."""
        settings, user.state.full_check = user.run_settings(), render("note", text="Checking…")
        try:
            self._checks.check_keys(user)
            self._checks.check_token(user)
            user.state.full_check = render("findings", found=_reworded(user, examine(settings)))
        except BaseException:
            user.state.full_check = ""
            raise

    # Gradio's events

    def _fill(self, user: User | None, event: object, known: Known) -> Any:
        if not user:
            return None
        user.state.message = ""
        return self._catch_up(user, event, known) | {self._context.settable["setup"]: gr.update(visible=True)}

    def _catch_up(self, user: User | None, _: object, known: Known) -> Any:
        if not user:
            return None
        updates = {name: gr.update(value=value) for name, value in user.state.catch_up(known).items()}
        for name in SECRETS:
            kept = "Kept in the server's memory" if getattr(user.state.choices, name) else ""
            updates[name] = updates.get(name, {}) | gr.update(placeholder=kept)
        return {self._context.fields[name]: update for name, update in updates.items()}

    def _keep(self, user: User | None, _: object, known: Known, *values: Any) -> None:
        if user:
            try:
                self._context.take_fields(user, known, values)
            except UserError as error:
                user.state.message = str(error)
            user.state.full_check = ""
            self._context.access.states.save(user.settings.runs_dir)

    def _check(self, user: User | None, _: object) -> None:
        if user:
            self._checks.check_keys(user)
            if not self._checks.token(user):
                self._checks.check_token(user)

    def _unfold(self, user: User | None, _: object) -> Any:
        """Check everything anew when the page loads, and open the fields only if something is missing."""
        if not user:
            return None
        self._checks.check_keys(user)
        self._checks.check_token(user)
        is_needed = self.missing(user, user.state.source or "course")
        is_open = is_needed and not self._context.jobs.running(user, "run")
        return {self._context.settable["setup"]: gr.update(open=True)} if is_open else None

    # What is shown

    def _findings(self, user: User) -> str:
        is_confined = level().full or level().restricts(user.settings)
        found = [
            Finding("Sandbox", "ok" if is_confined else "warning", f"{level().describe(user.settings)}.")
        ]
        with contextlib.suppress(UserError):  # it is shown as the next step
            settings = with_agents_settings(user.run_settings())
            agent = [Finding("Agent", "ok", text) for text in status.of_agent(settings)]
            files = self._checks.token(user) or Finding("Course attachments", "warning", "checking…")
            found = [*agent, self._model(user, settings)[0], *_reworded(user, [files]), *found]
        choices = user.state.choices
        can_forget = bool(choices.key or choices.token or user.state.had_key)
        return render("setup", found=found, can_forget=can_forget) + user.state.full_check

    def _model(self, user: User, settings: Settings) -> tuple[Finding, str]:
        """Return the finding about the model, and the next step if no model is fit for the course."""
        if brings_a_model(settings):
            own = "the agent's own. A key or a model chosen here does not replace it."
            return Finding("Model", "ok", own), ""
        chosen = catalogue.chosen_providers(settings)
        usable = [row.id for row in chosen if not self._checks.refused(user, row, settings)]
        refusals = " ".join(f"{row.id} refused its key." for row in chosen if row.id not in usable)
        if chosen[0].id == "embedded":
            return Finding("Model", "warning", _EMBEDDED), _PASTE
        if refusals and usable in ([], ["hf"]):
            step = f"{refusals} Paste a working key under Set-up"
            if not (user.name or user.state.choices.key):
                step += f", or correct {catalogue.key_setting(chosen[0])} and restart"
            return Finding("Model", "problem", refusals), f"{step}."
        if usable == ["hf"]:
            credit = (
                "Hugging Face Inference, on your own credit. A free account's is too little for a whole run."
            )
            keep = " To keep it, add it as a secret in this Space's settings: GOOGLE_API_KEY or GROQ_API_KEY."
            return Finding("Model", "warning", credit), _PASTE + (keep if user.name and user.trusted else "")
        text = f"from {', then '.join(usable)}. {refusals}".strip()
        return Finding("Model", "warning" if refusals else "ok", text), ""


def _options(unset: str, names: Sequence[str]) -> list[tuple[str, str]]:
    return [(unset, ""), *((name, name) for name in names)]


def _reworded(user: User, found: list[Finding]) -> list[Finding]:
    return [replace(finding, text=explain(user, finding.text)) for finding in found]
