"""The practice questions. Each is one function that draws its data and computes its answer from them."""

from harness.practice.catalog import CATALOG
from harness.practice.questions import basics, data, documents, media, sheets, web  # noqa: F401

from harness.practice.questions import reach  # noqa: F401  # isort: skip  (last, so that indexes stay)

QUESTIONS = {question.task_id: question for question in sorted(CATALOG, key=lambda question: question.level)}
