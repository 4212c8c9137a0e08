"""Sends traces to OpenTelemetry over OTLP/HTTP: one for each task, with a span for each call and step."""

import contextlib
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from agent.runtime.events import Event
from harness.conversations import calls
from harness.integrations import genai
from harness.listener import Listener
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

TIMEOUT_SECONDS = 10


class Collector:
    def __init__(self, settings: Settings) -> None:
        if not settings.otel_exporter_otlp_endpoint:
            raise UserError("Set OTEL_EXPORTER_OTLP_ENDPOINT, for example to http://localhost:4318.")
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import SpanLimits, TracerProvider
            from opentelemetry.sdk.trace.export import SimpleSpanProcessor
            from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
            from opentelemetry.util.re import parse_env_headers
        except ImportError:
            raise UserError(
                "Sending traces needs OpenTelemetry. Install gaia-agent with its otel extra."
            ) from None
        self._settings, headers = settings, settings.otel_exporter_otlp_headers
        self._url = settings.otel_exporter_otlp_endpoint.removesuffix("/v1/traces") + "/v1/traces"
        self._exporter = OTLPSpanExporter(
            self._url,
            headers=dict(parse_env_headers(headers.get_secret_value() if headers else "", liberal=True)),
            timeout=TIMEOUT_SECONDS,
        )
        # Spans are gathered and then sent by hand, since the SDK's own batching drops them without a word.
        self._gathered = InMemorySpanExporter()
        provider = TracerProvider(
            resource=Resource.create({"service.name": "gaia-agent"}),
            span_limits=SpanLimits(max_events=10_000),
            shutdown_on_exit=False,
        )
        provider.add_span_processor(SimpleSpanProcessor(self._gathered))
        self._tracer = provider.get_tracer("gaia-agent")

    def send(self, folder: RunFolder, rows: Iterable[Row]) -> int:
        """Send the trace of each row's attempt, and return the number of spans."""
        count, path = 0, folder.path.resolve()
        run = "/".join(path.parts[-3:]) if path.parent.name == "repeats" else path.name
        for row in rows:
            if events := folder.attempt_events(row.task_id, row.attempt):
                self._gather(run, row, events)
                spans = self._gathered.get_finished_spans()
                self._gathered.clear()
                if self._exporter.export(spans).name != "SUCCESS":
                    problem = f"The collector at {self._url} did not take the traces."
                    again = f"Check it, then: gaia-agent export {folder.path} --format otlp"
                    raise UserError(self._settings.redact(f"{problem} {again}"))
                count += len(spans)
        return count

    def close(self) -> None:
        self._exporter.shutdown()

    def _gather(self, run: str, row: Row, events: list[Any]) -> None:
        from opentelemetry.context import Context
        from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

        content = self._settings.otel_capture_content
        attributes = genai.of_task(run, row, content)
        root = self._tracer.start_span(
            genai.span_name(attributes), Context(), attributes=attributes, start_time=_nanoseconds(events[0])
        )
        root.set_status(StatusCode.ERROR if row.failed else StatusCode.UNSET)
        chats = (genai.of_call(call, content) for call in calls(events))
        for event in events:
            is_chat = event["type"] == "model"
            attributes = next(chats) if is_chat else genai.of_event(event, content)
            if event["type"] not in ("model", "tool", "step"):
                root.add_event(event["type"], attributes, _nanoseconds(event))
                continue
            span = self._tracer.start_span(
                genai.span_name(attributes) or event["type"],
                set_span_in_context(root),
                SpanKind.CLIENT if is_chat else SpanKind.INTERNAL,
                attributes,
                start_time=_nanoseconds(event, earlier=event.get("seconds", 0)),
            )
            span.set_status(StatusCode.ERROR if event.get("error") else StatusCode.UNSET)
            span.end(_nanoseconds(event))
        if row.correct is not None:
            root.add_event("gen_ai.evaluation.result", genai.of_verdict(row), _nanoseconds(events[-1]))
        root.end(_nanoseconds(events[-1]))


class _Sender(Listener):
    """Sends each finished task's trace in the background, until that fails."""

    def __init__(self, folder: RunFolder, collector: Collector) -> None:
        self._folder, self._collector = folder, collector
        self._background, self._failed = ThreadPoolExecutor(1), False

    def finished(self, task: Task, row: Row | None) -> None:
        if row:
            self._background.submit(self._send, row)

    def close(self) -> None:
        self._background.shutdown()
        self._collector.close()

    def _send(self, row: Row) -> None:
        try:
            if not self._failed:
                self._collector.send(self._folder, [row])
        except UserError as error:
            self._failed = True
            logging.getLogger(__name__).warning("%s", error)


@contextlib.contextmanager
def sending(folder: RunFolder, settings: Settings) -> Iterator[Listener]:
    """Yield a listener that sends traces if a collector is set. A failure to send never stops a run."""
    with contextlib.ExitStack() as stack:
        listener = Listener()
        if settings.otel_exporter_otlp_endpoint:
            try:
                listener = stack.enter_context(contextlib.closing(_Sender(folder, Collector(settings))))
            except UserError as error:
                logging.getLogger(__name__).warning("%s", error)
        yield listener


def _nanoseconds(event: Event, earlier: float = 0) -> int:
    return round((float(event["time"]) - earlier) * 1000) * 1_000_000
