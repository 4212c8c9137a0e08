"""Sends traces to OpenTelemetry over OTLP/HTTP: one for each task, with a span for each call and step."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from harness.conversations import calls
from harness.integrations import genai
from harness.listener import Listener
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import stream_records
from settings import Settings, UserError

if TYPE_CHECKING:
    from opentelemetry.trace import Span

TIMEOUT_SECONDS = 10
_TRACES_PATH = "/v1/traces"
_MAX_EVENTS_PER_SPAN = 10_000
_NANOSECONDS_PER_MILLISECOND = 1_000_000

_logger = logging.getLogger(__name__)


class Collector:
    """The collector that the settings name. Making one raises UserError if there is none."""

    def __init__(self, settings: Settings) -> None:
        if not settings.otel_exporter_otlp_endpoint:
            raise UserError("Set OTEL_EXPORTER_OTLP_ENDPOINT, for example to http://localhost:4318.")
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import SpanLimits, TracerProvider
            from opentelemetry.sdk.trace.export import SimpleSpanProcessor
            from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        except ImportError:
            raise UserError(
                "Sending traces needs OpenTelemetry. Install gaia-agent with its otel extra."
            ) from None
        self._settings = settings
        self._url = settings.otel_exporter_otlp_endpoint.removesuffix(_TRACES_PATH) + _TRACES_PATH
        self._exporter = OTLPSpanExporter(self._url, headers=_headers(settings), timeout=TIMEOUT_SECONDS)

        # Spans are gathered and then sent by hand, since the SDK's own batching drops them without a word.
        self._gathered = InMemorySpanExporter()
        provider = TracerProvider(
            resource=Resource.create({"service.name": "gaia-agent"}),
            span_limits=SpanLimits(max_events=_MAX_EVENTS_PER_SPAN),
            shutdown_on_exit=False,
        )
        provider.add_span_processor(SimpleSpanProcessor(self._gathered))
        self._tracer = provider.get_tracer("gaia-agent")

    def send_run(self, run: RunFolder) -> int:
        """Send the trace of each task that has run, in every repeat. Return the number of spans."""
        span_count = 0
        for record in stream_records(run):
            if record.row:
                span_count += self.send_attempt(record.folder, record.row)
        return span_count

    def send_attempt(self, repeat: RunFolder, row: Row) -> int:
        """Send the trace of the row's attempt. Return the number of spans, or raise UserError."""
        events = repeat.attempt_events(row.task_id, row.attempt)
        if not events:
            return 0
        self._gather_task(_run_name(repeat), row, events)
        spans = self._gathered.get_finished_spans()
        self._gathered.clear()
        if self._exporter.export(spans).name != "SUCCESS":
            problem = f"The collector at {self._url} did not take the traces."
            advice = f"Check it, then: gaia-agent export {repeat.path} --format otlp"
            raise UserError(self._settings.redact(f"{problem} {advice}"))
        return len(spans)

    def close(self) -> None:
        self._exporter.shutdown()

    def _gather_task(self, run_name: str, row: Row, events: list[Any]) -> None:
        """Make the task's span. Calls and steps become spans inside it, and other events become its own."""
        from opentelemetry.context import Context
        from opentelemetry.trace import StatusCode

        with_content = self._settings.otel_capture_content
        attributes = genai.of_task(run_name, row, with_content)
        start = _nanoseconds(events[0]["time"])
        end = _nanoseconds(events[-1]["time"])
        no_parent = Context()
        task_span = self._tracer.start_span(
            genai.span_name(attributes), no_parent, attributes=attributes, start_time=start
        )
        if row.failed:
            task_span.set_status(StatusCode.ERROR)

        model_calls = calls(events)
        for event in events:
            if event["type"] == "model":
                attributes = genai.of_call(next(model_calls), with_content)
            else:
                attributes = genai.of_event(event, with_content)
            if event["type"] in ("model", "tool", "step"):
                self._gather_child(task_span, event, attributes)
            else:
                task_span.add_event(event["type"], attributes, _nanoseconds(event["time"]))

        if row.correct is not None:
            task_span.add_event("gen_ai.evaluation.result", genai.of_verdict(row), end)
        task_span.end(end)

    def _gather_child(self, parent: "Span", event: dict[str, Any], attributes: genai.Attributes) -> None:
        """Make the span of a call or a step. The event has the time at which that ended."""
        from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

        name = genai.span_name(attributes) or event["type"]
        kind = SpanKind.CLIENT if event["type"] == "model" else SpanKind.INTERNAL
        start = _nanoseconds(event["time"] - event.get("seconds", 0))
        span = self._tracer.start_span(name, set_span_in_context(parent), kind, attributes, start_time=start)
        if event.get("error"):
            span.set_status(StatusCode.ERROR)
        span.end(_nanoseconds(event["time"]))


class _Sender(Listener):
    """Sends each finished task's trace in the background, until that fails."""

    def __init__(self, folder: RunFolder, collector: Collector) -> None:
        self._folder = folder
        self._collector = collector
        self._background = ThreadPoolExecutor(1)
        self._has_failed = False

    def finished(self, task: Task, row: Row | None) -> None:
        if row:
            self._background.submit(self._send, row)

    def close(self) -> None:
        """Wait for the traces that are still to be sent."""
        self._background.shutdown()
        self._collector.close()

    def _send(self, row: Row) -> None:
        if self._has_failed:
            return
        try:
            self._collector.send_attempt(self._folder, row)
        except UserError as error:
            self._has_failed = True
            _logger.warning("%s", error)


@contextlib.contextmanager
def sending(folder: RunFolder, settings: Settings) -> Iterator[Listener]:
    """Yield a listener that sends traces if a collector is set. A failure to send never stops a run."""
    collector = _collector_if_any(settings)
    if collector is None:
        yield Listener()
        return
    with contextlib.closing(_Sender(folder, collector)) as sender:
        yield sender


def _collector_if_any(settings: Settings) -> Collector | None:
    if not settings.otel_exporter_otlp_endpoint:
        return None
    try:
        return Collector(settings)
    except UserError as error:
        _logger.warning("%s", error)
        return None


def _headers(settings: Settings) -> dict[str, str]:
    from opentelemetry.util.re import parse_env_headers

    if not settings.otel_exporter_otlp_headers:
        return {}
    text = settings.otel_exporter_otlp_headers.get_secret_value()
    return dict(parse_env_headers(text, liberal=True))


def _run_name(repeat: RunFolder) -> str:
    """Return the folder's name, or for a later repeat, one such as `my-run/repeats/2`."""
    path = repeat.path.resolve()
    if path.parent.name == "repeats":
        return "/".join(path.parts[-3:])
    return path.name


def _nanoseconds(seconds: float) -> int:
    """Return a time as OpenTelemetry takes it, rounded to the trace's whole milliseconds."""
    milliseconds = round(seconds * 1000)
    return milliseconds * _NANOSECONDS_PER_MILLISECOND
