"""A2A as plain JSON, so that the tests do not share the SDK's reading of the protocol."""

import json
import time
import uuid

import requests

from tests.fakes.server import Reply

CARD = ".well-known/agent-card.json"


def post(url, method, params, **headers):
    version = {} if "/" in method else {"A2A-Version": "1.0"}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return requests.post(url, json=body, headers=version | headers, timeout=120)


def message(*parts):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"message": {"role": "ROLE_USER", "messageId": uuid.uuid4().hex, "parts": parts}}


def send(url, *parts, wait=True, **headers):
    params = message(*parts) | {"configuration": {"returnImmediately": not wait}}
    return post(url, "SendMessage", params, **headers).json()["result"]["task"]


def streamed(response):
    lines = (line for line in response.text.splitlines() if line.startswith("data:"))
    return [json.loads(line[5:])["result"] for line in lines]


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_").lower()


def reason(task):
    return task["status"]["message"]["parts"][0]["text"]


def assess(green, participant, **config):
    task = send(green, json.dumps({"participants": {"agent": participant}, "config": config}))
    assert state(task) == "completed", task
    [artifact] = task["artifacts"]
    assert artifact["name"] == "Result"
    return artifact["parts"][1]["data"]


def old_agent(serve, respond, streaming=False):
    """A 0.3 agent. `respond(call)` gives a call's result, a list of them to stream, or a raw Reply."""

    def handle(request):
        if request.method == "GET":
            return {
                "name": "old",
                "url": "http://elsewhere.invalid/",
                "capabilities": {"streaming": streaming},
            }
        result, envelope = respond(request.json), {"jsonrpc": "2.0", "id": request.json["id"]}
        if isinstance(result, list):
            events = "".join(f"data: {json.dumps(envelope | {'result': item})}\n\n" for item in result)
            return Reply(events.encode(), headers={"Content-Type": "text/event-stream"})
        return result if isinstance(result, Reply) else envelope | {"result": result}

    return serve(handle)


def old_message(part):
    part = {"kind": "text", "text": part} if isinstance(part, str) else {"kind": "data", "data": part}
    return {"kind": "message", "role": "agent", "messageId": "m", "parts": [part]}


def old_task(state, said=None):
    status = {"state": state} | ({"message": old_message(said)} if said else {})
    return {"kind": "task", "id": "t", "contextId": "c", "status": status}


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
