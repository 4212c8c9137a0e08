"""Our requests against a real Ollama and a real llama.cpp, in every protocol that they speak.

GAIA_TEST_GGUF names a tiny model's file, such as SmolLM2-135M-Instruct's. `ollama` and `llama-server` are on PATH.
The model need not be clever: where a test needs a certain reply, the server's grammar allows no other.
"""

import contextlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from agent.models import actions
from agent.models.faults import Fault, ModelError
from agent.models.messages import OUTPUT_HEADING, Message
from agent.models.router import Router
from agent.models.transport import send
from agent.task import NativeCall, Reply
from common import wait
from settings import Settings
from tests.agent.models.asking import ask

pytestmark = pytest.mark.heavy
EVERY_PROTOCOL = pytest.mark.parametrize("protocol", ["chat", "responses", "messages"])

WINDOW = 2048
START_SECONDS = 120
CODE = "final_answer(6 * 7)"
TASK = [Message("system", "Run Python."), Message("user", "Tell a long story.")]

# Both show the tools, the calls and the results. Ollama takes a reply for a call if it looks like these calls.
OLLAMA_TEMPLATE = """{{ range .Tools }}{{ .Function.Name }} {{ end }}
{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
JINJA_TEMPLATE = """{% for tool in tools or [] %}{{ tool.function.name }} {% endfor %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] -%}
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def needed(program):
    """Return the program and the model's file, or skip the test."""
    if not os.environ.get("GAIA_TEST_GGUF"):
        pytest.skip("GAIA_TEST_GGUF does not name a model's file")
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH; conda-forge has it")
    return shutil.which(program), Path(os.environ["GAIA_TEST_GGUF"]).resolve()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, port, folder, environment=None):
    """Yield a server's address once it answers. It ends afterwards, with the processes that it started."""
    url = f"http://127.0.0.1:{port}/v1"
    log_path = folder / "server.log"

    def is_ready():
        assert server.poll() is None, log_path.read_text("utf-8")
        with contextlib.suppress(Fault):
            return send(f"{url}/models", None, START_SECONDS).has_result
        return False

    with log_path.open("wb") as log:
        server = psutil.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        assert wait(is_ready, seconds=START_SECONDS)
        yield url
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its model `tiny` takes tools, and `plain` does not."""
    program, weights = needed("ollama")
    folder = tmp_path_factory.mktemp("ollama")
    port = free_port()
    environment = os.environ | {
        "HOME": str(folder),
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
    }
    plain = f'FROM "{weights}"\nPARAMETER num_thread 1\n'
    modelfiles = {"plain": plain, "tiny": f'{plain}TEMPLATE """{OLLAMA_TEMPLATE}"""\n'}
    with running([program, "serve"], port, folder, environment) as url:
        for name, modelfile in modelfiles.items():
            (folder / "Modelfile").write_text(modelfile, "utf-8")
            create = [program, "create", name]
            subprocess.run(create, cwd=folder, env=environment, check=True, capture_output=True)
        yield url


def start_llamacpp(folder, *options):
    program, weights = needed("llama-server")
    port = free_port()
    command = [program, "--model", weights, "--alias", "tiny", "--ctx-size", str(WINDOW), "--parallel", "1"]
    command += ["--threads", "1", "--offline", "--host", "127.0.0.1", "--port", str(port), *options]
    return running(command, port, folder)


@pytest.fixture(scope="module")
def llamacpp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llamacpp")
    (folder / "tools.jinja").write_text(JINJA_TEMPLATE, "utf-8")
    with start_llamacpp(folder, "--chat-template-file", folder / "tools.jinja") as url:
        yield url


class Client:
    """Asks one server's model through our router, and keeps the events."""

    def __init__(self, provider, url, protocol, longest_reply=3, **settings):
        own = {"base_url": url, "model": "tiny", "protocol": protocol, "max_retries": 0}
        self.settings = Settings(providers={provider: own}, temperature=0, **settings)
        self.router = Router(self.settings)
        self.router.main().correct_facts(longest_reply=longest_reply)
        self.events = []

    def step(self, *messages, think=False):
        return ask(
            self.settings, *messages, router=self.router, events=self.events, wants_code=True, think=think
        )

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]


@pytest.fixture(params=["ollama", "llamacpp"])
def server(request):
    """The provider's id and address."""
    return request.param, request.getfixturevalue(request.param)


def taken(reply, output):
    """Return a step as the conversation has it."""
    return [Message("assistant", reply.as_text(), reply=reply), Message("user", OUTPUT_HEADING + output)]


def calls_of(*codes):
    calls = tuple(NativeCall(f"id{n}", "python", {"code": code}, code) for n, code in enumerate(codes))
    return Reply("So.", "\n".join(codes), calls, action_format="tool")


def only(**values):
    """Return a JSON schema that allows one object."""
    properties = {}
    for name, value in values.items():
        properties[name] = only(**value) if isinstance(value, dict) else {"enum": [value]}
    return {"type": "object", "properties": properties, "required": [*values], "additionalProperties": False}


