"""Fills the card from the facts and their state: its Next line, its buttons and its messages."""

from dataclasses import dataclass, field, replace

from agent.models import embedded
from harness.reports.advice import PRACTISE_ELSEWHERE
from harness.reports.formatting import counted
from harness.submission import CERTIFICATE_URL
from ui.card.facts import Facts, Going
from ui.card.states import State, state_of
from ui.submitted import Note

_SECONDS_SHOWN_UP_TO = 90
_FULL_MARKS = 100
_ACTIVITY_OF_ENDING = {"cut off": "Cut off.", "paused": "Paused.", "stopped": "Stopped.", "ended": ""}
_ABOUT_ONE_SUBMISSION = (State.PREVIEW, State.SENDING, State.SEND_FAILED)
_BEFORE_ANSWERING = (State.READY, State.UNFINISHED, State.MORE_TO_ANSWER)
_RESTARTED = "The server restarted during this run, and cut it off. Its finished answers are kept."


@dataclass(frozen=True)
class Button:
    """A button that calls an action, or with `url` a link. With neither, it only says what is going on."""

    label: str
    action: str = ""
    style: str = ""
    """Its class in style.css."""
    data: dict[str, str] = field(default_factory=dict)
    """Its `data-` attributes, as the `button` macro of parts.html describes them."""
    url: str = ""


@dataclass(frozen=True)
class Card:
    """What templates/card.html shows."""

    state: State
    next_line: str
    buttons: list[Button]
    activity: str
    """A word before the totals, such as `Paused.`"""
    progress: list[str]
    """Lines about the job that is going."""
    notes: list[Note]
    hints: list[str]
    """What is good to know, and blocks nothing."""

    def offers(self, action: str) -> bool:
        return any(button.action == action for button in self.buttons)


def card_for(facts: Facts) -> Card:
    state = state_of(facts)
    available = _available_buttons(facts)
    run_button = available.get("run_and_submit") or available.get("run_only")
    main = _main_button(state, facts, available, run_button)

    buttons = [button for button in available.values() if button is not main]
    if main:
        buttons.insert(0, replace(main, style="main"))
    run_label = run_button.label if run_button else ""
    questions_left = counted(facts.questions_left, "more question")
    next_line = state.next_line.format(
        run=facts.run, setup=facts.setup, run_label=run_label, questions_left=questions_left
    )
    return Card(
        state=state,
        next_line=next_line,
        buttons=buttons,
        activity=_activity(facts),
        progress=_progress(facts.going) if facts.going else [],
        notes=_notes(facts),
        hints=_hints(state, facts),
    )


def question_before_running(facts: Facts) -> str:
    """Return what to ask before any button starts a run, or "" if there is no need."""
    if facts.setup.is_embedded and not facts.run.answered:
        return f"Without a key, a small model answers on this machine. {embedded.COST} Go on?"
    return ""


# Buttons


def _available_buttons(facts: Facts) -> dict[str, Button]:
    """Return the buttons that would work now, by name and in their order."""
    preview = facts.submitted.preview
    if preview and facts.submitted.stage == "preview":
        sent = {"run": facts.source, "value": preview.digest}
        return {
            "send": Button("Send these answers", "send", data=sent),
            "cancel": Button("Cancel", "close_preview", "quiet"),
        }
    if facts.going:
        return _buttons_while_going(facts, facts.going)
    if facts.submitted.stage == "sending":
        return {}

    run = facts.run
    asks_first = {"confirm": question_before_running(facts)}
    buttons = {}
    if facts.submitted.has_passed:
        buttons["certificate"] = Button("Get your certificate", url=CERTIFICATE_URL)
    if facts.can_run_and_submit and facts.has_work:
        buttons["run_and_submit"] = Button("Run and submit", "run_and_submit", data=asks_first)
    if facts.can_run and run.doubtful:
        label = f"Redo {counted(run.doubtful, 'doubtful answer')}"
        buttons["redo"] = Button(label, "redo_doubtful", data=asks_first)
    if facts.problem and facts.problem.kind == "course":
        label = "Use the practice questions instead"
        buttons["practice"] = Button(label, "choose_source", data={"value": "practice"})
    if facts.can_run:
        buttons["run_only"] = Button("Run only", "run", "quiet", asks_first)
    if facts.can_submit:
        buttons["submit"] = Button("Submit", "preview", "quiet", {"run": facts.source})
    has_every_answer = run.answered > 0 and run.answered >= run.available
    if facts.can_run and not has_every_answer:
        buttons["random"] = Button("Random question", "random_question", "quiet", asks_first)
    if run.total or run.damage:
        buttons["start_over"] = Button("Start over", "start_over", "quiet", _before_starting_over(facts))
    return buttons


def _buttons_while_going(facts: Facts, going: Going) -> dict[str, Button]:
    buttons: dict[str, Button] = {}
    if going.is_stopping:
        return buttons
    if facts.can_run_and_submit and not going.submits:
        buttons["run_and_submit"] = Button("Submit when it ends", "run_and_submit")
    if going.second_try_total and facts.can_submit and not facts.submitted.is_sending:
        buttons["submit"] = Button("Submit now", "preview", data={"run": facts.source})
    buttons["stop"] = Button("Stop", "stop", "danger")
    return buttons


