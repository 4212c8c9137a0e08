"""What becomes of answers in a wrong form, and of right ones, when no second model can be asked.

    python -m benchmarks.answers.forms [--half tuning] [--list] [--ask]

With `--ask`, the model of your settings is asked about the form too, as in a run. To measure an earlier
commit, copy this folder into its checkout.
"""

import argparse
from collections import Counter
from collections.abc import Callable

from agent.stages import answer_form
from benchmarks.answers import HALVES, half_of, load
from scoring import course_match, normalize_answer

Query = Callable[[str, str], object]


def queries_without_model(answer: str, question: str) -> object:
    """Return what the solver would be asked, if anything."""
    suspicions = getattr(answer_form, "form_suspicions", lambda *_: [])  # earlier commits have none
    return answer_form.form_problems(answer, question) or suspicions(answer, question)


def queries_with_model() -> Query:
    """Return the same, for a key that has requests to spare."""
    from agent.runtime.router_model import RouterModel
    from agent.stages.form_reviewer import is_plainly_safe, review_form

    model = RouterModel()

    def queries(answer: str, question: str) -> object:
        if answer_form.form_problems(answer, question) or is_plainly_safe(answer, question):
            return queries_without_model(answer, question)
        objections = review_form(answer, question, model)
        if objections is None:
            return queries_without_model(answer, question)
        return objections

    return queries


def outcome(question: str, given: str, right: str, queries: Query) -> str:
    """Return what happens to one answer."""
    cleaned = normalize_answer(given, question)
    is_right_now = course_match(cleaned, right)
    if given == right and not is_right_now:
        return "right: damaged"
    is_queried = queries(cleaned, question)
    if given == right:
        return "right: queried" if is_queried else "right: left alone"
    if is_right_now:
        return "wrong: repaired"
    return "wrong: queried" if is_queried else "wrong: submitted"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="unseen")
    parser.add_argument("--list", action="store_true", help="print each case")
    parser.add_argument("--ask", action="store_true", help="ask a model too")
    options = parser.parse_args()
    queries = queries_with_model() if options.ask else queries_without_model

    counts: Counter[tuple[str, str]] = Counter()
    for question, given, right in load("forms.yaml"):
        if half_of([question, given]) == options.half:
            result = outcome(question, given, right, queries)
            counts[result, "all"] += 1
            counts[result, "other"] += not _is_english(question)
            if options.list:
                print(f"{result:18} {question} {given!r}")
    for result in sorted({result for result, _ in counts}):
        print(f"{result:18} {counts[result, 'all']:3}, of them not in English: {counts[result, 'other']}")


def _is_english(question: str) -> bool:
    starts = ("Wh", "How", "Did", "Is ", "On ", "At ", "In ", "Give", "List", "Name")
    return question.startswith(starts)


if __name__ == "__main__":
    main()
