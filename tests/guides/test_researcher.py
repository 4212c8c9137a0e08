"""docs/guides/researcher.md prints what it says that it prints."""

from pathlib import Path

from harness.store.run_folder import RunFolder
from tests.fakes.model import code
from tests.guides.scenes import Scene

PLAN = "Plan how to solve"
PLAN_FOR_THE_FENCE = "1. Count the gaps.\n2. Add one for the post at the end."
READ_THE_NOTICE = code('print(open("ferry.txt").read())', "I read the notice.")
CRITIC = "You are the critic"

SCENES = [
    Scene([PLAN, "fence"], PLAN_FOR_THE_FENCE),
    Scene(PLAN, "1. Work it out in code."),
    Scene([CRITIC, "pier"], READ_THE_NOTICE, code('final_answer("UNSUPPORTED: it was corrected to 17")')),
    Scene(CRITIC, code('final_answer("SUPPORTED")')),
    Scene("crates", code("final_answer(16 + 24)"), once=True),  # a slip, which repeats bring to light
    Scene("crates", code("final_answer(16 * 24)")),
    Scene(["fence", PLAN_FOR_THE_FENCE], code("final_answer(90 // 15 + 1)")),
    Scene("fence", code("final_answer(90 // 15)")),
    Scene(
        "pier",
        READ_THE_NOTICE,
        code("final_answer(14)", "The notice gives it."),
        code("final_answer(17)", "The reviewer is right."),
    ),
]


def test_the_guide_is_true(follow):
    follow("researcher.md", SCENES)
    again = RunFolder(Path(".runs/again")).rows()
    assert [row.stages_used for row in again.values()] == [("critic", "plan")] * 3