def _main_button(
    state: State, facts: Facts, available: dict[str, Button], run_button: Button | None
) -> Button | None:
    """Return the button that a state names. Some are offered only as a state's main one."""
    match state.main_button:
        case "run":
            return run_button
        case "running":  # it keeps the place of the button that was pressed, so that Stop does not take it
            return Button(_activity(facts).removesuffix("…"))
        case "sending":
            return Button("Sending")
        case "key":
            return Button("Paste a key", "open_setup", data={"focus": "key"})
        case "name":
            return Button("Go to Set-up", "open_setup", data={"focus": facts.setup.name_field})
        case "course":
            return Button("Go to the course", "choose_source", data={"value": "course"})
    return available.get(state.main_button)


def _before_starting_over(facts: Facts) -> dict[str, str]:
    if not facts.run.answered:
        return {}
    question = f"Set aside this run's {counted(facts.run.answered, 'answer')}, and start over?"
    if facts.submitted.has_passed:
        question = f"This run has earned the certificate, and the course keeps that score. {question}"
    return {"confirm": f"{question} You can go back to it under Runs."}


# Words


def _activity(facts: Facts) -> str:
    going = facts.going
    if going and going.is_stopping:
        return "Stopping…"
    if going and going.second_try_total:
        return "Second try…"
    if going:
        return "Running…"
    if facts.is_complete:
        return ""
    return _ACTIVITY_OF_ENDING[facts.run.ending]


def _progress(going: Going) -> list[str]:
    lines = []
    if going.second_try_total:
        lines.append(
            "Each question is being answered again, and a judge settles any answers that differ: "
            f"{going.second_try_done} of {going.second_try_total} done. Stop keeps every answer."
        )
    times = f"{_duration(going.seconds_so_far)} so far"
    if going.seconds_left:
        times += f", about {_duration(going.seconds_left)} left"
    sentences = [f"{times}."]
    for route, count in going.requests_left.items():
        _, _, model = route.partition("/")
        sentences.append(f"{model} has {counted(count, 'free request')} left today.")
    sentences.append(going.notice)
    lines.append(" ".join(sentences).strip())
    return lines


def _duration(seconds: float) -> str:
    if seconds < _SECONDS_SHOWN_UP_TO:
        return f"{int(seconds)} s"
    return f"{round(seconds / 60)} min"


def _notes(facts: Facts) -> list[Note]:
    """Return what has happened to the run. The notes about its submission are `facts.submitted.notes`."""
    notes = []
    if facts.loss:
        notes.append(Note(facts.loss))
    is_settled = facts.is_complete and facts.submitted.stage == "scored"
    if facts.run.ending == "cut off" and not facts.going and not is_settled:
        notes.append(Note(_RESTARTED))
    notes += [Note(text) for text in facts.news]
    if facts.problem:
        # Red is for what blocks. With the certificate earned, a pause does not.
        notes.append(Note(facts.problem.text, "" if facts.submitted.is_green else "problem"))
    return notes


def _hints(state: State, facts: Facts) -> list[str]:
    setup = facts.setup
    run = facts.run
    hints = []
    if run.has_earlier and not run.total and not facts.going:
        hints.append("Your earlier run is kept under Runs.")
    if setup.is_embedded and facts.can_run and not run.answered:
        hints.append(f"You can try a run without a key, on a small model. {embedded.COST}")
    if setup.limit:
        questions = counted(setup.limit, f"{facts.source} question").removeprefix("1 ")
        hints.append(f"Only the first {questions}. Change that under Set-up, in Model and options.")
    if not facts.going and state not in _ABOUT_ONE_SUBMISSION:
        hints += _hints_between_jobs(state, facts)
    if facts.keeping:
        hints.append(facts.keeping)
    return hints


def _hints_between_jobs(state: State, facts: Facts) -> list[str]:
    setup = facts.setup
    run = facts.run
    hints = []
    if not facts.can_run and state not in (State.NEEDS_KEY, State.OTHER_ANSWERER, State.DAMAGED):
        hints.append(f"To answer more questions: {run.other_answerer or setup.model_advice}")
    if setup.token_advice and (run.without_file or state in _BEFORE_ANSWERING):
        hints.append(f"Optional: some questions come with a file. {setup.token_advice}")
    elif run.without_file and facts.can_run:
        questions = counted(run.without_file, "question")
        hints.append(f"The file was missing for {questions}. The next run tries to fetch it again.")
    has_its_score = state in (State.PASSED, State.SCORED, State.SCORED_WITH_DOUBTS)
    sent = facts.submitted.sent
    if facts.source == "course" and has_its_score and sent and sent.score < _FULL_MARKS:
        hints.append(PRACTISE_ELSEWHERE)
    return hints
