"""The commands diagnose and label, which sort a run's misses into kinds."""

from argparse import Namespace

from cli.terminal import open_terminal
from cli.text import plain
from harness import reports
from harness.reports.advice import PRACTISE_ELSEWHERE, advice
from harness.reports.formatting import counted
from harness.reports.summary import save_summary
from harness.store.labels import Diagnosis, TaskLabels, read_labels, save_labels
from harness.store.run_folder import RunFolder
from harness.store.task_record import find_task_id
from settings import Settings, UserError


def diagnose(arguments: Namespace, settings: Settings) -> int:
    """Print a model's opinion of each miss, and then the commonest fault. Return 1 if a miss got none."""
    from harness import diagnose as diagnosing  # it is slow to import, and label does not need it

    folder = RunFolder(arguments.folder)
    records = diagnosing.undiagnosed(folder, arguments.again)
    if not records:
        print(plain(_why_there_is_nothing_to_read(reports.summarize(folder))))
        return 0

    status = 0
    with open_terminal() as terminal:
        terminal.say(f"A model reads {counted(len(records), 'failure')}, with one request for each.")
        for record, outcome in diagnosing.diagnose(folder, records, settings, terminal.stop):
            name = record.task.task_id
            if record.repeat > 1:
                name += f", repeat {record.repeat}"
            print(plain(f"{name}: {outcome}"), flush=True)
            if not isinstance(outcome, Diagnosis):
                status = 1
    print(plain(f"\n{advice(reports.summarize(folder))}"))
    return status


def _why_there_is_nothing_to_read(summary: reports.Summary) -> str:
    if summary.diagnosed:
        return f"Every miss has a diagnosis. Pass --again for new ones.\n{advice(summary)}"
    if summary.source == "course":
        return PRACTISE_ELSEWHERE
    if not summary.score:
        return "This run has no reference answers, so nobody knows which answers are wrong."
    return f"No task failed in a way that its steps could explain.\n{advice(summary)}".strip()


def label(arguments: Namespace, settings: Settings) -> int:
    """Add labels to a task, or take them off, and print those that it then has."""
    folder = RunFolder(arguments.folder)
    folder.info()  # which refuses a folder that is no run
    task_id = find_task_id(folder, arguments.task)
    given = [" ".join(text.split()) for text in arguments.labels]
    if not all(given):
        raise UserError('A label cannot be empty. Write one such as "needs a map".')

    with folder.writing():
        labels = {text.casefold(): text for text in read_labels(folder).get(task_id, ())}
        for text in given:
            if not arguments.remove:
                labels.setdefault(text.casefold(), text)
            elif not labels.pop(text.casefold(), None):
                raise UserError(f"Task {task_id} has no label {text}. It has: {_listed(labels)}.")
        save_labels(folder, TaskLabels(task_id=task_id, labels=tuple(labels.values())))
        save_summary(folder)
    print(plain(f"Task {task_id}: {_listed(labels)}"))
    return 0


def _listed(labels: dict[str, str]) -> str:
    return ", ".join(labels.values()) or "no labels"
