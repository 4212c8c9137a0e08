"""An OpenAI-compatible endpoint that plays a script, and each provider's way of saying no."""

import itertools
import json
import threading

from settings import Settings
from tests.fakes.server import Reply

KEY = "sk-test-0123456789abcdef"
_ids = itertools.count(1)


def code(source, thought="Next step."):
    return f"{thought}\n```python\n{source}\n```"


def final(answer):
    return code(f"final_answer({answer!r})")


def python(*codes, thought=None, **message):
    """A reply that calls the declared tool, once for each piece of code."""
    calls = [
        {
            "id": f"id{next(_ids):07d}",
            "type": "function",
            "function": {"name": "python", "arguments": json.dumps({"code": source})},
        }
        for source in codes
    ]
    return completion(thought, "tool_calls", tool_calls=calls, **message)


def completion(content, finish_reason="stop", usage=(100, 10), **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return {"choices": [choice], **counts}


def error(provider, status, message, code=None, headers=None, **more):
    shapes = {
        "cerebras": {"message": message, "type": "error", "param": "quota", "code": code},
        "google": [{"error": {"code": status, "message": message, "status": code, **more}}],
        "hf": {"error": message},
        "openrouter": {"error": {"code": status, "message": message, **more}},
    }
    body = shapes.get(provider, {"error": {"message": message, "type": "error", "code": code, **more}})
    return Reply(body, status, headers or {})


def text_of(body):
    """All the text of a request."""
    contents = (message.get("content") or "" for message in body["messages"])
    return "\n".join(c if isinstance(c, str) else c[0]["text"] for c in contents)


class FakeModel:
    """Each item of the script is a reply's text, a whole response, or a function of the request's body.

    The last item repeats. With `approves_form`, a request about an answer's form gets "OK", and is not kept.
    """

    def __init__(self, serve, *script, models=("fake",), approves_form=False):
        self.approves_form = approves_form
        self.script, self.models, self.bodies = list(script), models, []
        self._lock = threading.Lock()
        self.server = serve(self._handle)
        self.url = f"{self.server.url}/v1"

    def _handle(self, request):
        if request.path == "/v1/models":
            return {"data": [model if isinstance(model, dict) else {"id": model} for model in self.models]}
        if request.path == "/v1/audio/transcriptions":
            return {"text": "spoken words"}
        if self.approves_form and "Judge only its form" in text_of(request.json):
            return completion("OK")
        with self._lock:
            self.bodies.append(request.json)
            item = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        item = item(request.json) if callable(item) else item
        return completion(item) if isinstance(item, str) else item

    def provider(self, **settings):
        return {"base_url": self.url, "api_key": KEY, **settings}

    def settings(self, provider="openai", **settings):
        return Settings(providers={provider: self.provider()}, **settings)

    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def last_message(self, number=-1):
        return self.bodies[number]["messages"][-1]["content"]
