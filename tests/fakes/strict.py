"""A provider that speaks all four protocols, thinks before each reply, and is strict about what comes back.

It refuses what the real ones refuse: a call with no result, a result with no call, and a call whose reasoning or
signature is missing, altered or another model's.
"""

import base64
import itertools
import json
import threading

from settings import Settings
from tests.fakes.model import KEY, error
from tests.fakes.server import Reply

SKIP = "skip_thought_signature_validator"


class Refusal(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refusal(message)


class StrictProvider:
    """Each item of the script is a list of code to call the tool with, a text, or a whole Reply.

    It can also be a function of the model's name and the request's body that returns one of those.
    The last item repeats.
    """

    def __init__(self, serve, *script, models=("fake",)):
        self.script = list(script)
        self.models = models
        self.bodies = []
        self.refusals = []
        self._written = {}
        """By a call's id, the model that wrote it and the signature that it came with."""
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self.server = serve(self._handle)
        self.url = f"{self.server.url}/v1"

    def settings(self, protocol, provider="openai", **settings):
        own = {"base_url": self.url, "api_key": KEY, "protocol": protocol}
        return Settings(providers={provider: own}, **settings)

    def _handle(self, request):
        if request.path.endswith("/models"):
            return {"data": [{"id": name} for name in self.models]}
        body = request.json
        model = body.get("model") or request.path.rpartition("/")[2].partition(":")[0]
        ending = request.path.rpartition("/")[2].rpartition(":")[2]
        check, write = {
            "completions": (self._check_chat, _chat),
            "responses": (self._check_responses, _responses),
            "messages": (self._check_messages, _messages),
            "generateContent": (self._check_gemini, _gemini),
        }[ending]
        self.bodies.append(body | {"model": model})
        try:
            check(model, body)
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return error("openai", 400, str(refusal))

        with self._lock:
            item = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if callable(item):
            item = item(model, body)
        if isinstance(item, Reply):
            return item
        signature = f"signature{next(self._numbers)}"
        if isinstance(item, str):
            return write(item, [], signature)
        calls = [(f"call{next(self._numbers):05d}", source) for source in item]
        self._written |= {call_id: (model, signature) for call_id, _ in calls}
        return write("", calls, signature)

    def _check_signature(self, model, call_id, signature, needs_one=False):
        author, expected = self._written.get(call_id, (None, None))
        if signature in (SKIP, base64.b64encode(SKIP.encode()).decode()):
            return
        require(signature or not needs_one, "Function call is missing a thought_signature.")
        require(not signature or (author, expected) == (model, signature), "Invalid signature.")

    def _check_chat(self, model, body):
        waiting = []
        for before, message in itertools.pairwise([{}, *body["messages"]]):
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "A result with no call.")
                require(isinstance(message["content"], str), "A result takes only text.")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, "A call with no result.")
            if "mistral" in model and before.get("role") == "tool":
                require(message["role"] != "user", "Unexpected role 'user' after role 'tool'")
            for number, call in enumerate(message.get("tool_calls") or ()):
                require(body.get("tools"), "No tools were declared.")
                require(isinstance(json.loads(call["function"]["arguments"]), dict), "Bad arguments.")
                require(len(call["id"]) == 9 and call["id"].isalnum(), "An id has nine letters and digits.")
                waiting.append(call["id"])
                if number == 0:
                    signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                    self._check_signature(model, call["id"], signature, needs_one=model.startswith("gemini"))
        require(not waiting and body["messages"][-1]["role"] != "assistant", "It ends with the model's turn.")

    def _check_responses(self, model, body):
        require(body["store"] is False and "previous_response_id" not in body, "This fake stores nothing.")
        waiting = []
        for item, following in itertools.pairwise([*body["input"], {}]):
            if item.get("type") == "reasoning":
                require("status" not in item, "Unknown parameter: status.")
                require(
                    "id" in following, "A 'reasoning' item was provided without its required following item."
                )
                if "call_id" in following:
                    self._check_signature(model, following["call_id"], item["encrypted_content"], True)
            elif item.get("type") == "function_call":
                waiting.append(item["call_id"])
            elif item.get("type") == "function_call_output":
                require(item["call_id"] in waiting, "An output with no call.")
                waiting.remove(item["call_id"])
            else:
                require(not waiting, "No tool output found.")
                require("type" in item or item["role"] != "assistant", "Cannot determine type of 'item'")
        require(not waiting, "No tool output found.")

    def _check_messages(self, model, body):
        waiting = []
        for number, message in enumerate(body["messages"]):
            require(message["role"] == ("user", "assistant")[number % 2], "Roles must alternate.")
            blocks = message["content"]
            require(all(block["text"].strip() for block in blocks if block["type"] == "text"), "Empty text.")
            answered = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
            require(answered == waiting, "Each tool_use needs its tool_result at the start of the next turn.")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            if waiting:
                require(body.get("tools"), "No tools were declared.")
                self._check_signature(model, waiting[0], blocks[0].get("signature"))
        require(body["messages"][-1]["role"] == "user", "It ends with the model's turn.")

    def _check_gemini(self, model, body):
        waiting = []
        for content in body["contents"]:
            responses = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
            require([response["id"] for response in responses] == waiting, "Calls and responses differ.")
            require(len(responses) in (0, len(content["parts"])), "A turn of responses holds nothing else.")
            calls = [part for part in content["parts"] if "functionCall" in part]
            waiting = [part["functionCall"]["id"] for part in calls]
            if calls:
                self._check_signature(model, waiting[0], calls[0].get("thoughtSignature"), needs_one=True)
        require(body["contents"][-1]["role"] == "user", "It ends with the model's turn.")


def _chat(text, calls, signature):
    message = {
        "role": "assistant",
        "content": text or None,
        "refusal": None,
        "reasoning_content": f"Hm, {signature}",
    }
    for index, (call_id, source) in enumerate(calls):
        function = {"name": "python", "arguments": json.dumps({"code": source})}
        call = {"id": call_id, "index": index, "type": "function", "function": function}
        if index == 0:
            call["extra_content"] = {"google": {"thought_signature": signature}}
        message.setdefault("tool_calls", []).append(call)
    choice = {"message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def _responses(text, calls, signature):
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": signature, "status": None}
    ]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
    for call_id, source in calls:
        arguments = json.dumps({"code": source})
        output.append(
            {
                "type": "function_call",
                "id": f"fc_{call_id}",
                "call_id": call_id,
                "name": "python",
                "arguments": arguments,
                "status": "completed",
            }
        )
    return {
        "status": "completed",
        "error": None,
        "output": output,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _messages(text, calls, signature):
    content = [{"type": "thinking", "thinking": "Hm.", "signature": signature}]
    if text:
        content.append({"type": "text", "text": text})
    content += [
        {"type": "tool_use", "id": id, "name": "python", "input": {"code": source}} for id, source in calls
    ]
    stop_reason = "tool_use" if calls else "end_turn"
    return {
        "content": content,
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _gemini(text, calls, signature):
    parts = [{"functionCall": {"id": id, "name": "python", "args": {"code": source}}} for id, source in calls]
    parts = parts or [{"text": text}]
    parts[0]["thoughtSignature"] = signature
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 110}}
