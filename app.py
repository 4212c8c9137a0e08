"""The Space's entry point. Elsewhere, `gaia-agent ui` does the same."""

import machine
from settings import Settings
from ui.page import launch

if __name__ == "__main__":
    machine.prepare()
    launch(Settings.load())
