"""The card as a pure function, over seeded random facts."""

import random
import re

from harness.submission import Submission
from ui.card.contents import card_for
from ui.card.facts import Facts, Going, Problem, SetUp, StoredRun
from ui.card.states import State
from ui.submitted import Preview, Sent, Submitted, compared

PREVIEW = Preview(Submission("course", "me", "https://example.org", {"t1": "2"}, 0), "digest", {"t1": 1})
NEED_NO_MAIN_BUTTON = {State.SCORED, State.LOGIN_EXPIRED}


def random_facts(rng):
    """Return any facts that could be true together."""

    def sometimes(value, otherwise=None):
        return value if rng.random() < 0.15 else otherwise

    source = rng.choice(("course", "course", "practice"))
    model = rng.choice(("ready", "ready", "ready", "weak", "refused", "missing"))
    name_advice = sometimes("Give your name.", "") if source == "course" else ""
    model_advice = "" if model == "ready" else "Paste a key."
    is_embedded = model == "weak" and rng.random() < 0.5
    setup = SetUp(model, model_advice, is_embedded, name_advice, token_advice=sometimes("Paste a token.", ""))

    total = rng.choice((0, 2, 2, 2))
    answered = rng.randint(0, total)
    going = sometimes(Going(rng.random() < 0.5, sometimes(True, False), rng.choice((0, answered))))
    run = StoredRun(
        total=total,
        answered=answered,
        finished=rng.randint(answered, total),
        available=total + sometimes(1, 0),
        doubtful=rng.randint(0, answered),
        ending=rng.choice(("cut off", "paused", "stopped", "ended")),
        has_second_try_left=bool(answered) and sometimes(True, False),
        damage="" if total else sometimes("It is damaged.", ""),
        other_answerer=sometimes("Another agent answered.", "") if answered and not going else "",
    )
    kind = rng.choice(("quota", "key", "login", "paused", "course", "failed"))
    problem = None if going else sometimes(Problem(kind, "It went wrong."))

    submitted = Submitted()
    if answered:
        sent = rng.choice((None, Sent(score=rng.choice((0, 50)), result="Score.")))
        submitted = Submitted(
            sent=sent,
            changes=sometimes(("1 answer",), ()) if sent else (),
            best_score=sent.score if sent and source == "course" else 0,
            preview=None if name_advice else sometimes(PREVIEW),
            is_sending=sometimes(True, False),
            failure="" if name_advice else sometimes("It is down.", ""),
        )
    return Facts(source, setup, run, going, problem, submitted)


def test_every_state_is_reached_and_none_contradicts_itself():
    rng = random.Random(0)
    reached = set()
    for _ in range(8000):
        facts = random_facts(rng)
        card = card_for(facts)
        reached.add(card.state)
        labels = [button.label for button in card.buttons]
        styles = [note.style for note in card.notes + facts.submitted.notes]

        mains = [button for button in card.buttons if button.style == "main"]
        assert len(mains) == (card.state not in NEED_NO_MAIN_BUTTON), facts
        assert len(set(labels)) == len(labels), facts
        assert card.next_line.strip() and not re.search(r"(?i)press\s*\.|token| {2}", card.next_line), facts
        for label in re.findall(
            r"[Pp]ress (Run and submit|Run only|Submit now|Submit|Start over)", card.next_line
        ):
            assert label in labels, facts
        assert not ("score good" in styles and "problem" in styles), facts
        if card.state is State.PASSED:
            assert facts.submitted.sent and not facts.submitted.changes and facts.source == "course", facts
        if facts.setup.model == "missing":
            assert not any(map(card.offers, ("run", "run_and_submit", "redo_doubtful", "random_question"))), (
                facts
            )
        if facts.going or facts.submitted.is_sending:
            assert not card.offers("start_over") and not card.offers("run"), facts
    assert reached == set(State)


def line(score, username="me", source="course", answer="2"):
    return {
        "source": source,
        "username": username,
        "agent_code": "link",
        "answers": {"t1": answer},
        "score": score,
    }


def test_only_a_course_score_under_the_present_name_passes():
    def has_passed(*lines):
        return compared(list(lines), {"t1": "2"}, " @me ", "link").has_passed

    assert has_passed(line(30)) and has_passed(line(85, answer="4"), line(10))
    assert not has_passed(line(29), line(90, source="practice"), line(90, "other"), line("x"), {})


def test_going_back_to_what_was_submitted_earlier_is_no_change():
    submitted = compared([line(85), line(10, answer="4")], {"t1": "2"}, "me", "link")
    assert (submitted.stage, submitted.sent.score) == ("scored", 85)
    changed = compared([line(85)], {"t1": "4", "t2": "4"}, "other", "another link")
    assert changed.changes == ("2 answers", "your name", "the link to your code")
