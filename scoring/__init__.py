"""Puts an answer into the form that is graded, and grades it. Pure functions."""

from scoring._match import course_match, gaia_match
from scoring._normalize import normalize_answer

__all__ = ["course_match", "gaia_match", "normalize_answer"]
