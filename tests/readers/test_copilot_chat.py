import json

from netlift.records import Call, Mark
from tests.readers.reading import endings, lines, of_kind, only_session, read_bytes, said_by


def terminal(command, code=None, allowed=1, **fields):
    facts = {
        "kind": "terminal",
        "commandLine": {"original": command},
        "terminalCommandState": {"exitCode": code},
    }
    return {
        "kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolCallId": f"own-{command}",
        "isConfirmed": {"type": allowed}, "isComplete": True, "toolSpecificData": facts, **fields,
    }  # fmt: skip


def request(number, words, *parts, **fields):
    base = {"requestId": f"r{number}", "timestamp": 1780000000000 + number, "modelId": "copilot/atlas-2"}
    return base | {"message": {"text": words}, "response": list(parts)} | fields


def asked(name, tool="run_in_terminal"):
    return {"id": f"{name}__vscode-1", "name": tool, "arguments": json.dumps({"command": name})}


ROUNDS = {
    "toolCallRounds": [
        {"toolCalls": [asked("make"), asked("ls")]},
        {"toolCalls": [asked("rm x"), asked("e", "apply_patch")]},
    ],
    "toolCallResults": {
        "e__vscode-1": {"content": [{"value": {"node": {"children": [{"text": "Applying patch failed"}]}}}]}
    },
}
REQUESTS = [
    request(
        1, "Mend the build", terminal("ls", 0), terminal("make", 2), terminal("rm x", allowed=5),
        terminal("pwd", 0, subAgentInvocationId="s"), {"value": "Done."}, {"kind": "thinking", "value": "Hm"},
        result={"metadata": ROUNDS}, vote=0,
    ),
    request(2, "@agent Try Again", terminal("make", 1), confirmation="Try Again", modelState={"value": 2}),
    request(3, "Thanks", {"value": "Gladly."}, modelId="copilot/auto", result={"details": "GPT-5 mini • 0x"}),
]  # fmt: skip
CHAT = {"version": 3, "sessionId": "v1", "creationDate": 1780000000000, "requests": REQUESTS}
CHANGES = [
    {"kind": 0, "v": CHAT | {"requests": []}},
    {
        "kind": 2,
        "k": ["requests"],
        "v": [REQUESTS[0] | {"vote": 1, "response": [terminal("ls", 0), {"value": "Do"}]}],
    },
    {"kind": 2, "k": ["requests", 0, "response"], "i": 1, "v": REQUESTS[0]["response"][1:]},
    {"kind": 1, "k": ["requests", 0, "vote"], "v": 0},
    {"kind": 2, "k": ["requests"], "v": [REQUESTS[1], REQUESTS[2] | {"vote": 1}]},
    {"kind": 3, "k": ["requests", 2, "vote"]},
]


def test_a_call_that_is_stored_twice_counts_once_with_its_exit_code():
    session = only_session(CHAT)
    assert endings(session) == [
        ("failed", 2),
        ("ok", 0),
        ("declined", None),
        ("failed", None),
        ("ok", 0),
        ("failed", 1),
    ]
    assert [call.command for call in of_kind(session, Call) if call.thread != "main"] == ["pwd"]
    assert (said_by(session, "human"), said_by(session, "agent")) == (
        ["Mend the build", "Thanks"],
        ["Done.", None, "Gladly."],
    )
    assert [(mark.mark, mark.value) for mark in of_kind(session, Mark)] == [
        ("button", "down"),
        ("interruption", None),
    ]
    assert {event.model for event in session.events} == {None, "atlas-2", "gpt-5-mini"}


def test_the_log_of_changes_gives_what_the_document_does():
    assert only_session(*CHANGES) == only_session(CHAT)


def test_a_change_to_a_part_that_is_missing_is_rejected_alone():
    (session,), account = read_bytes(lines(*CHANGES, {"kind": 1, "k": ["requests", 9, "vote"], "v": 1}))
    assert ([reject.line for reject in account.rejects], session) == ([7], only_session(CHAT))
