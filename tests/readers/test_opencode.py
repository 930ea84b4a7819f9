import json
import sqlite3

from netlift.records import Call, Mark
from tests.readers.reading import endings, of_kind, only_session, said_by, tokens

START = 1780000000000
TOKENS = {"input": 5, "output": 7, "reasoning": 3, "cache": {"read": 100, "write": 0}}


def message(second, role, *parts, **fields):
    info = {"id": f"msg_{second}", "role": role, "time": {"created": START + 1000 * second}}
    if role == "assistant":
        info |= {"modelID": "atlas-2", "tokens": TOKENS}
    return {"info": info | fields, "parts": list(parts)}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name="bash", output="", error=None, **metadata):
    state = {"status": "error", "error": error} if error else {"status": "completed", "output": output}
    return {
        "type": "tool",
        "tool": name,
        "callID": "c",
        "state": state | {"input": {"command": "make"}, "metadata": metadata},
    }


def export(*messages, **fields):
    info = {"id": "ses_1", "directory": "/w/shop", "version": "1.4.3", "time": {"created": START}}
    return {"info": info | fields, "messages": list(messages)}


REJECTED = "The user rejected permission to use this specific tool call with the following feedback: Use git"
MESSAGES = [
    message(1, "user", text("Mend the build"), text("That is wrong", synthetic=True)),
    message(
        2, "assistant", tool(exit=0), tool(exit=2), tool(error=REJECTED),
        tool(error="Tool execution aborted"),
        tool(output="bash tool terminated command after exceeding timeout 5 ms", exit=None),
        tool("invalid"), tool("task", sessionId="ses_2"), {"type": "step-finish", "tokens": TOKENS},
        error={"name": "MessageAbortedError"},
    ),
    message(3, "user", text("The following tool was executed by the user", synthetic=True)),
    message(4, "assistant", tool(exit=1)),
    message(5, "user", {"type": "compaction"}),
    message(6, "assistant", text("All tests pass"), summary=True, tokens=TOKENS | {"total": 112}),
]  # fmt: skip
NEWER = [
    {"id": "msg_20", "type": "user", "time": {"created": START + 20000}, "text": "Try again"},
    {
        "id": "msg_21",
        "type": "assistant",
        "time": {"created": START + 21000},
        "model": {"id": "atlas-2"},
        "tokens": TOKENS,
        "content": [
            {
                "type": "tool",
                "id": "a",
                "name": "shell",
                "state": {"status": "completed", "structured": {"exit": 7}},
            },
            {"type": "tool", "id": "b", "name": "shell", "state": {"status": "completed", "metadata": {}}},
            {
                "type": "tool",
                "id": "c",
                "name": "edit",
                "state": {"status": "error", "error": {"type": "permission.rejected"}},
            },
        ],
    },
    {
        "id": "msg_22",
        "type": "synthetic",
        "time": {"created": START + 22000},
        "text": '<shell id="b" state="completed" command="x">\nCommand exited with code 3.\n</shell>',
    },
]


def open_store(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("""
        pragma journal_mode = wal; pragma wal_autocheckpoint = 0; pragma synchronous = off;
        create table session (id, parent_id, directory, version, time_created);
        create table message (id, session_id, data);
        create table part (id, message_id, session_id, data);
        create table session_message (id, session_id, type, seq, data);
    """)
    return database


def store(database, name, messages, parent=None):
    database.execute("insert into session values (?, ?, '/w/shop', '1.4.3', ?)", (name, parent, START))
    for number, each in enumerate(messages):
        if "info" not in each:
            row = each["id"], name, each["type"], number, json.dumps(each)
            database.execute("insert into session_message values (?, ?, ?, ?, ?)", row)
            continue
        key = each["info"]["id"]
        database.execute(
            "insert into message values (?, ?, ?)", (key, name, json.dumps(each["info"], indent=1))
        )
        rows = [(f"prt_{index}", key, name, json.dumps(part)) for index, part in enumerate(each["parts"])]
        database.executemany("insert into part values (?, ?, ?, ?)", rows)


def test_an_export_gives_each_ending_and_only_typed_words():
    session = only_session(export(*MESSAGES))
    assert endings(session) == [
        ("ok", 0), ("failed", 2), ("declined", None), ("cancelled", None), ("timeout", None),
        ("failed", None), ("ok", None),
    ]  # fmt: skip
    assert (said_by(session, "human"), said_by(session, "agent")) == (
        ["Mend the build", "Use git"],
        [None, None],
    )
    assert [mark.mark for mark in of_kind(session, Mark)] == ["interruption"]
    assert of_kind(session, Call)[-1].subagent == "ses_2"
    # The summary's total shows that its output already holds the reasoning.
    assert tokens(session) == (10, 10 + 7, 200)


def test_the_newer_messages_give_the_same_facts():
    session = only_session(export(*NEWER))
    assert endings(session) == [("failed", 7), ("failed", 3), ("declined", None)]
    assert (said_by(session, "human"), tokens(session)) == (["Try again"], (5, 10, 100))


def test_a_fork_has_only_its_new_turns_and_a_subagent_joins_its_parent():
    fork = only_session(export(*MESSAGES, *NEWER, time={"created": START + 15000}))
    assert said_by(fork, "human") == ["Try again"]
    child = only_session(export(*NEWER, id="ses_2", parentID="ses_1"))
    assert (child.session_id, child.absorbs, said_by(child, "human")) == ("ses_1", ("ses_2",), [])
    assert {event.thread for event in child.events} == {"ses_2"}
