"""Writes a run as a log of Inspect (inspect-ai), version 2: a `.eval` ZIP, or one `.json` file.

It does not import Inspect, which needs a newer pydantic than a Space allows. A heavy test opens the logs
with Inspect's own reader.
"""

import hashlib
import json
import zipfile
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO, Any

from agent.task import Usage
from harness.conversations import ModelCall, calls, conversations, supporting
from harness.integrations import inspect_messages
from harness.reports import text
from harness.reports.summary import Summary, summarize
from harness.store.outcomes import NOT_RUN
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, list_records
from harness.transcript import recorded_text

Json = dict[str, Any]
_LEFT_OUT_OF_SUMMARIES = ("messages", "output", "events", "attachments", "error")
_LOG_ID_CHARS = 22


def write_log(folder: RunFolder, target: IO[bytes], as_json: bool = False) -> None:
    """Write the run's finished tasks as samples, with a repeat as an epoch.

    Only one task's trace is in memory at a time.
    """
    summary = summarize(folder)
    records = list_records(folder)
    finished = [record for record in records if record.verdict != NOT_RUN]
    header = _header(folder, summary, records, finished)
    samples = (_sample(record, summary.scorer) for record in finished)
    if as_json:
        _write_json(target, header, samples)
    else:
        _write_zip(target, header, samples)


def _write_json(target: IO[bytes], header: Json, samples: Iterable[Json]) -> None:
    """Write one JSON object: the header's fields, and then `samples`, one at a time."""
    target.write(_encode(header).removesuffix(b"}"))
    target.write(b', "samples": [')
    for index, sample in enumerate(samples):
        if index > 0:
            target.write(b",")
        target.write(_encode(sample))
    target.write(b"]}")


