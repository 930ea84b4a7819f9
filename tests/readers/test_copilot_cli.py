import pytest

from netlift.records import Call, Mark, Message
from tests.readers.reading import endings, of_kind, only_session, said_by, tokens

CONTEXT = {"cwd": "/w/shop", "repository": "acme/shop", "branch": "main"}


def events(*pairs):
    start = ("session.start", {"sessionId": "c1", "selectedModel": "auto", "context": CONTEXT})
    return [
        {"type": kind, "data": data, "id": f"e{number}", "timestamp": 1780000000 + number}
        for number, (kind, data) in enumerate((start, *pairs))
    ]


def reply(*names, tool="bash", arguments=None, **fields):
    requests = [
        {"toolCallId": name, "name": tool, "arguments": arguments or {"command": name}} for name in names
    ]
    return "assistant.message", {
        "content": "",
        "model": "atlas-2",
        "outputTokens": 10,
        "toolRequests": requests,
        **fields,
    }


def done(name, text, **fields):
    return "tool.execution_complete", {
        "toolCallId": name,
        "success": True,
        "result": {"content": text},
        **fields,
    }


def running(shell):
    return f"<command with shellId: {shell} is still running after 30 seconds. Use read_bash to wait.>"


def shutdown(requests, sent, written, read):
    usage = {"inputTokens": sent, "outputTokens": written, "cacheReadTokens": read, "cacheWriteTokens": 0}
    return "session.shutdown", {
        "modelMetrics": {"atlas-2": {"requests": {"count": requests}, "usage": usage}}
    }


REFUSAL = {"kind": "denied-interactively-by-user", "feedback": "Not that folder"}
SESSION = events(
    ("user.message", {"content": "Mend the build", "transformedContent": "<reminder>x</reminder>"}),
    reply(*"abcdefg"),
    ("tool.execution_start", {"toolCallId": "a", "toolName": "bash", "arguments": {"command": "a"}}),
    done("b", "no rule\n<exited with exit code 2>"),
    done("a", "<exited with exit code 9>\n<shellId: 0 completed with exit code 0>"),
    done("c", running(1)),
    done("d", running(2)),
    done("e", running(3)),
    ("permission.completed", {"toolCallId": "f", "result": REFUSAL}),
    ("tool.execution_complete", {"toolCallId": "f", "success": False, "error": {"message": "No"}}),
    reply("p", tool="read_bash", arguments={"shellId": "1"}),
    done("p", "<shellId: 1 completed with exit code 1>"),
    reply("s", tool="stop_bash", arguments={"shellId": "2"}),
    done("s", "<command with id: 2 stopped>"),
    (
        "system.notification",
        {"content": "Ended", "kind": {"type": "shell_completed", "shellId": "3", "exitCode": 0}},
    ),
    ("abort", {"reason": "user_initiated"}),
    ("user.message", {"content": "Keep going", "isAutopilotContinuation": True}),
    ("user.message", {"content": "Never guess", "source": "skill-tidy"}),
    ("tool.user_requested", {"toolCallId": "u", "toolName": "bash"}),
    ("tool.execution_start", {"toolCallId": "u", "toolName": "bash", "arguments": {"command": "false"}}),
    shutdown(3, 1000, 30, 700),
)


def test_each_command_gets_its_own_ending_however_late():
    session = only_session(*SESSION)
    assert endings(session) == [
        ("ok", 0), ("failed", 2), ("failed", 1), ("cancelled", None), ("ok", 0), ("declined", None),
        ("cancelled", None), ("ok", None),
    ]  # fmt: skip
    assert said_by(session, "human") == ["Mend the build", "Not that folder"]
    assert [mark.mark for mark in of_kind(session, Mark)] == ["interruption"]
    assert (session.remote, tokens(session)) == ("https://github.com/acme/shop", (300, 30, 700))
    assert [each.input_tokens for each in of_kind(session, Message) if each.model] == [100] * 3


@pytest.mark.parametrize("second", [shutdown(2, 300, 20, 0), shutdown(3, 400, 30, 0)])
def test_a_resumed_sessions_tokens_count_once_whether_or_not_its_totals_start_again(second):
    resumed = events(reply(), shutdown(1, 100, 10, 0), ("session.resume", {}), reply(), reply(), second)
    assert tokens(only_session(*resumed)) == (400, 30, 0)


def test_receipts_replace_the_totals_that_follow_them():
    receipt = "session.usage_record", {"usage": {"model": "atlas-2", "inputTokens": 100, "outputTokens": 10}}
    assert tokens(only_session(*events(receipt, reply(), shutdown(1, 100, 10, 0)))) == (100, 10, 0)


def test_a_subagent_keeps_its_model_and_an_old_reply_takes_that_of_its_result():
    scolding = "user.message", {"content": "You broke it", "parentToolCallId": "a"}
    inner = reply("b", model="small", parentToolCallId="a")
    session = only_session(*events(reply("a", model=None), scolding, inner, done("a", "", model="atlas-2")))
    assert said_by(session, "parent") == ["You broke it"]
    assert [(call.thread, call.model) for call in of_kind(session, Call)] == [
        ("main", "atlas-2"),
        ("a", "small"),
    ]
    assert session.events[0].model == "atlas-2"
