"""Whatever a user does, the card says what is true.

A walk is a seeded random sequence of clicks, edits, answers, failures, reloads and restarts. After each move,
the card is checked against what the course received and what the run's folder holds. For a longer search,
set GAIA_TEST_WALKS to the number of walks.
"""

import os
import random
import re

import lxml.html
import pytest

from harness.reports.advice import PRACTISE_ELSEWHERE
from tests.ui.driving import RIGHT_KEY, WRONG_KEY
from tests.ui.played import OTHER_KEY, PAUSES, READY

MOVES = 45
EDITS = (
    *[{"key": key} for key in (RIGHT_KEY, RIGHT_KEY, OTHER_KEY, WRONG_KEY, "", "no form")],
    *[{"username": name} for name in ("me", "me", "other", "")],
    {"code_link": "https://example.org/other"},
    *[{"limit": limit} for limit in (0, 0, 1)],
)
ANSWERS = ("right", "right", "right", "right", "wrong", "doubtful", "fail", *PAUSES)
NOT_THE_PAGES_WORDS = re.compile(
    r"(?i:resume)|\bt\d\b|--fresh|--out|HF_[A-Z]|_API_KEY|SPACE_ID|\b1 [a-z]+[^s\W]s\b|[{}]"
)


def text_of(elements):
    return " ".join(" ".join(element.text_content() for element in elements).split())


