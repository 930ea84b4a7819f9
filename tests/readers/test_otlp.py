import json

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from netlift.readers.conversation import traces
from netlift.records import Mark
from netlift.workspace import Workspace
from tests.logs import built, perform, write_log
from tests.readers.reading import endings, lines, of_kind, only_session, read_bytes, said_by, tokens

START = 1_780_000_000 * 10**9


def span(number, attributes, trace="a", parent=None, **fields):
    pairs = [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attributes.items()
    ]
    return {
        "traceId": trace * 32,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": str(START + number * 10**9),
        "endTimeUnixNano": str(START + number * 10**9 + 10**8),
        "attributes": pairs,
        **fields,
    }


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(sent=(), returned=None, used=10):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "atlas",
        "gen_ai.usage.input_tokens": used,
        "gen_ai.usage.output_tokens": 1,
    }
    words = {"gen_ai.input.messages": json.dumps(sent), "gen_ai.output.messages": json.dumps([returned])}
    return attributes | (words if sent else {})


ASKS = {
    "role": "assistant",
    "parts": [{"type": "tool_call", "id": "c1", "name": "book", "arguments": {"n": 1}}],
}
HEARS = {
    "role": "tool",
    "parts": [{"type": "tool_call_response", "id": "c1", "response": "The seat is taken"}],
}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "book", "gen_ai.tool.call.id": "c1"}
TALK = [
    says("user", "Book it"),
    ASKS,
    HEARS,
    says("assistant", "Done"),
    says("user", "No"),
    says("assistant", "Done"),
    says("user", "No"),
]
NAMED = {"gen_ai.conversation.id": "talk"}


def genai(named=NAMED):
    """Three turns in three traces. The roots always name the conversation."""
    root = NAMED | {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 999}
    return [
        span(1, root),
        span(2, named | chat(TALK[:1], ASKS), parent=1),
        span(3, named | TOOL, parent=1, status={"code": 2}),
        span(4, named | chat(TALK[:3], TALK[3]), parent=1),
        span(5, root, "b"),
        span(6, named | chat(TALK[:5], TALK[5]), "b", parent=5),
        span(7, root, "c"),
        span(8, named | chat(TALK, says("assistant", "Sorry")), "c", parent=7),
    ]


def openinference():
    shared = {"session.id": "inferred", "openinference.span.kind": "LLM", "llm.model_name": "atlas"}
    shared |= {"llm.token_count.prompt": 10, "llm.tools.0.tool.json_schema": '{"function": {"name": "book"}}'}
    call = {
        "role": "assistant",
        "tool_calls.0.tool_call.id": "c1",
        "tool_calls.0.tool_call.function.name": "book",
    }
    call["tool_calls.0.tool_call.function.arguments"] = '{"n": 1}'
    talk = [
        {"role": "user", "content": "Book it"},
        call,
        {"role": "tool", "tool_call_id": "c1", "content": "Taken"},
    ]
    talk.append(
        {
            "role": "assistant",
            "contents.0.message_content.type": "text",
            "contents.0.message_content.text": "Sorry",
        }
    )

    def flat(name, messages):
        return {
            f"llm.{name}.{n}.message.{key}": v for n, each in enumerate(messages) for key, v in each.items()
        }

    tool = {
        "session.id": "inferred",
        "openinference.span.kind": "TOOL",
        "tool.name": "book",
        "input.value": "{'n': 1}",
    }
    return [
        span(11, shared | flat("input_messages", talk[:1]) | flat("output_messages", talk[1:2]), "d"),
        span(12, tool, "d", status={"code": "STATUS_CODE_ERROR", "message": "Taken"}),
        span(13, shared | flat("input_messages", talk[:3]) | flat("output_messages", talk[3:]), "d"),
    ]


def test_repeated_history_counts_once_and_a_parents_tokens_not_at_all():
    session = only_session(export(*genai(named={})))
    assert (session.session_id, said_by(session, "human")) == ("talk", ["Book it", "No", "No"])
    assert (endings(session), tokens(session)) == ([("failed", None)], (40, 4, 0))


def test_openinference_pairs_a_tools_span_with_its_request():
    session = only_session(export(*openinference()))
    assert (endings(session), session.tools) == ([("failed", None)], ("book",))
    assert [text for text in said_by(session, "agent") if text] == ["Sorry"]


def test_every_container_gives_the_same_events():
    tempo = {"batches": [{"instrumentationLibrarySpans": [{"spans": genai()}]}]}
    exporter = lines(*(export(each) for each in reversed(genai())))
    layouts = [
        lines(export(*genai())),
        lines([export(*genai())]),
        lines(tempo),
        lines({"trace": tempo}),
        exporter,
    ]
    assert len({session.events for data in layouts for session in read_bytes(data)[0]}) == 1


def test_a_model_span_around_another_adds_no_tokens():
    spans = span(1, chat()), span(2, {}, parent=1), span(3, chat(TALK[:1], TALK[3]), parent=2)
    assert tokens(only_session(export(*spans))) == (10, 1, 0)


def test_spans_without_text_show_no_feedback_and_equal_counts_stay_two():
    session = only_session(export(span(1, chat()), span(2, chat())))
    assert (session.shows_feedback, session.shows_calls, tokens(session)) == (False, False, (20, 2, 0))


def test_the_same_words_sent_alone_in_two_traces_are_two_turns():
    spans = [span(n, NAMED | chat([says("user", "No")], TALK[3]), trace) for n, trace in enumerate("ab", 1)]
    session = only_session(export(*spans))
    assert (said_by(session, "human"), tokens(session)) == (["No", "No"], (20, 2, 0))


