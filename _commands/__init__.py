"""What each command of `cli.py` does: from its arguments and the settings to an exit status."""