def _write_zip(target: IO[bytes], header: Json, samples: Iterable[Json]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        summaries = []
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", _encode(sample))
            summaries.append(_sample_summary(sample))
        archive.writestr("summaries.json", _encode(summaries))
        archive.writestr("header.json", _encode(header))


def _sample_summary(sample: Json) -> Json:
    """Return the short form of a sample, from which Inspect's viewer makes its list."""
    summary = {name: value for name, value in sample.items() if name not in _LEFT_OUT_OF_SUMMARIES}
    summary["error"] = sample.get("error", {}).get("message")
    summary["completed"] = True
    return summary


def _header(
    folder: RunFolder, summary: Summary, records: list[TaskRecord], finished: list[TaskRecord]
) -> Json:
    log_id = _hash(f"{folder.path.resolve().name} {summary.started}")[:_LOG_ID_CHARS]
    task_ids = [record.task.task_id for record in records if record.repeat == 1]
    rows = [record.row for record in finished if record.row]
    return {
        "version": 2,
        "status": "cancelled" if summary.partial else "success",
        "eval": {
            "eval_id": log_id,
            "run_id": log_id,
            "task_id": log_id,
            "created": summary.started,
            "task": summary.source,
            "solver": "gaia-agent",
            "model": next(iter(summary.models), "none/none"),
            "dataset": {"name": summary.source, "samples": summary.tasks, "sample_ids": task_ids},
            "config": {"epochs": summary.repeats},
            "packages": {"gaia-agent": summary.code_version},
            "metadata": {
                "score": text.headline(summary),
                "cautions": text.cautions(summary),
                "dataset": summary.dataset,
                "settings": folder.info()["settings"],
            },
        },
        "plan": {"name": "gaia-agent", "steps": []},
        "results": {
            "total_samples": len(records),
            "completed_samples": len(finished),
            "scores": _run_scores(summary),
        },
        "stats": {"started_at": summary.started, "model_usage": _usage_by_model(rows)},
    }


def _run_scores(summary: Summary) -> list[Json]:
    if not summary.score:
        return []
    metrics = {"accuracy": {"name": "accuracy", "value": summary.score.accuracy}}
    if summary.standard_error is not None:
        metrics["stderr"] = {"name": "stderr", "value": summary.standard_error}
    return [{"name": summary.scorer, "scorer": summary.scorer, "metrics": metrics}]


def _sample(record: TaskRecord, scorer: str) -> Json:
    """Return one task in one repeat, with its conversation, its events and its verdict."""
    task = record.task
    row = record.row
    assert row
    trace = record.events()
    events, attachments = _events_and_attachments(trace)
    target: str | list[str] = task.reference_answer or ""
    if task.other_answers:
        target = record.references

    sample = {
        "id": task.task_id,
        "epoch": record.repeat,
        "input": task.question,
        "target": target,
        "messages": _main_messages(trace, row.prediction),
        "output": _final_output(row),
        "metadata": {
            "level": task.level,
            "split": task.split,
            "outcome": record.outcome,
            "doubts": row.doubts,
        },
        "events": events,
        "attachments": attachments,
        "model_usage": _usage_by_model([row]),
        "total_time": row.latency_seconds,
    }
    if row.correct is not None:
        score = {
            "value": "C" if row.correct else "I",
            "answer": row.prediction,
            "explanation": record.scoring or record.outcome,
        }
        sample["scores"] = {scorer: score}
    if row.stop_reason == "exception":
        sample["error"] = {"message": row.error or "", "traceback": "", "traceback_ansi": ""}
    return sample


def _main_messages(trace: list[Json], answer: str) -> list[Json]:
    """Return the solver's last conversation that led to the answer. Inspect shows only one."""
    candidates = supporting(conversations(trace), trace, answer)
    for conversation in reversed(candidates):
        is_sub_agent = "/" in conversation.agent
        if conversation.calls[0].event["wants_code"] and not is_sub_agent:
            return inspect_messages.convert(conversation.messages())
    return []


def _events_and_attachments(trace: list[Json]) -> tuple[list[Json], dict[str, str]]:
    """Return a trace as Inspect's events, and the texts of the messages that they refer to, by key.

    Each request repeats the ones before it, so a message is stored once, as an attachment.
    """
    events = []
    attachments = inspect_messages.Attachments()
    model_calls = calls(trace)
    for event in trace:
        if event["type"] == "model":
            converted = _model_event(next(model_calls), attachments)
        elif event["type"] == "tool":
            converted = _tool_event(event)
        else:
            converted = {"event": "info", "source": f"{event['agent']}: {event['type']}", "data": event}
        events.append(converted | _common_fields(event, task_start=trace[0]["time"]))
    return events, attachments.texts


def _model_event(call: ModelCall, attachments: inspect_messages.Attachments) -> Json:
    event = call.event
    output = {
        "model": event["model"],
        "choices": [inspect_messages.choice(call)],
        "usage": _usage_fields(Usage.from_dict(event)),
    }
    return {
        "event": "model",
        "model": event["model"],
        "input": inspect_messages.convert(call.messages, store=attachments.add),
        "working_time": event["seconds"],
        "tools": [tool["function"] for tool in call.tools],
        "tool_choice": "auto" if call.tools else "none",
        "config": {},
        "output": output,
    }


def _tool_event(event: Json) -> Json:
    error = None
    if event.get("error"):
        error = {"type": "unknown", "message": event["error"]}
    return {
        "event": "tool",
        "id": str(event["seq"]),
        "function": event["name"],
        "arguments": dict(enumerate(event["args"])) | event["kwargs"],
        "result": recorded_text(event.get("result")),
        "error": error,
        "working_time": event["seconds"],
    }


def _common_fields(event: Json, task_start: float) -> Json:
    """Return when an event began and whose it is. Our trace has the time at which it ended."""
    start = event["time"] - event.get("seconds", 0)
    seconds_into_task = max(start - task_start, 0)
    return {
        "timestamp": datetime.fromtimestamp(start, UTC).isoformat(),
        "working_start": round(seconds_into_task, 3),
        "metadata": {"agent": event["agent"]},
    }


def _final_output(row: Row) -> Json:
    choice = {"message": {"role": "assistant", "content": row.prediction}, "stop_reason": "stop"}
    return {"model": next(iter(row.models), ""), "choices": [choice]}


def _usage_by_model(rows: Iterable[Row]) -> Json:
    """Add up the rows' usage. A row that several models answered counts under their names together."""
    usages: dict[str, Usage] = {}
    for row in rows:
        models = " + ".join(row.models)
        if models:
            usages[models] = usages.get(models, Usage()) + row.usage
    return {models: _usage_fields(usage) for models, usage in usages.items()}


def _usage_fields(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input_tokens - usage.cached_tokens,  # Inspect counts cached tokens apart
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "input_tokens_cache_read": usage.cached_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
        "total_cost": usage.cost,
    }


def _hash(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def _encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
