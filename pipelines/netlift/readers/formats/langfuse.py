"""Langfuse exports: a trace or a session from the UI, a page from the API, or rows of a batch export."""

from collections.abc import Iterator, Set
from typing import Any

from netlift.parsing.booleans import parse_consent
from netlift.parsing.fields import FieldError, normalize
from netlift.readers.conversation import chat, results, traces
from netlift.readers.conversation.spans import Span
from netlift.readers.conversation.tool_parts import ToolRequest, ToolResult, text_of
from netlift.readers.conversation.usage import Usage, parse_usage
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.coercion import key_normalizer
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import (
    as_amount,
    as_list,
    as_name,
    as_object,
    as_time,
    as_unambiguous_time,
    first,
    parse_embedded_json,
)
from netlift.records import Session

NAME = "langfuse"

_SIGNATURES = (
    {"trace", "observations"},
    {"scores", "observations"},
    {"id", "traceid", "type", "starttime"},
    {"id", "timestamp", "observations"},
    {"id", "timestamp", "projectid", "sessionid", "input"},
    {"id", "timestamp", "bookmarked", "sessionid"},
    {"id", "projectid", "traces"},
)
# The UI and the API write camelCase, exports to storage snake_case, and a data warehouse often capitals.
_canonical_key = key_normalizer(
    "id trace traces observations data traceId parentObservationId sessionId userId timestamp startTime "
    "endTime type name level statusMessage metadata consent model providedModelName input output usage "
    "usageDetails costDetails total totalCost calculatedTotalCost toolDefinitions"
)


def _claims(keys: Set[str]) -> bool:
    normalized = {normalize(key[:64]) for key in keys}
    return normalized in ({"data", "meta"}, {"observations"}) or any(
        signature <= normalized for signature in _SIGNATURES
    )


def _read(log: Log) -> Iterator[Session]:
    spans = (span for line, record in log.records(dict[str, Any]) for span in _spans(record, None, line, log))
    return traces.sessions(spans, NAME, log)


def _with_canonical_keys(given: Any) -> dict[str, Any]:
    return {_canonical_key(key): value for key, value in as_object(given).items()}


def _spans(given: Any, trace: str | None, line: int, log: Log) -> Iterator[Span]:
    record = as_object(given)
    row = _with_canonical_keys(record)
    if "trace" in row and "observations" in row:
        # The trace often lists the observations again.
        merged = as_object(row["trace"]) | (
            {"observations": row["observations"]} if row["observations"] else {}
        )
        yield from _spans(merged, None, line, log)
    elif type(rows := first(row, "data", "traces", *(() if "id" in row else ("observations",)))) is list:
        for each in rows:
            yield from _spans(each, None, line, log)
    elif (identifier := as_name(row.get("id"))) is None:
        log.reject(line, "a trace or an observation has no id")
    elif "startTime" in row and (trace := as_name(row.get("traceId")) or trace):
        span = Span(trace=trace, id=identifier, line=line, parent=as_name(row.get("parentObservationId")))
        try:
            _describe(span, row)
        except FieldError as error:
            log.reject(line, str(error))
        else:
            yield _with_facts(span, row, record, log)
    elif "timestamp" in row and "traceId" not in row:
        span = Span(trace=identifier, id=f"trace:{identifier}", line=line, start=as_time(row["timestamp"]))
        # The trace's own input and output are used where no generation has any.
        span.kind, span.history, span.reply = (
            "agent",
            chat.history(row.get("input")),
            chat.reply(row.get("output")),
        )
        yield _with_facts(span, row, record, log)
        for observation in as_list(row.get("observations")):
            if type(observation) is not str:
                yield from _spans(observation, identifier, line, log)
    else:
        log.ignore("other")


def _with_facts(span: Span, row: dict[str, Any], record: dict[str, Any], log: Log) -> Span:
    named = {"session_id": as_name(row.get("sessionId")), "user_id": as_name(row.get("userId"))}
    span.facts = {fact: value for fact, value in named.items() if value}
    metadata = row.get("metadata")
    if type(metadata) is not str or '"consent"' in metadata.lower():
        consent = _with_canonical_keys(parse_embedded_json(metadata)).get("consent")
        if consent is not None:
            span.facts["consent"] = parse_consent(consent)
    if log.source.fields != source_fields.NO_FIELDS:
        try:
            span.facts |= source_fields.declared(record, log.source.fields)
        except FieldError as error:
            log.reject(span.line, str(error))
    return span


def _describe(span: Span, row: dict[str, Any]) -> None:
    span.start, span.end = as_unambiguous_time(row["startTime"], "startTime"), as_time(row.get("endTime"))
    if row.get("level") == "ERROR":
        span.error = as_name(row.get("statusMessage")) or ""
    elif results.control_flow(message := as_name(row.get("statusMessage")) or ""):
        span.error = message
    attributes = as_object(as_object(parse_embedded_json(row.get("metadata"))).get("attributes"))
    named = as_name(first(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name"))
    if row.get("type") == "GENERATION":
        sent = parse_embedded_json(row.get("input"))
        span.kind, span.model = "model", as_name(first(row, "model", "providedModelName"))
        span.history, span.reply = chat.history(sent), chat.reply(row.get("output"))
        span.usage = _usage(row)
        request = as_object(sent)
        offered = chat.tool_names(request.get("tools") or as_object(request.get("config")).get("tools"))
        span.tools = offered or tuple(sorted(as_object(parse_embedded_json(row.get("toolDefinitions")))))
    elif row.get("type") == "TOOL" or (named and row.get("output") is not None):
        call_id = as_name(first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id"))
        tool = named or as_name(row.get("name")) or "unknown"
        span.kind, span.request = "tool", ToolRequest(call_id, tool, row.get("input"))
        span.result = ToolResult(call_id, tool, text_of(row.get("output")), None)


def _usage(row: dict[str, Any]) -> Usage | None:
    details = as_object(parse_embedded_json(row.get("usageDetails"))) or as_object(row.get("usage"))
    costs = _with_canonical_keys(parse_embedded_json(row.get("costDetails")))
    cost = costs.get("total") or first(row, "totalCost", "calculatedTotalCost")
    cost = cost or sum(filter(None, map(as_amount, costs.values())))
    # Langfuse's own counts do not overlap. Those under a provider's names mean what the provider means.
    is_own = not _with_canonical_keys(details).keys().isdisjoint(("input", "output"))
    used = parse_usage({"cost": cost} | details, inclusive=False if is_own else None)
    # It writes zeros for a call whose tokens it was not told.
    return used if used and any(used.totals().values()) else None


FORMATS = (Format(NAME, _claims, _read, order=70, version=0, fields=source_fields.DECLARED),)