def test_one_call_id_in_two_rounds_is_two_calls():
    sent = [TALK[0], ASKS, HEARS, ASKS]
    spans = [
        *(span(1, chat(sent[:1], ASKS)), span(2, TOOL, status={"code": 2})),
        *(span(3, chat(sent[:3], ASKS)), span(4, TOOL), span(5, chat([*sent, HEARS], TALK[3]))),
    ]
    assert endings(only_session(export(*spans))) == [("failed", None), ("ok", None)]


def test_a_model_inside_a_tool_is_a_sub_agent():
    inner = span(3, chat([says("user", "That is wrong")], TALK[3]), parent=2)
    session = only_session(export(span(1, chat(TALK[:1], ASKS)), span(2, TOOL), inner))
    assert (said_by(session, "human"), said_by(session, "parent")) == (["Book it"], ["That is wrong"])


def test_a_failed_model_call_is_an_api_error():
    session = only_session(export(span(1, chat(), status={"code": 2, "message": "overloaded"})))
    assert [(mark.mark, mark.text) for mark in of_kind(session, Mark)] == [("api_error", "overloaded")]


def test_attributes_can_be_mapped():
    own = {"app.chat": "mine", "metadata": '{"who": "u1", "result": "passed"}'}
    fields = {"session": "app.chat", "user": "metadata.who", "outcome": "metadata.result"}
    session = only_session(export(span(1, own), span(2, chat(), parent=1)), fields=fields)
    assert (session.session_id, session.user_id, session.success) == ("mine", "u1", True)


def test_a_broken_span_costs_only_itself():
    (session,), account = read_bytes(
        lines(export({"name": "x"}, span(1, chat()), span(2, chat(), status="?")))
    )
    assert (tokens(session), account.ignored) == ((20, 2, 0), {"unreadable:spans": 1, "unreadable:status": 1})


def test_a_large_file_is_not_held_whole(monkeypatch):
    monkeypatch.setattr(traces, "HELD_BYTES", 2000)
    sessions, _ = read_bytes(lines(*(export(span(n, NAMED | chat(), f"{n:x}")) for n in range(1, 16))))
    assert len(sessions) > 2
    assert sum(tokens(session)[0] for session in sessions) == 150


def test_a_conversation_names_the_traces_whose_other_spans_may_be_elsewhere():
    root, child = (only_session(export(each)) for each in genai(named={})[:2])
    assert root.absorbs == (child.session_id,)


def written_by_the_sdk():
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    start = provider.get_tracer("agent").start_as_current_span
    with start("invoke_agent", attributes={"gen_ai.conversation.id": "sdk", "user.id": "u1"}):
        with start("chat atlas", attributes=chat(TALK[:1], ASKS)):
            pass
        with start("execute_tool book", attributes=TOOL) as tool:
            tool.set_status(StatusCode.ERROR, "taken")
        with start("chat atlas", attributes=chat(TALK[:3], TALK[3], used=25)):
            pass
    return MessageToDict(encode_spans(exporter.get_finished_spans()))


EVENTS = """
    select turn, coalesce(author, tool), text, status, input_tokens from landed.events
    where session_id = '{}' order by seq
"""


@pytest.fixture(scope="module")
def assembled(tmp_path_factory):
    """The same spans in one file, and one in each. Only the roots, which land last, name a conversation."""
    folder, spans = tmp_path_factory.mktemp("otlp"), [*genai(named={}), *openinference()]
    write_log(folder / "whole/spans.jsonl", export(*spans), written_by_the_sdk())
    for number, each in enumerate(reversed(spans)):
        part = "split" if each["parentSpanId"] else "roots"
        write_log(folder / f"{part}/{number:02}.json", export(each))
    homes = {name: Workspace(folder / f"{name}-home") for name in ("whole", "split")}
    for name, workspace in homes.items():
        perform(workspace, ["land", "label"], folder / name)
    perform(homes["split"], ["land", "label"], folder / "roots")
    return homes


@pytest.mark.parametrize("session_id", ["talk", "inferred"])
def test_spans_in_many_files_assemble_as_they_do_in_one(assembled, session_id):
    whole, split = (built(workspace, EVENTS.format(session_id)) for workspace in assembled.values())
    assert split == whole
    assert [row[3] for row in split if row[1] == "book"] == ["failed"]


def test_a_trace_that_joined_its_conversation_is_no_session_of_its_own(assembled):
    assert built(assembled["split"], "select session_id from landed.sessions order by 1") == [
        ("inferred",),
        ("talk",),
    ]


def test_a_web_request_with_a_user_is_no_session():
    assert read_bytes(lines(export(span(1, {"user.id": "u1"}))))[0] == []


def test_what_the_real_sdk_writes_lands(assembled):
    assert built(assembled["whole"], EVENTS.format("sdk")) == [
        (1, "human", "Book it", None, None),
        (1, "agent", None, None, 10),
        (1, "book", None, "failed", None),
        (1, "agent", None, None, 25),
        (1, "agent", "Done", None, None),
    ]
    query = "select user_key is not null, shows_feedback from landed.sessions where session_id = 'sdk'"
    assert built(assembled["whole"], query) == [(True, True)]


def test_messages_sent_as_log_records_join_their_span():
    def logged(name, text):
        body = {"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": text}}]}}
        return {"traceId": "a" * 32, "spanId": f"{1:016x}", "eventName": name, "body": body}

    records = [logged("gen_ai.user.message", "Book it"), logged("gen_ai.choice", "Booked.")]
    session = only_session(
        {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}, export(span(1, chat()))
    )
    assert (said_by(session, "human"), tokens(session)) == (["Book it"], (10, 1, 0))
    assert "Booked." in said_by(session, "agent")
