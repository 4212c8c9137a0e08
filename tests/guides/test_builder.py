"""docs/guides/builder.md prints what it says that it prints, and quotes the real loop."""

import inspect
import textwrap

from agent import GaiaCodeAgent
from tests.command import ROOT
from tests.fakes.model import code
from tests.guides.follower import BLOCK
from tests.guides.scenes import Scene

CROSSINGS = code("total = 14 * 45\nprint(total)", "I multiply the crossings by their length.")
IN_MINUTES = code("final_answer(total)", "That is the total.")
LOAD_THE_SKILL = code('skill("working-days")', "A skill fits.")
COUNT_WORKING_DAYS = """from datetime import date, timedelta
days = [date(2024, 3, 1) + timedelta(n) for n in range(31)]
final_answer(sum(day.weekday() < 5 for day in days))"""
PHRASE = "seventeen eager beekeepers entered the greenhouse before eleven"
DIVISORS = "counts = {n: sum(n % d == 0 for d in range(1, n + 1)) for n in range(1, 30)}"

# Where `when` has two texts, the second proves that the reader's change has reached the model.
SCENES = [
    Scene("39 crates", code("final_answer(39 * 24 - 32)")),
    Scene("beekeepers", code(f"final_answer({PHRASE!r}.count('e'))")),
    Scene("alphabetical", code('final_answer(sorted(["mast", "compass", "keel", "anchor", "beacon"]))')),
    Scene("multiples of 7", code("final_answer(sum(range(7, 580, 7)))")),
    Scene(
        ["cheese", "add_days(date: str, days: int)"],
        code('final_answer(add_days("2023-11-02", 155))', "The tool gives the date."),
    ),
    Scene(
        "cheese",
        code('final_answer(f"{2023 + 1}-{11 + 5 - 12:02}-{2 + 155 - 5 * 30:02}")', "A month has 30 days."),
    ),
    Scene(
        ["90 days after", "add_days(date: str, days: int)"],
        code('final_answer(add_days("2024-01-15", 90))', "The tool gives the date."),
    ),
    Scene(
        ["leaves at 2 pm", "24-hour clock"],
        code('final_answer(f"{2 + 12}:{45}")', "Times are wanted on the 24-hour clock."),
    ),
    Scene(
        ["14 crossings", "That is more than a day"],
        CROSSINGS,
        IN_MINUTES,
        code("final_answer(total / 60)", "That was in minutes."),
    ),
    Scene("14 crossings", CROSSINGS, IN_MINUTES),
    Scene(["March 2024", "Monday to Friday"], LOAD_THE_SKILL, code(COUNT_WORKING_DAYS, "I follow it.")),
    Scene(["March 2024", "working-days: count"], LOAD_THE_SKILL),
    Scene(["most divisors", "what is still missing"], "Only 24 has eight divisors. Nothing is missing."),
    Scene(
        "most divisors",
        code(DIVISORS, "I count the divisors of each number."),
        code("print(max(counts.values()))", "What is the highest count?"),
        code("print([n for n in counts if counts[n] == 8])", "Which numbers have it?"),
        code("final_answer(24)", "So the answer is 24."),
    ),
    Scene(["ports.csv", "No more steps can be taken"], "FINAL ANSWER: 0"),
    Scene(
        "ports.csv",
        code('print(read("ports.csv"))', "I read the file."),
        code('print(read("port.csv"))', "Perhaps it has another name."),
    ),
]


def test_the_guide_is_true(follow):
    fake = follow("builder.md", SCENES)
    told = [body["messages"][-1]["content"] for body in fake.bodies]
    assert sum("That is more than a day" in text for text in told) == 1
    assert sum("what is still missing" in text for text in told) == 1
    assert sum("No more steps can be taken" in text for text in told) == 1


def test_the_loop_in_the_guide_is_the_real_one():
    guide = (ROOT / "docs/guides/builder.md").read_text(encoding="utf-8")
    (shown,) = [block["text"] for block in BLOCK.finditer(guide) if block["language"] == "py"]
    assert textwrap.indent(shown, " " * 8) in inspect.getsource(GaiaCodeAgent.loop)
