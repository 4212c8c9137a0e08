"""Moved to html/scripts.py."""

from tools.files.html.scripts import SCRIPTS_NOTE, file_needs_scripts

__all__ = ["SCRIPTS_NOTE", "file_needs_scripts"]
