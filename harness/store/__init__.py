"""Runs on disk: the run folder, and all that is kept in it."""
