"""The Set-up panel of the Run tab: its fields, and keeping them in step with the user's choices."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from agent.models import catalogue
from harness.doctor import examine
from harness.live_check import check_live
from settings import UserError
from ui import readiness
from ui.card.contents import card_for
from ui.card.gathering import Gatherer
from ui.clicks import Click
from ui.key_checks import KeyChecks
from ui.state import SECRET_FIELDS, Choices, FieldHashes, Refusal
from ui.templating import render
from ui.users import User
from ui.wiring import Updates, Wiring

_KEY_HELP = "Free from [Google](https://aistudio.google.com/apikey) or [Groq](https://console.groq.com/keys)."
_NAME_HELP = "The account that gets the score and the certificate."
_LINK_HELP = "It must be public. To make one: `gaia-agent deploy --static --space NAME/agent`"
_TOKEN_HELP = (
    "Optional. A [read token](https://huggingface.co/settings/tokens), once you have accepted "
    "[GAIA's terms](https://huggingface.co/datasets/gaia-benchmark/GAIA)."
)
_DEPTHS = ("minimal", "standard", "full")


class SetupPanel:
    """The fields for keys, names and options, and under them what is found of those."""

    def __init__(self, wiring: Wiring, checks: KeyChecks, gatherer: Gatherer) -> None:
        self._wiring = wiring
        self._checks = checks
        self._gatherer = gatherer
        wiring.add_actions(self.open_setup, self.forget_keys, self.check_everything)

    def lay_out(self) -> None:
        """Put the panel at this place in the page. On a Space it is hidden until someone signs in."""
        wiring = self._wiring
        is_local = not wiring.users.on_space
        self._accordion = gr.Accordion("Set-up", open=False, visible=is_local, elem_id="setup")
        with self._accordion:
            with gr.Row():
                wiring.add_field("key", _wide_box("API key", info=_KEY_HELP, type="password", elem_id="key"))
                wiring.add_field("provider", _provider_dropdown())
                wiring.add_field("token", _wide_box("Hugging Face token", info=_TOKEN_HELP, type="password"))
            with gr.Row(visible=is_local):
                name_box = _wide_box("Hugging Face username", info=_NAME_HELP, elem_id="username")
                wiring.add_field("username", name_box)
                link_box = _wide_box(
                    "Link to your code", info=_LINK_HELP, placeholder="https://…", elem_id="code_link"
                )
                wiring.add_field("code_link", link_box)
            with gr.Accordion("Model and options", open=False), gr.Row():
                model_box = gr.Textbox(label="Model", placeholder="The best one offered", max_lines=1)
                wiring.add_field("model", model_box)
                wiring.add_field("depth", _dropdown("Depth", _DEPTHS, unset="as set"))
                wiring.add_field("limit", _whole_number("Only the first (0: all)"))
                wiring.add_field("concurrency", _whole_number("Questions at once (0: automatic)"))
            wiring.add_screen("findings", self._draw_findings, tab="run")
        secret_boxes = [wiring.fields[name] for name in SECRET_FIELDS]
        wiring.let_actions_update(self._accordion, *secret_boxes)

    def connect(self, page: gr.Blocks) -> None:
        """Fill the fields when the page loads or they are outdated, and check them when they change."""
        wiring = self._wiring
        hashes = wiring.field_hashes
        fields = [wiring.fields[name] for name in Choices.model_fields]

        filled = wiring.on([page.load], self._fill, inputs=[hashes], outputs=[*fields, self._accordion])
        unfolded = wiring.on([filled.then], self._unfold, outputs=[self._accordion])
        wiring.on(
            [wiring.refill_signal.change], self._catch_up, inputs=[hashes], outputs=fields, redraw=False
        )

        edits = [field.change for field in fields]
        kept = wiring.on(edits, self._keep, inputs=[hashes, *wiring.fields.values()])
        wiring.on([kept.then], self._check)
        wiring.on([unfolded.then], self._check)  # the login may just have taken a broken secret's place

    def opened(self) -> Updates:
        """Return the update that unfolds the panel."""
        return {self._accordion: gr.update(open=True)}

    def closed(self) -> Updates:
        """Return the update that folds the panel away."""
        return {self._accordion: gr.update(open=False)}

    # Actions

    def open_setup(self, user: User, _: Click) -> Updates:
        return self.opened()

    def forget_keys(self, user: User, _: Click) -> Updates:
        user.state.forget_keys()
        return {self._wiring.fields[name]: gr.update(placeholder="") for name in SECRET_FIELDS}

    def check_everything(self, user: User, _: Click) -> None:
        """Ask every service, as `gaia-agent doctor --live` does."""
        settings = user.run_settings()
        user.state.full_check = render("note", text="Checking…")
        try:
            self._checks.check_keys(user)
            self._checks.check_token(user)
            found = examine(settings) + check_live(settings)
            findings = [readiness.reworded(user, finding) for finding in found]
            user.state.full_check = render("findings", findings=findings)
        except BaseException:
            user.state.full_check = ""
            raise

    # Gradio's events

    def _fill(self, user: User | None, event: object, field_hashes: FieldHashes) -> Updates:
        """Show the panel of a page that has just loaded, with the user's choices in its fields."""
        if not user:
            return {}
        user.state.refusal = None
        updates = self._catch_up(user, event, field_hashes)
        updates[self._accordion] = gr.update(visible=True)
        return updates

    def _catch_up(self, user: User | None, _: object, field_hashes: FieldHashes) -> Updates:
        """Put the user's choices in the fields that hold something else. A key is only said to be kept."""
        if not user:
            return {}
        fields = self._wiring.fields
        updates: Updates = {}
        for name, value in user.state.catch_up(field_hashes).items():
            updates[fields[name]] = gr.update(value=value)
        for name in SECRET_FIELDS:
            placeholder = ""
            if getattr(user.state.choices, name):
                placeholder = "Kept in the server's memory"
            update = updates.setdefault(fields[name], gr.update())
            update["placeholder"] = placeholder
        return updates

    def _keep(self, user: User | None, _: object, field_hashes: FieldHashes, *values: Any) -> None:
        """Keep what the user has typed as their choices."""
        if not user:
            return
        try:
            user.choose(self._wiring.by_field_name(values), field_hashes)
        except UserError as error:
            user.state.refusal = Refusal(str(error))
        user.state.full_check = ""
        self._wiring.users.save_state(user)

    def _check(self, user: User | None, _: object) -> None:
        """Check the user's keys, and their token if it is a new one."""
        if not user:
            return
        self._checks.check_keys(user)
        if not self._checks.token_finding(user):
            self._checks.check_token(user)

    def _unfold(self, user: User | None, _: object) -> Updates:
        """Check the keys anew when the page loads, and open the panel only if something is missing."""
        if not user:
            return {}
        self._checks.check_keys(user)
        self._checks.check_token(user)
        if card_for(self._gatherer.facts(user)).offers(self.open_setup.__name__):
            return self.opened()
        return {}

    # What is shown

    def _draw_findings(self, user: User) -> str:
        problem = self._gatherer.facts(user).problem
        findings = readiness.findings(user, self._checks, problem)
        choices = user.state.choices
        can_forget = bool(choices.key or choices.token or user.state.had_key)
        return render("setup", findings=findings, can_forget=can_forget) + user.state.full_check


def _wide_box(label: str, **options: Any) -> gr.Textbox:
    return gr.Textbox(label=label, max_lines=1, min_width=260, scale=2, **options)


def _whole_number(label: str) -> gr.Number:
    return gr.Number(0, label=label, precision=0)


def _dropdown(label: str, names: Sequence[str], unset: str, info: str | None = None) -> gr.Dropdown:
    """Return a list of names to choose from. It starts at the entry labelled `unset`, whose value is ""."""
    entries = [(unset, "")]
    entries += [(name, name) for name in names]
    return gr.Dropdown(entries, value="", label=label, info=info)


def _provider_dropdown() -> gr.Dropdown:
    hosted = []
    for name, provider in catalogue.providers().items():
        if provider.base_url and not provider.local:
            hosted.append(name)
    return _dropdown("Provider", hosted, unset="automatic", info="Whose key it is.")
