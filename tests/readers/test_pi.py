from netlift.records import Call, Mark
from tests.readers.reading import (
    endings,
    inspected,
    lines,
    of_kind,
    only_session,
    read_bytes,
    said_by,
    tokens,
)

HEADER = {"type": "session", "version": 3, "id": "p1", "timestamp": "2026-06-01T09:00:00Z", "cwd": "/w/shop"}


def entry(second, role, content, **fields):
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    message = {"role": role, "content": content, **fields}
    when = f"2026-06-01T09:00:{second:02}Z"
    return {"type": "message", "id": f"e{second}", "parentId": None, "timestamp": when, "message": message}


def reply(second, *commands, model="atlas-2", stop="toolUse"):
    blocks = [
        {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": each}} for each in commands
    ]
    usage = {"input": 5, "output": 7, "cacheRead": 100, "cacheWrite": 0, "cost": {"total": 0.01}}
    return entry(second, "assistant", blocks or "Done.", model=model, usage=usage, stopReason=stop)


def result(second, text, failed=True, **fields):
    return entry(second, "toolResult", text, toolCallId="c", isError=failed, **fields)


SESSION = [
    HEADER,
    entry(1, "user", "Mend the build"),
    reply(2, "cat log", "make", "sleep 9", "yes", "ls"),
    result(3, "Command exited with code 9", failed=False),
    result(4, "no rule\n\nCommand exited with code 2"),
    result(5, "Command timed out after 5 seconds"),
    result(6, "y\n\nCommand aborted"),
    result(7, "Skipped due to queued user message."),
    entry(8, "bashExecution", [], command="false", exitCode=1),
    entry(9, "user", '<skill name="tidy" location="/s">\nNever guess.\n</skill>\n\nthe tests'),
    reply(10, "rm x", stop="aborted"),
    {"type": "compaction", "id": "k", "timestamp": "2026-06-01T09:00:11Z", "summary": "That is wrong"},
]


def test_commands_end_as_pi_reports_and_only_typed_words_are_human():
    session = only_session(*SESSION)
    assert endings(session) == [("ok", 0), ("failed", 2), ("timeout", None), *[("cancelled", None)] * 3]
    assert (said_by(session, "human"), said_by(session, "harness")) == (
        ["Mend the build"],
        ["/skill:tidy the tests"],
    )
    assert [mark.mark for mark in of_kind(session, Mark)] == ["interruption"]
    assert (tokens(session), session.folder, session.unknown_records) == ((10, 14, 200), "/w/shop", 0)


def test_a_request_that_failed_before_any_answer_is_no_reply():
    failed = entry(2, "assistant", [], model="other", stopReason="error", errorMessage="overloaded")
    session = only_session(HEADER, entry(1, "user", "Go"), failed, {"type": "novelty"})
    assert (said_by(session, "agent"), session.unknown_records) == ([], 1)
    assert [mark.mark for mark in of_kind(session, Mark)] == ["api_error"]


def test_a_subagent_is_a_thread_with_its_own_model():
    inner = [each["message"] for each in (entry(0, "user", "You broke it"), reply(0, "make", model="small"))]
    session = only_session(
        HEADER, reply(2, "x"), result(3, "ok", False, details={"results": [{"messages": inner}]})
    )
    assert (said_by(session, "human"), said_by(session, "parent")) == ([], ["You broke it"])
    assert [(call.thread == "main", call.model) for call in of_kind(session, Call)] == [
        (True, "atlas-2"),
        (False, "small"),
    ]


def test_a_fork_has_only_its_new_turns_even_if_its_parent_goes_on(tmp_path):
    fork = HEADER | {"id": "p0", "timestamp": "2026-06-01T09:00:20Z", "parentSession": "/x/p1.jsonl"}
    (tmp_path / "a.jsonl").write_bytes(lines(*SESSION, entry(50, "user", "More"), reply(51)))
    (tmp_path / "b.jsonl").write_bytes(
        lines(fork, *SESSION[1:], entry(21, "user", "Another way"), reply(22, "ls"))
    )
    found = {name: (each.human_turns, each.tool_calls) for name, each in inspected(tmp_path).items()}
    assert found == {"p1": (2, 6), "p0": (1, 1)}


def test_another_agents_entries_with_the_same_keys_are_not_claimed():
    other = entry(1, "assistant", [{"type": "tool_use", "id": "c", "name": "Execute", "input": {}}])
    assert read_bytes(lines(HEADER | {"type": "session_start"}, other))[1].source_format != "pi"
