import json
import re

import pytest

from netlift.records import Mark
from tests.readers.reading import endings, of_kind, only_session, read_bytes, said_by, tokens

HEADER = {"sessionId": "g", "projectHash": "0", "startTime": "2026-06-01T09:00:00Z"}


def entry(number, kind, content="", **fields):
    when = f"2026-06-01T09:00:0{number}Z"
    return {"id": f"m{number}", "timestamp": when, "type": kind, "content": content, **fields}


def ran(status="success", **response):
    result = [{"functionResponse": {"response": response}}]
    call = {"name": "run_shell_command", "args": {"command": "make"}, "status": status, "result": result}
    used = {"input": 100, "cached": 60, "output": 5, "thoughts": 2}
    return entry(2, "gemini", model="gem", toolCalls=[call], tokens=used)


MESSAGES = [
    entry(1, "user", [{"text": "Read @a\n--- Content from referenced files ---\nthis is wrong"}]),
    ran(output="Output: ok\nProcess Group PGID: 1"),
    entry(3, "user", "System: Please continue."),
    entry(4, "info", "Request cancelled."),
]


def test_a_document_and_json_lines_give_the_same_session():
    (document,), _ = read_bytes(json.dumps(HEADER | {"messages": MESSAGES}, indent=2).encode())
    assert document == only_session(HEADER, *MESSAGES, {"$set": {"lastUpdated": "2026-06-02"}})
    assert (said_by(document, "human"), tokens(document)) == (["Read @a"], (40, 7, 60))
    assert [mark.mark for mark in of_kind(document, Mark)] == ["interruption"]


@pytest.mark.parametrize(
    ("message", "ending"),
    [
        (ran(output="Output: no\nExit Code: 127\nSignal: 0\nBackground PIDs: (none)"), ("failed", 127)),
        (ran(output="Output: no\nExit Code: 2\nProcess Group PGID: 9"), ("failed", 2)),
        (ran(output="Output: log\nExit Code: 1\nend of log\nProcess Group PGID: 9"), ("ok", 0)),
        (ran(output="Output: \nExit Code: (none)\nSignal: 9"), ("failed", None)),
        (ran(output="Command was automatically cancelled after 5 minutes"), ("timeout", None)),
        (ran("error", error="Command rejected because it could not be parsed safely"), ("declined", None)),
        (ran("cancelled", error="[Operation Cancelled]"), ("cancelled", None)),
        (ran("error", error="Output: sudo is not allowed\nExit Code: 1"), ("failed", 1)),
        (ran("executing"), (None, None)),
    ],
)  # fmt: skip
def test_success_is_not_an_exit_code_of_zero(message, ending):
    assert endings(only_session(HEADER, message)) == [ending]


def test_a_repeated_id_replaces_and_a_rewind_drops():
    said = [
        entry(1, "user", "draft"),
        entry(1, "user", "one"),
        entry(2, "user", "two"),
        entry(3, "user", "x"),
    ]
    session = only_session(HEADER, *said, {"$rewindTo": "m2"}, entry(4, "user", "four"))
    assert said_by(session, "human") == ["one", "four"]


def test_a_sub_agent_has_no_human():
    session = only_session(HEADER | {"kind": "subagent"}, entry(1, "user", "That is wrong"))
    assert (said_by(session, "parent"), session.shows_feedback) == (["That is wrong"], False)


def test_one_odd_message_does_not_lose_the_document():
    messages = [7, entry(1, "user", "Hello"), entry(2, "gemini", "Hi", tokens="many")]
    assert said_by(only_session(HEADER | {"messages": messages}), "agent") == ["Hi"]


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_respelled_keys_give_the_same_session(case):
    clean = HEADER | {"messages": MESSAGES}
    typed = re.sub(r'"\w+":', lambda key: case(re.sub("([A-Z])", r"_\1", key[0])), json.dumps(clean))
    assert only_session(json.loads(typed)) == only_session(clean)


def test_history_written_again_counts_once_and_can_be_rewound():
    def copies(start):
        said = [("user", "yes"), ("gemini", "Done."), ("user", "yes"), ("gemini", "Done.")]
        return [entry(start + n, kind, [{"text": text}]) for n, (kind, text) in enumerate(said)]

    first = [each | {"model": "atlas"} if each["type"] == "gemini" else each for each in copies(1)]
    masked, compressed = copies(10), copies(20)
    later = [entry(30, "user", "yes"), entry(31, "gemini", "Done.") | {"model": "atlas"}]
    log = [
        HEADER,
        *first,
        *masked,
        {"$set": {"messages": masked}},
        {"$set": {"messages": compressed}},
        *later,
    ]
    assert said_by(only_session(*log), "human") == ["yes"] * 3
    # Only the oldest messages are left out here, and the others keep their ids.
    assert said_by(only_session(*log, {"$set": {"messages": later}}), "human") == ["yes"] * 3
    assert said_by(only_session(*log, {"$rewindTo": compressed[2]["id"]}), "human") == ["yes"]
