import pytest

from netlift.records import Call
from tests.readers.reading import endings, of_kind, only_session, said_by, tokens

HEADER = {
    "version": 2, "status": "success",
    "eval": {"task": "mend", "task_id": "T", "model": "together/atlas-2", "created": "2026-06-01T09:00:00Z"},
}  # fmt: skip
USAGE = {"input_tokens": 5, "output_tokens": 7, "input_tokens_cache_read": 100, "total_tokens": 112}


def answered(span, *names, model="together/atlas-2"):
    calls = [{"id": name, "function": "bash", "arguments": {"cmd": "attachment://0"}} for name in names]
    output = {"choices": [{"message": {"content": "Done", "tool_calls": calls}}], "usage": USAGE}
    return {"event": "model", "span_id": span, "model": model, "input": [], "output": output}


def span(name, kind, parent=None):
    return {"event": "span_begin", "id": name, "type": kind, "parent_id": parent}


def ended(name, error=None):
    return {"event": "tool", "id": name, "result": "", "error": error and {"type": error, "message": "No"}}


def sample(number=1, epoch=1, score="C"):
    events = [
        span("s", "solver"), answered("s", "a", "b", "c", "d"), ended("b", "timeout"), ended("a"),
        ended("c", "approval"), span("t", "tool", "s"), span("u", "agent", "t"),
        answered("u", "e", model="small"), span("g", "scorers"), span("h", "scorer", "g"),
        answered("h", model="judge"),
    ]  # fmt: skip
    return {
        "id": number, "epoch": epoch, "input": "That is wrong, mend it", "events": events,
        "messages": [{"role": "tool", "tool_call_id": "d", "content": "Exit code 2"}],
        "attachments": {"0": "make"}, "scores": {"match": {"value": score}},
    }  # fmt: skip


LOG = HEADER | {"samples": [sample()]}


def test_a_sample_is_a_benchmark_session_without_its_grader():
    session = only_session(LOG)
    assert (session.session_id, session.task_id, session.model) == ("T/1/1", "mend/1", "atlas-2")
    assert endings(session) == [
        (None, None),
        ("timeout", None),
        ("declined", None),
        ("failed", 2),
        (None, None),
    ]
    calls = {(call.command, call.model, call.thread) for call in of_kind(session, Call)}
    assert calls == {("make", "atlas-2", "main"), ("make", "small", "agent:t")}
    assert (tokens(session), said_by(session, "human"), session.shows_feedback) == ((10, 14, 200), [], False)


@pytest.mark.parametrize(
    ("score", "success"),
    [
        ("C", True),
        ("I", False),
        ("P", False),
        (1.0, True),
        (0.5, False),
        (True, True),
        (7, None),
        ({"a": 1}, None),
        (None, None),
    ],
)
def test_the_first_score_is_the_outcome(score, success):
    assert only_session(HEADER | {"samples": [sample(score=score)]}).success is success


def test_an_old_logs_grader_is_known_by_its_step():
    events = [answered(None), {"event": "step", "type": "scorer", "action": "begin"}, answered(None)]
    assert tokens(only_session(HEADER | {"samples": [sample() | {"events": events}]})) == (5, 7, 100)
