"""Extracts the spans and log records from OTLP JSON. `conventions` reads their attributes."""

import base64
import binascii
from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct

from netlift.parsing.fields import FieldError
from netlift.readers.conversation import traces
from netlift.readers.conversation.spans import Span
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_count, as_object, as_time, digest, parse_embedded_json
from netlift.readers.formats.otlp import conventions
from netlift.records import Session

NAME = "otlp"

_NO_TIME = (None, 0, "0")


class _Values(Struct, gc=False):
    values: "list[_Value]" = []


class _Pairs(Struct, gc=False):
    values: "list[_Pair]" = []


class _Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | str | None = None
    double_value: float | str | None = None
    bool_value: bool | None = None
    array_value: _Values | None = None
    kvlist_value: _Pairs | None = None


class _Pair(Struct, gc=False):
    key: str
    value: _Value | None = None


class _Event(Struct, gc=False):
    name: str = ""
    attributes: list[_Pair] = []


class _Status(Struct, gc=False):
    code: int | str = 0
    message: str = ""


class _Span(Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str = ""
    start_time_unix_nano: int | str | float | None = None
    end_time_unix_nano: int | str | float | None = None
    attributes: list[_Pair] = []
    events: list[_Event] = []
    status: _Status | None = None


class _LogRecord(Struct, rename="camel", gc=False):
    trace_id: str = ""
    span_id: str = ""
    time_unix_nano: int | str | float | None = None
    observed_time_unix_nano: int | str | float | None = None
    event_name: str = ""
    body: _Value | None = None
    attributes: list[_Pair] = []


class _Scope(Struct, rename="camel", gc=False):
    spans: list[_Span] = []
    log_records: list[_LogRecord] = []


class _Resource(Struct, rename="camel", gc=False):
    resource: _Event | None = None
    scope_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []


class _Export(_Resource, gc=False):
    resource_spans: list[_Resource] = []
    resource_logs: list[_Resource] = []
    batches: list[_Resource] = []
    # Tempo's second API wraps its answer.
    trace: "_Export | None" = None


def _claims(keys: Set[str]) -> bool:
    return bool(keys & {"resourceSpans", "scopeSpans", "resourceLogs"}) or keys in (
        {"batches"},
        {"trace"},
        {"trace", "metrics"},
    )


def _read(log: Log) -> Iterator[Session]:
    return traces.sessions(_spans(log), NAME, log)


def _spans(log: Log) -> Iterator[Span]:
    logged, held_from = _LoggedCalls(log), 0
    for line, outer in log.pruned_records(_Export):
        export = outer.trace or outer
        if not (export.resource_spans or export.batches or export.scope_spans or export.resource_logs):
            log.ignore("no-spans")
        for resource in (*export.resource_spans, *export.batches, *export.resource_logs, export):
            shared = _attributes(resource.resource.attributes) if resource.resource else {}
            for scope in (*resource.scope_spans, *resource.instrumentation_library_spans):
                for given in scope.spans:
                    if given.trace_id.strip():
                        yield _span(given, shared, line, log)
                    else:
                        log.reject(line, "a span has no traceId")
            for record in (record for scope in resource.scope_logs for record in scope.log_records):
                logged.add(record, shared, line)
        if log.bytes_read - held_from > traces.HELD_BYTES // 2:
            yield from logged.spans()
            held_from = log.bytes_read
    yield from logged.spans()


class _LoggedCalls:
    """Gathers the GenAI events that are sent as log records, by the model's call that they describe."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._calls: dict[tuple[str, str], tuple[Span, dict[str, Any], conventions.Events]] = {}

    def add(self, record: _LogRecord, shared: dict[str, Any], line: int) -> None:
        attributes = _attributes(record.attributes)
        name = record.event_name or str(attributes.get("event.name"))
        is_whole = name.endswith(".operation.details")
        if not name.startswith("gen_ai.") or not (is_whole or name.endswith((".message", ".choice"))):
            self._log.ignore("log-record")
            return
        ts = as_time(
            record.observed_time_unix_nano if record.time_unix_nano in _NO_TIME else record.time_unix_nano
        )
        parent = _hexadecimal(record.span_id)
        own = parent or (digest(ts, attributes) if is_whole else "")
        trace = _hexadecimal(record.trace_id) or own
        if not own:
            self._log.reject(line, "a message's log record has no spanId")
            return
        span = Span(trace=trace, id=traces.log_id(own), parent=parent or None, line=line, start=ts)
        span, known, events = self._calls.setdefault((trace, own), (span, dict(shared), []))
        span.end = ts
        body = as_object(parse_embedded_json(record.body and _plain(record.body)))
        if is_whole:
            known |= body | attributes
        else:
            known |= attributes
            events.append((name, body or attributes))

    def spans(self) -> Iterator[Span]:
        calls, self._calls = self._calls, {}
        for span, attributes, events in calls.values():
            yield _described(span, "", attributes | {"gen_ai.operation.name": "chat"}, events, self._log)


def _span(given: _Span, shared: dict[str, Any], line: int, log: Log) -> Span:
    attributes = shared | _attributes(given.attributes)
    span = Span(
        trace=_hexadecimal(given.trace_id),
        id=_hexadecimal(given.span_id),
        parent=given.parent_span_id and _hexadecimal(given.parent_span_id),
        line=line,
        start=as_time(given.start_time_unix_nano),
        end=as_time(given.end_time_unix_nano),
    )
    if given.status and given.status.code in (2, "2", "STATUS_CODE_ERROR", "ERROR"):
        span.error = given.status.message
    events = [(event.name, _attributes(event.attributes)) for event in given.events]
    return _described(span, given.name, attributes, events, log)


def _described(
    span: Span, name: str, attributes: dict[str, Any], events: conventions.Events, log: Log
) -> Span:
    conventions.describe(span, name, attributes, events)
    if log.source.fields != source_fields.NO_FIELDS:
        try:
            span.facts |= source_fields.declared(attributes, log.source.fields)
        except FieldError as error:
            log.reject(span.line, str(error))
    return span


def _hexadecimal(identifier: str) -> str:
    """OTLP asks for hexadecimal ids, but protobuf's own JSON writes base64."""
    if len(identifier) in (12, 24) and identifier.endswith("=") and identifier.isascii():
        try:
            return base64.b64decode(identifier, validate=True).hex()
        except binascii.Error:
            return identifier
    return identifier.lower()


def _attributes(pairs: list[_Pair]) -> dict[str, Any]:
    return {pair.key: value.string_value or _plain(value) for pair in pairs if (value := pair.value)}


def _plain(value: _Value) -> Any:
    if value.int_value is not None:
        count = as_count(value.int_value)
        return value.int_value if count is None else count
    if value.array_value:
        return [_plain(element) for element in value.array_value.values]
    if value.kvlist_value:
        return _attributes(value.kvlist_value.values)
    if value.double_value is not None:
        return value.double_value
    return value.string_value if value.bool_value is None else value.bool_value


FORMATS = (Format(NAME, _claims, _read, order=60, version=0, fields=source_fields.DECLARED),)
