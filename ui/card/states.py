"""Every state that the card can be in, and the one function that chooses among them."""

from enum import Enum

from ui.card.facts import Facts


class State(Enum):
    """A state is its Next line and the name of its main button in contents.py, if it has one."""

    # A submission
    SENDING = ("Wait for the score. It can take a minute.", "sending")
    PREVIEW = ("Look at the answers below, and send them.", "send")
    SEND_FAILED = ("Press Submit to try again.", "submit")

    # A job is going
    STOPPING = ("Wait a moment, while the run stops.", "running")
    RUNNING = ("Wait for the run. It goes on if you close this page.", "running")
    RUNNING_TO_SUBMIT = (
        "Wait for the run, which is submitted when it ends. It goes on if you close this page.",
        "running",
    )
    SECOND_TRY = ("Wait for the second try, or press Submit now. Your best score is kept.", "running")
    SECOND_TRY_TO_SUBMIT = (
        "Wait for the second try, which is submitted when it ends, or press Submit now. "
        "Your best score is kept.",
        "running",
    )

    # Something blocks
    DAMAGED = ("{run.damage} Press Start over.", "start_over")
    OTHER_ANSWERER = ("{run.other_answerer}", "start_over")
    NEEDS_KEY = ("{setup.model_advice}", "key")
    NEEDS_NAME = ("{setup.name_advice}", "name")
    OUT_OF_QUOTA = (
        "Your model's quota is used up. Paste another provider's key, or press {run_label} when it is back.",
        "key",
    )
    KEY_REFUSED = ("Your key was refused. Paste a working one under Set-up.", "key")
    LOGIN_EXPIRED = ("Your sign-in has expired. Sign out and in again, with the button above.", "")
    COURSE_DOWN = ("The course does not answer. Try again later, or practise meanwhile.", "run")
    PROBLEM = ("Put right what is named below. Then press {run_label}.", "run")

    # There are questions to answer
    READY = ("Press {run_label}.", "run")
    READY_TO_PRACTISE = ("Press {run_label} to practise. For the certificate, choose Course.", "run")
    UNFINISHED = ("Press {run_label} to go on. Finished answers are kept.", "run")
    MORE_TO_ANSWER = ("Press {run_label} to answer {questions_left}. Finished answers are kept.", "run")
    ALL_FAILED = ("No question got an answer. Select one to see why, and then press {run_label}.", "run")

    # There are answers to send
    UNSENT = ("Press Submit. These answers have not been sent.", "submit")
    CHANGED = ("Press Submit again, to send what has changed.", "submit")
    SECOND_TRY_LEFT = (
        "Press Submit to send the answers as they are, or {run_label} to finish the second try first.",
        "submit",
    )

    # The answers on screen have their score
    PASSED = ("Collect your certificate.", "certificate")
    SCORED_WITH_DOUBTS = ("To raise your score, redo the doubtful answers. Then submit again.", "redo")
    SCORED = (
        "To raise your score, select a question and answer it again, or start over with another model.",
        "",
    )
    PRACTISED = ("For the certificate, go on to the course.", "course")

    def __init__(self, next_line: str, main_button: str) -> None:
        self.next_line = next_line
        self.main_button = main_button


_STATE_OF_PROBLEM = {
    "quota": State.OUT_OF_QUOTA,
    "key": State.KEY_REFUSED,
    "login": State.LOGIN_EXPIRED,
    "course": State.COURSE_DOWN,
    "paused": State.PROBLEM,
    "failed": State.PROBLEM,
}


def state_of(facts: Facts) -> State:
    """Return the state that matters most. Here and below, the first that fits wins."""
    stage = facts.submitted.stage
    if stage == "sending":
        return State.SENDING
    if stage == "preview":
        return State.PREVIEW
    if facts.going:
        return _while_going(facts)
    if facts.run.damage:
        return State.DAMAGED
    if stage == "failed":
        return State.SEND_FAILED
    if stage == "scored" and facts.submitted.has_passed:
        return State.PASSED
    if facts.is_complete and stage != "scored":
        return _before_sending(facts)
    return _blocked(facts) or _free_to_run(facts)


def _while_going(facts: Facts) -> State:
    going = facts.going
    assert going
    if going.is_stopping:
        return State.STOPPING
    if facts.setup.name_advice and (going.submits or going.second_try_total):
        return State.NEEDS_NAME
    if going.second_try_total and going.submits:
        return State.SECOND_TRY_TO_SUBMIT
    if going.second_try_total:
        return State.SECOND_TRY
    if going.submits:
        return State.RUNNING_TO_SUBMIT
    return State.RUNNING


def _before_sending(facts: Facts) -> State:
    """Return the state of a complete run whose answers have no score. Sending them needs no model."""
    if facts.setup.name_advice:
        return State.NEEDS_NAME
    if facts.run.has_second_try_left and facts.can_run:
        return State.SECOND_TRY_LEFT
    if facts.submitted.stage == "changed":
        return State.CHANGED
    return State.UNSENT


def _blocked(facts: Facts) -> State | None:
    """Return what stands between the user and more answers, if anything does."""
    setup = facts.setup
    if setup.model == "missing":
        return State.NEEDS_KEY
    if facts.run.other_answerer:
        # A user who has only the embedded model left needs their key back, and not a new run.
        return State.NEEDS_KEY if setup.is_embedded else State.OTHER_ANSWERER
    if facts.problem:
        return _STATE_OF_PROBLEM[facts.problem.kind]
    has_shown_that_it_works = setup.model == "weak" and facts.run.answered and not setup.is_embedded
    if setup.model != "ready" and not has_shown_that_it_works:
        return State.NEEDS_KEY
    if setup.name_advice:
        return State.NEEDS_NAME
    return None


def _free_to_run(facts: Facts) -> State:
    run = facts.run
    if facts.is_complete:
        if facts.source == "practice":
            return State.PRACTISED
        return State.SCORED_WITH_DOUBTS if run.doubtful else State.SCORED
    if run.total and run.finished == run.total:
        return _when_finished(facts)
    if run.total:
        return State.UNFINISHED
    if facts.source == "practice":
        return State.READY_TO_PRACTISE
    return State.READY


def _when_finished(facts: Facts) -> State:
    """Return the state of a finished run that got no answer, or that took only some of the questions."""
    if not facts.run.answered:
        return State.ALL_FAILED
    # A page that is opened again has no limit, and the rest of the practice would use up a free key.
    if facts.source == "practice" and not facts.setup.limit:
        return State.PRACTISED
    return State.MORE_TO_ANSWER