class Walk:
    def __init__(self, world, seed):
        self.world, self.random, self.log = world, random.Random(seed), []
        self.sent_before_start_over = 0
        self.key_at_start, self.paused_with = None, None
        self.was_cut_off = False
        self.look()

    def look(self):
        self.page = lxml.html.fromstring(self.world.tab.html())
        (self.card,) = self.page.xpath("//*[@data-state]")
        self.state = self.card.get("data-state")
        self.text = text_of([self.card])

    @property
    def choices(self):
        return self.world.user.state.choices

    def move(self):
        world = self.world
        moves = {self.press_main: 5, self.press_any: 4, self.edit: 3, self.reload: 1, self.upset_course: 1}
        moves[self.restart] = 0.7
        if world.is_asked:
            moves[self.answer] = 14
        if world.course.is_holding:
            moves[world.let_course_answer] = 8
        (move,) = self.random.choices(list(moves), list(moves.values()))
        self.log.append(move.__name__)
        move()
        self.look()
        self.log[-1] += f" -> {self.state}"

    def press_main(self):
        if self.state == "NEEDS_NAME":
            self.world.tab.type(username="me")
        elif self.state in ("NEEDS_KEY", "OUT_OF_QUOTA", "KEY_REFUSED"):
            self.world.tab.type(key=self.random.choice((RIGHT_KEY, OTHER_KEY)))
        else:
            self.press(self.card.xpath(".//button[contains(@class, 'main')][@data-do]"))

    def press_any(self):
        self.press(self.page.xpath("//*[@data-state or contains(@class, 'detail')]//button[@data-do]"))

    def press(self, buttons):
        buttons = [button for button in buttons if button.get("data-value") != "practice"]
        if not buttons:
            return
        click = {name.removeprefix("data-"): value for name, value in self.random.choice(buttons).items()}
        self.log[-1] += f" {click['do']}"
        starts_a_job = click["do"] in ("run", "run_and_submit", "redo_doubtful", "random_question", "rerun")
        was_idle = not self.world.job
        self.world.click(**click)
        if click["do"] == "start_over":
            self.sent_before_start_over = len(self.world.course.submissions)
            assert not self.world.answers()
        if click["do"] == "start_over" or (starts_a_job and was_idle):
            self.key_at_start, self.paused_with, self.was_cut_off = self.choices.key, None, False
        assert "toast" not in self.world.tab.html(), "a button that was offered was refused"

    def edit(self):
        fields = self.random.choice(EDITS)
        self.log[-1] += f" {fields}"
        self.world.tab.type(**fields)

    def answer(self):
        answer = self.random.choice(ANSWERS)
        self.log[-1] += f" {answer}"
        job = self.world.job
        self.world.play(answer)
        if answer in PAUSES:
            self.paused_with = self.key_at_start
        if job.next and self.world.job is job.next:  # it has the key of the moment when it was queued
            self.key_at_start = "unknown"

    def upset_course(self):
        course = self.world.course
        if self.random.random() < 0.5:
            course.may_answer.clear()
        else:
            course.is_down = not course.is_down

    def reload(self):
        before = self.state, text_of(self.card.xpath(".//*[contains(@class, 'note')]"))
        self.world.tab.reload()
        self.look()
        assert (self.state, text_of(self.card.xpath(".//*[contains(@class, 'note')]"))) == before

    def restart(self):
        self.world.let_course_answer()
        answers, name = self.world.answers(), self.choices.username
        self.was_cut_off |= bool(self.world.job)
        self.world.restart(kill=self.random.random() < 0.5)
        assert (self.world.answers(), self.choices.username) == (answers, name)

    def check(self):
        self.check_buttons()
        self.check_score()
        self.check_problems()
        words = self.text.replace(PRACTISE_ELSEWHERE, "")
        assert not NOT_THE_PAGES_WORDS.search(words)

    def check_buttons(self):
        labels = [text_of([button]) for button in self.card.xpath(".//*[contains(@class, 'btn')]")]
        main = self.card.xpath(".//*[contains(@class, 'main')]")
        assert len(main) == 1 or (not main and self.state == "SCORED")
        next_line = text_of(self.card.xpath(".//*[@class='next']"))
        for label in re.findall(
            r"[Pp]ress (Run and submit|Run only|Submit now|Submit|Start over)", next_line
        ):
            assert label in labels
        assert not re.search(r"(?i)press\s*\.|token", next_line)
        assert ("Stop" in labels) == (bool(self.world.job) and self.state != "PREVIEW")
        assert ("Sending…" in self.text) == self.world.course.is_holding
        if not self.choices.key and not self.world.job and not self.world.answers():
            starters = self.card.xpath(".//button[@data-do='run' or @data-do='run_and_submit']")
            assert all("6.2 GB" in button.get("data-confirm") for button in starters)

    def check_score(self):
        world = self.world
        received = world.course.submissions[self.sent_before_start_over :]
        is_submitted = any(self.is_on_screen(one) for one in received)
        green = self.card.xpath(".//*[contains(@class, 'good')]")
        red = self.card.xpath(".//*[contains(@class, 'problem')]")
        assert not (green and red)
        assert bool(green) == (self.state == "PASSED") or world.job
        if (
            green
            or "Collect your certificate" in self.text
            or "are the ones that were submitted" in self.text
        ):
            assert is_submitted
        if not world.course.is_holding:
            assert ("Changed since you submitted" in self.text) == (bool(received) and not is_submitted)
            assert not is_submitted or re.search("are the ones that were submitted|did arrive", self.text)
        if "Get your certificate" in self.text:
            own = [one for one in received if self.choices.username in ("", one["username"])]
            assert any(answer["submitted_answer"] != "0" for one in own for answer in one["answers"])

    def is_on_screen(self, submission):
        answers = {answer["task_id"]: answer["submitted_answer"] for answer in submission["answers"]}
        has_the_name = self.choices.username in ("", submission["username"])
        return (
            answers == self.world.answers()
            and has_the_name
            and submission["agent_code"] == self.choices.code_link
        )

    def check_problems(self):
        if self.paused_with != "unknown":
            should_show = self.paused_with is not None and self.paused_with == self.choices.key
            if not self.choices.key and self.world.user.state.had_key:
                should_show = False
            assert ("No model is left" in self.text) == should_show
        if "No model is left" in self.text:
            assert "✓ Model" not in text_of([self.page])
        if "The server restarted" in self.text:
            assert self.was_cut_off
        elif self.was_cut_off:
            assert "are the ones that were submitted" in self.text


@pytest.mark.parametrize("seed", range(int(os.environ.get("GAIA_TEST_WALKS", "5"))))
def test_the_card_is_true_after_every_move(world, seed):
    played = world(2, **READY)
    played.press("Course")
    walk = Walk(played, seed)
    for _ in range(MOVES):
        try:
            walk.move()
            walk.check()
        except AssertionError as error:
            error.add_note("\n".join([*walk.log, walk.text]))
            raise
