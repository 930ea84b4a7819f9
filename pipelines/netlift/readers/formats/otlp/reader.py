"""Extracts the spans from OTLP JSON. `conventions` reads their attributes."""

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
from netlift.readers.decoding.values import as_count, as_time
from netlift.readers.formats.otlp import conventions
from netlift.records import Session

NAME = "otlp"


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


class _Scope(Struct, gc=False):
    spans: list[_Span] = []


class _Resource(Struct, rename="camel", gc=False):
    resource: _Event | None = None
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []


class _Export(_Resource, gc=False):
    resource_spans: list[_Resource] = []
    batches: list[_Resource] = []
    # Tempo's second API wraps its answer.
    trace: "_Export | None" = None


def _claims(keys: Set[str]) -> bool:
    return bool(keys & {"resourceSpans", "scopeSpans"}) or keys in (
        {"batches"},
        {"trace"},
        {"trace", "metrics"},
    )


def _read(log: Log) -> Iterator[Session]:
    return traces.sessions(_spans(log), NAME, log)


def _spans(log: Log) -> Iterator[Span]:
    for line, outer in log.pruned_records(_Export):
        export = outer.trace or outer
        if not (export.resource_spans or export.batches or export.scope_spans):
            log.ignore("no-spans")
        for resource in (*export.resource_spans, *export.batches, export):
            shared = _attributes(resource.resource.attributes) if resource.resource else {}
            for scope in (*resource.scope_spans, *resource.instrumentation_library_spans):
                for given in scope.spans:
                    if given.trace_id.strip():
                        yield _span(given, shared, line, log)
                    else:
                        log.reject(line, "a span has no traceId")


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
    conventions.describe(span, given.name, attributes, events)
    if log.source.fields != source_fields.NO_FIELDS:
        try:
            span.facts |= source_fields.declared(attributes, log.source.fields)
        except FieldError as error:
            log.reject(line, str(error))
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


FORMATS = (Format(NAME, _claims, _read, order=60, version=0),)
