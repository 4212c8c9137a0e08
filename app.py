"""The Space's entry point. Elsewhere, `gaia-agent ui` does the same."""

from settings import Settings
from ui.page import launch

if __name__ == "__main__":
    launch(Settings.load())
