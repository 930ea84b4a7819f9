"""Groups spans into traces, and traces into sessions."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from netlift.readers.conversation.span_events import Conversation
from netlift.readers.conversation.spans import Span
from netlift.readers.decoding.log import Log
from netlift.records import MAIN_THREAD, InnerSpan, Session

# Spans are buffered so that a trace is complete, but for at most this much of the file.
HELD_BYTES = 64 * 2**20
_MAX_ANCESTORS = 64

_Trace = dict[str, Span]


def sessions(spans: Iterable[Span], name: str, log: Log) -> Iterator[Session]:
    """Yields a fragment for each conversation, or for each trace that names none."""
    traces: dict[str, _Trace] = {}
    held_from = 0
    for span in spans:
        if log.bytes_read - held_from > HELD_BYTES:
            # The newer half stays, since those traces are the likeliest to go on.
            older = list(traces)[: (len(traces) + 1) // 2]
            yield from _fragments({trace: traces.pop(trace) for trace in older}, name, log)
            held_from = log.bytes_read - HELD_BYTES // 2
        traces.setdefault(span.trace, {})[span.id] = span
    yield from _fragments(traces, name, log)


def log_id(span_id: str) -> str:
    """The log records of a model's call are read as a span inside the call's own, with this id."""
    return f"log:{span_id}"


def _fragments(traces: dict[str, _Trace], name: str, log: Log) -> Iterator[Session]:
    grouped: dict[str, list[tuple[Span, str]]] = {}
    inner: dict[str, list[InnerSpan]] = {}
    for trace_id, trace in traces.items():
        named = {span.facts["session_id"] for span in trace.values() if "session_id" in span.facts}
        ancestors = {span.id: _ancestors(span, trace) for span in trace.values()}
        _deduplicate_nested(trace, ancestors)
        for span in trace.values():
            above = ancestors[span.id]
            # One trace can serve several conversations, so the nearest span that names one decides.
            owners = (each.facts["session_id"] for each in (span, *above) if "session_id" in each.facts)
            # What a model does inside a tool is a sub-agent's work.
            thread = next((each.id for each in above if each.kind == "tool"), MAIN_THREAD)
            session_id = next(owners, min(named, default=trace_id))
            grouped.setdefault(session_id, []).append((span, thread))
            # An exporter writes a span when it ends, so those around it may well be in a later file.
            if thread == MAIN_THREAD:
                span.outer = (above[-1] if above else span).parent or None
            holders = (each.id for each in above if each.kind == "model")
            within = thread if thread != MAIN_THREAD else next(holders, None)
            if within and span.kind in ("agent", "other"):
                inner.setdefault(session_id, []).append(InnerSpan(span.id, within))
    for session_id, members in grouped.items():
        members.sort(key=lambda member: (member[0].start or 0, member[0].kind == "tool"))
        yield from _session(session_id, members, tuple(inner.get(session_id, ())), name, log)


def _ancestors(span: Span, trace: _Trace) -> list[Span]:
    found: list[Span] = []
    while len(found) < _MAX_ANCESTORS and (parent := trace.get(span.parent or "")) and parent is not span:
        found.append(span := parent)
    return found


def _deduplicate_nested(trace: _Trace, ancestors: dict[str, list[Span]]) -> None:
    """A span around a model's call repeats its text and tokens, so each counts at the innermost."""
    has_words = any(span.kind == "model" and span.history for span in trace.values())
    for span in trace.values():
        if span.kind == "agent" and has_words:
            span.kind = "other"
        if span.kind != "model":
            continue
        for outer in ancestors[span.id]:
            if outer.kind == "tool":
                break
            if outer.kind == "model":
                if span.id == log_id(outer.id):
                    # A log record adds the messages. Its span knows the model and the tokens best.
                    span.model, span.usage = outer.model or span.model, outer.usage or span.usage
                    span.start, span.end = outer.start, outer.end
                    span.error, outer.error = outer.error, None
                if span.usage:
                    outer.usage = None
                if outer.reply and outer.reply.requests and not (span.reply and span.reply.requests):
                    span.reply = outer.reply
                if span.history and (span.reply or not outer.reply):
                    outer.history, outer.reply = [], None
                if span.model:
                    outer.model = span.model


def _session(
    session_id: str, members: list[tuple[Span, str]], inner: tuple[InnerSpan, ...], name: str, log: Log
) -> Iterator[Session]:
    facts: dict[str, Any] = {}
    for span, _ in members:
        # The first user and model win, and the last outcome.
        facts = span.facts | facts | {key: span.facts[key] for key in ("success",) if key in span.facts}
    if any(span.facts.get("consent") is False for span, _ in members):
        facts["consent"] = False
    scripted = "task_id" in facts and log.source.user_role != "human"
    conversation = Conversation("harness" if scripted else "human")
    for span, thread in members:
        conversation.add(span, thread)
    events, failures = conversation.events()
    spans = [span for span, _ in members]
    # Who and where are on ordinary web requests too, and so do not make a session.
    declares = facts.keys() - {"user_id", "project", "remote"}
    if not (events or failures or declares or (facts and any(s.kind != "other" for s in spans))):
        log.ignore("trace:no-model-call")
        return
    if starts := [span.start for span in spans if span.start and (span.facts or span.kind != "other")]:
        facts.setdefault("started_at", min(starts))
    session = Session(
        **facts | {"session_id": session_id},
        source_format=name,
        line=min(span.line for span in spans),
        absorbs=tuple(
            sorted({name for span in spans for name in (span.trace, *span.aliases)} - {session_id})
        ),
        inner_spans=inner,
        tools=tuple(sorted({tool for span in spans for tool in span.tools})),
        shows_feedback=conversation.has_human_message,
        # Without captured messages or a tool's span, a trace with no calls may only hide them.
        shows_calls=any(span.kind == "tool" or (span.kind == "model" and span.reply) for span in spans),
    )
    # A fragment with `updated_at` wins the merge where copies differ. That must hold for a failure that
    # only the tool's span knows of, and for a recorded outcome, but not for the history beside them.
    if failures:
        yield replace(session, events=tuple(failures), updated_at=0)
    if events and session.success is not None and log.source.missing_outcome == "failure":
        yield replace(session, updated_at=1)
        session = replace(session, success=None)
    if events or not failures:
        yield replace(session, events=tuple(events))
