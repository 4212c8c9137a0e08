"""The bar of tabs. It remembers which one the user has open, so that a reload opens the same."""

import gradio as gr

from ui.users import User
from ui.wiring import Updates, Wiring

_FIRST_TAB = "run"


class TabBar:
    """Put the tabs inside `with tab_bar.tabs:`. Each one's id must be its label in lower case."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.shown = gr.State(_FIRST_TAB)
        """The id of the tab that is shown."""
        self.tabs = gr.Tabs()
        wiring.let_actions_update(self.tabs, self.shown)

    def connect(self, page: gr.Blocks) -> None:
        self._wiring.on([self.tabs.select], self._switch_tab, outputs=[self.shown])
        self._wiring.on([page.load], self._reopen_tab, outputs=[self.tabs, self.shown])

    def show(self, name: str) -> Updates:
        """Return the updates that open a tab."""
        return {self.tabs: gr.update(selected=name), self.shown: name}

    def _switch_tab(self, user: User | None, event: gr.EventData) -> Updates:
        name = str(event.value).lower()
        if user:
            user.state.tab = name
            user.state.refusal = None
            self._wiring.users.save_state(user)
        return {self.shown: name}

    def _reopen_tab(self, user: User | None, _: object) -> Updates | None:
        if not user or user.state.tab == _FIRST_TAB:
            return None
        return self.show(user.state.tab)
