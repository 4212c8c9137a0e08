"""The practice questions. Each is one function that draws its data and computes its answer from them."""

from harness.practice.catalog import CATALOG
from harness.practice.questions import basics, data, documents, media, sheets, web  # noqa: F401

QUESTIONS = {question.task_id: question for question in sorted(CATALOG, key=lambda question: question.level)}