@EVERY_PROTOCOL
@pytest.mark.parametrize("action_format", ["tool", "json", "text"])
def test_each_later_request_is_accepted_and_reaches_the_model(server, protocol, action_format):
    client = Client(*server, protocol, action_format=action_format)
    one_call = taken(calls_of("print(1)"), "1")
    two_calls = taken(calls_of("x = 2", "print(x)"), "[Call 1]\n[Call 2]\n2")
    client.step(*TASK, *one_call)
    client.step(*TASK, *one_call, *two_calls)
    client.step(*TASK, *one_call, *two_calls, Message("user", "Go on."))

    assert not client.of("fault")
    first, second, third = (event["input_tokens"] for event in client.of("model"))
    assert first < second < third
    assert not any(event["estimated"] for event in client.of("model"))


@EVERY_PROTOCOL
def test_a_reply_that_reaches_its_limit_is_not_taken_for_whole(server, protocol):
    client = Client(*server, protocol, action_format="text")
    assert "cut off" in client.step(*TASK).text
    (event,) = client.of("model")
    assert (event["cut_off"], event["output_tokens"]) == (True, 3)


@EVERY_PROTOCOL
def test_a_model_that_cannot_think_replies_although_asked_to(server, protocol):
    client = Client(*server, protocol, action_format="text")
    client.step(*TASK, think=True)
    faults = [event["fault"] for event in client.of("fault")]
    assert faults in (["cut_off"], ["parameter", "cut_off"])  # Ollama refuses the effort


@pytest.mark.parametrize("protocol", ["chat", "responses"])  # the Messages API takes none of these fields
def test_a_call_that_the_server_wrote_is_read_and_goes_back(server, protocol, monkeypatch):
    tool = actions.python_tool()
    tool["function"]["parameters"] = only(code=CODE)
    monkeypatch.setattr(actions, "python_tool", lambda: tool)
    call = {"name": "call", "schema": only(name="python", arguments={"code": CODE})}
    at_once = {"tool_choice": "required", "parallel_tool_calls": False, "logit_bias": [['{"', 100]]}
    forced = {
        ("ollama", "chat"): {"response_format": {"type": "json_schema", "json_schema": call}},
        ("ollama", "responses"): {"text": {"format": {"type": "json_schema", **call}}},
        ("llamacpp", "chat"): at_once,
        ("llamacpp", "responses"): at_once,
    }[server[0], protocol]
    client = Client(*server, protocol, longest_reply=100, action_format="tool", llm_extra_body=forced)
    client.router.main().correct_facts(window=128_000)  # in a small one, no reply goes back as it came

    reply = client.step(*TASK)
    assert [(call.name, call.code) for call in reply.native_calls] == [("python", CODE)], reply.text
    assert reply.original
    assert client.step(*TASK, *taken(reply, "42")).code == CODE
    assert not client.of("fault")


@pytest.mark.parametrize("protocol", ["chat", "responses"])
def test_a_model_without_tools_gets_the_schema_and_that_is_remembered(ollama, solve, protocol, monkeypatch):
    monkeypatch.setattr(actions, "STEP_SCHEMA", only(thought="So.", code=CODE))
    own = {"base_url": ollama, "model": "plain", "protocol": protocol, "context_length": WINDOW}
    settings = Settings(providers={"openai": own}, search_backends=("searxng",), temperature=0)
    assert [solve(settings).answer, solve(settings).answer] == ["42", "42"]
    assert [event["fault"] for event in solve.of("fault")] == ["format"]
    assert {event["action_format"] for event in solve.of("model")} == {"json"}


@EVERY_PROTOCOL
def test_a_refusal_of_tools_is_understood_in_each_protocol(ollama, protocol):
    client = Client("openai", ollama, protocol, llm_model="plain")
    client.step(*TASK)
    assert [event["fault"] for event in client.of("fault")] == ["format"]
    assert [event["action_format"] for event in client.of("model")] == ["json"]


def test_llamacpp_drops_calls_that_its_template_cannot_show_so_it_gets_the_fence(tmp_path):
    def tokens_of_a_step(client, code):
        return client.step(*TASK, *taken(calls_of(code), "1")).usage.input_tokens

    with start_llamacpp(tmp_path, "--chat-template", "chatml") as url:
        with_tool = Client("llamacpp", url, "chat", action_format="tool")
        assert tokens_of_a_step(with_tool, "1") == tokens_of_a_step(with_tool, CODE)
        assert not with_tool.of("fault")
        by_default = Client("llamacpp", url, "chat")
        assert tokens_of_a_step(by_default, "1") < tokens_of_a_step(by_default, CODE)


def test_llamacpp_tells_its_window(llamacpp):
    assert Client("llamacpp", llamacpp, "chat").router.main().facts.window == WINDOW


@EVERY_PROTOCOL
def test_an_overflow_teaches_the_window(llamacpp, protocol):
    client = Client("llamacpp", llamacpp, protocol)
    client.router.main().correct_facts(window=128_000)
    with pytest.raises(ModelError, match=f"only {WINDOW} fit"):
        client.step(Message("user", "word " * 2 * WINDOW))
    assert [event["fault"] for event in client.of("fault")] == ["too_large"]


def test_ollama_drops_what_does_not_fit_without_an_error(ollama):
    client = Client("ollama", ollama, "chat", action_format="text")
    too_long = taken(Reply("So.", "print(1)"), "word " * (WINDOW + 100))
    reply = client.step(*TASK, *too_long, *taken(Reply("So.", "print(2)"), "2"))
    assert reply.usage.input_tokens < WINDOW and not client.of("fault")
