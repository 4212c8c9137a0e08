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

from harness import listing
from harness.conversations import Call, calls, conversations, supporting
from harness.listing import Entry
from harness.reports import text
from harness.reports.summary import Summary, summarize
from harness.store.records import Row
from harness.store.run_folder import RunFolder

Json = dict[str, Any]
_ONLY_IN_SAMPLES = ("messages", "output", "events", "attachments", "error")


def write_log(folder: RunFolder, target: IO[bytes], as_json: bool = False) -> None:
    """Write the run's finished tasks as samples, with a repeat as an epoch. One is in memory at a time."""
    summary, entries = summarize(folder), listing.entries(folder)
    finished = [entry for entry in entries if entry.verdict != "not run"]
    header = _header(folder, summary, entries, finished)
    samples = (_sample(entry, summary.scorer) for entry in finished)
    if as_json:
        target.write(_encode(header)[:-1] + b', "samples": [')
        target.writelines(b"," * bool(index) + _encode(sample) for index, sample in enumerate(samples))
        target.write(b"]}")
        return
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        summaries = []
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", _encode(sample))
            brief = {name: value for name, value in sample.items() if name not in _ONLY_IN_SAMPLES}
            summaries.append(brief | {"error": sample.get("error", {}).get("message"), "completed": True})
        archive.writestr("summaries.json", _encode(summaries))
        archive.writestr("header.json", _encode(header))


def _header(folder: RunFolder, summary: Summary, entries: list[Entry], finished: list[Entry]) -> Json:
    rows = [entry.row for entry in finished if entry.row]
    name = hashlib.sha256(f"{folder.path.resolve().name} {summary.started}".encode()).hexdigest()[:22]
    scores = []
    if summary.score:
        values = {"accuracy": summary.score.accuracy, "stderr": summary.standard_error}
        metrics = {key: {"name": key, "value": value} for key, value in values.items() if value is not None}
        scores.append({"name": summary.scorer, "scorer": summary.scorer, "metrics": metrics})
    return {
        "version": 2,
        "status": "cancelled" if summary.partial else "success",
        "eval": {
            **dict.fromkeys(("eval_id", "run_id", "task_id"), name),
            "created": summary.started,
            "task": summary.source,
            "solver": "gaia-agent",
            "model": next(iter(summary.models), "none/none"),
            "dataset": {
                "name": summary.source,
                "samples": summary.tasks,
                "sample_ids": [entry.task.task_id for entry in entries if entry.repeat == 1],
            },
            "config": {"epochs": summary.repeats},
            "packages": {"gaia-agent": summary.code_version},
            "metadata": {
                "score": text.headline(summary),
                "cautions": text.cautions(summary),
                "dataset": summary.dataset,
                "settings": folder.info().get("settings"),
            },
        },
        "plan": {"name": "gaia-agent", "steps": []},
        "results": {"total_samples": len(entries), "completed_samples": len(finished), "scores": scores},
        "stats": {"started_at": summary.started, "model_usage": _usage_by_model(rows)},
    }


def _sample(entry: Entry, scorer: str) -> Json:
    task, row, events = entry.task, entry.row, entry.events()
    assert row
    # Inspect shows one conversation. Every other one is in the events.
    talks = [
        one
        for one in supporting(conversations(events), events, row.prediction)
        if one.calls[0].event.get("wants_code")
    ]
    talk = next((one for one in reversed(talks) if "/" not in one.agent), None)
    attachments: dict[str, str] = {}
    replies = (_model_event(call, attachments) for call in calls(events))
    sample = {
        "id": task.task_id,
        "epoch": entry.repeat,
        "input": task.question,
        "target": entry.references if task.other_answers else task.reference_answer or "",
        "messages": [{"role": one["role"], "content": one["content"]} for one in talk.messages()]
        if talk
        else [],
        "output": _output(next(iter(row.models), ""), row.prediction),
        "metadata": {
            "level": task.level,
            "split": task.split,
            "outcome": entry.outcome,
            "doubts": row.doubts,
        },
        "events": [
            _timed(next(replies) if event["type"] == "model" else _other_event(event), event, events[0])
            for event in events
        ],
        "attachments": attachments,
        "model_usage": _usage_by_model([row]),
        "total_time": row.latency_seconds,
    }
    if row.correct is not None:
        score = {
            "value": "C" if row.correct else "I",
            "answer": row.prediction,
            "explanation": entry.scoring or entry.outcome,
        }
        sample["scores"] = {scorer: score}
    if row.stop_reason == "exception":
        sample["error"] = {"message": row.error or "", "traceback": "", "traceback_ansi": ""}
    return sample


def _model_event(call: Call, attachments: dict[str, str]) -> Json:
    """Return a model call. Its messages' texts go into `attachments`, so that each is stored once."""
    event, sent = call.event, []
    for message in call.messages:
        key = hashlib.sha256(message["content"].encode(errors="replace")).hexdigest()[:32]
        attachments[key] = message["content"]
        sent.append({"role": message["role"], "content": f"attachment://{key}"})
    output = _output(event["model"], event["text"] or call.reply, event["cut_off"])
    return {
        **{"event": "model", "model": event["model"], "input": sent, "working_time": event["seconds"]},
        **{"tools": [], "tool_choice": "none", "config": {}, "output": output | {"usage": _usage([event])}},
    }


def _other_event(event: Json) -> Json:
    if event["type"] != "tool":
        return {"event": "info", "source": f"{event['agent']}: {event['type']}", "data": event}
    result = event.get("result")
    return {
        "event": "tool",
        "id": str(event["seq"]),
        "function": event["name"],
        "arguments": dict(enumerate(event["args"])) | event["kwargs"],
        "result": result if isinstance(result, str) else json.dumps(result, ensure_ascii=False),
        "error": {"type": "unknown", "message": event["error"]} if event.get("error") else None,
        "working_time": event["seconds"],
    }


def _timed(converted: Json, event: Json, first: Json) -> Json:
    start = event["time"] - event.get("seconds", 0)
    return converted | {
        "timestamp": datetime.fromtimestamp(start, UTC).isoformat(),
        "working_start": round(max(start - first["time"], 0), 3),
        "metadata": {"agent": event["agent"]},
    }


def _output(model: str, reply: str, cut_off: bool = False) -> Json:
    choice = {"message": {"role": "assistant", "content": reply}}
    return {"model": model, "choices": [choice | {"stop_reason": "max_tokens" if cut_off else "stop"}]}


def _usage_by_model(rows: Iterable[Row]) -> Json:
    """Add up the rows' usage. A row that several models answered counts under their names together."""
    groups: dict[str, list[Json]] = {}
    for row in rows:
        groups.setdefault(" + ".join(row.models), []).append(vars(row))
    return {model: _usage(group) for model, group in groups.items() if model}


def _usage(counted: list[Json]) -> Json:
    names = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
    sent, received, cached, reasoning = (sum(one.get(name, 0) for one in counted) for name in names)
    costs = [one["cost"] for one in counted]
    return {
        "input_tokens": sent - cached,  # Inspect counts cached tokens apart
        "output_tokens": received,
        "total_tokens": sent + received,
        "input_tokens_cache_read": cached,
        "reasoning_tokens": reasoning,
        "total_cost": None if None in costs else sum(costs),
    }


def _encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
