"""Grades an answer (grading.py), and cleans one up for grading (clean_up.py)."""

from scoring.clean_up import normalize_answer, unwrap_answer
from scoring.form import Form
from scoring.grading import course_match, gaia_match, same_answer

__all__ = ["Form", "course_match", "gaia_match", "normalize_answer", "same_answer", "unwrap_answer"]
