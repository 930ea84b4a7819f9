from netlift.records import Mark
from tests.readers.reading import endings, of_kind, only_session, said_by, tokens


def record(second, kind, *parts, **fields):
    when = f"2026-06-01T09:00:{second:02}Z"
    base = {"uuid": f"u{second}", "parentUuid": None, "sessionId": "q1", "timestamp": when, "type": kind}
    message = {"message": {"role": "user", "parts": list(parts)}} if parts else {}
    return base | {"cwd": "/w/shop", "version": "0.9.0"} | message | fields


def request(name):
    return {"functionCall": {"id": name, "name": "run_shell_command", "args": {"command": name}}}


def result(second, name, status, **response):
    part = {"functionResponse": {"id": name, "name": "run_shell_command", "response": response}}
    return record(second, "tool_result", part, toolCallResult={"callId": name, "status": status})


def ran(output, code):
    return f"Command: x\nOutput: {output}\nExit Code: {code}\nSignal: (none)\nProcess Group PGID: 7"


USAGE = {
    "promptTokenCount": 100, "candidatesTokenCount": 30, "cachedContentTokenCount": 60,
    "thoughtsTokenCount": 10, "totalTokenCount": 130,
}  # fmt: skip
SESSION = [
    record(1, "user", {"text": "Mend the build"}, {"text": "--- Content from referenced files ---\nwrong"}),
    record(
        2,
        "assistant",
        {"text": "Hm", "thought": True},
        *map(request, "abcd"),
        model="qwen3",
        usageMetadata=USAGE,
    ),
    result(3, "b", "success", output=ran("no rule", 2)),
    result(4, "a", "success", output=ran("log\nExit Code: 9\nSignal: 0", 0)),
    result(5, "c", "cancelled", error="[Operation Cancelled] Reason: User did not allow tool call"),
    result(6, "d", "success", output="Command timed out after 5ms before it could complete."),
    record(7, "user", {"text": "The task failed"}, subtype="notification"),
    record(8, "system", subtype="chat_compression", systemPayload={"compressedHistory": [{"parts": []}]}),
    record(
        9, "system", subtype="ui_telemetry", systemPayload={"uiEvent": {"event.name": "qwen-code.api_error"}}
    ),
]


def test_a_recording_is_not_taken_for_claude_codes():
    session = only_session(*SESSION)
    assert (session.source_format, session.folder, session.harness_version) == (
        "qwen-code",
        "/w/shop",
        "0.9.0",
    )
    assert endings(session) == [("ok", 0), ("failed", 2), ("declined", None), ("timeout", None)]
    assert (said_by(session, "human"), said_by(session, "agent")) == (["Mend the build"], [None])
    assert tokens(session) == (40, 30, 60)
    assert [mark.mark for mark in of_kind(session, Mark)] == ["api_error"]
    assert only_session(SESSION[-1], *SESSION[:2]).source_format == "qwen-code"


def test_thoughts_that_the_total_counts_apart_are_output():
    reply = record(2, "assistant", {"text": "Done"}, usageMetadata=USAGE | {"totalTokenCount": 140})
    assert tokens(only_session(reply)) == (40, 40, 60)


def test_a_branch_has_only_its_new_turns_and_a_subagent_no_human():
    copied = [each | {"forkedFrom": {"sessionId": "q0"}} for each in SESSION]
    assert said_by(only_session(*copied, record(20, "user", {"text": "Again"})), "human") == ["Again"]
    child = only_session(*(each | {"isSidechain": True, "agentId": "a"} for each in SESSION))
    assert (said_by(child, "parent"), child.shows_feedback) == (["Mend the build"], False)


def test_the_first_versions_wrote_gemini_clis_format():
    reply = {"id": "m", "type": "qwen", "content": "Done", "model": "qwen3"}
    session = only_session({"sessionId": "q1", "projectHash": "h", "messages": [reply]})
    assert (said_by(session, "agent"), session.components) == (["Done"], {"harness": "qwen-code"})


def test_a_commands_template_is_not_a_persons_words():
    invoked = record(1, "system", systemPayload={"rawCommand": "/review 7", "sentToModel": True})
    session = only_session(
        invoked, record(2, "user", {"text": "Never guess"}), record(3, "user", {"text": "Hi"})
    )
    assert (said_by(session, "harness"), said_by(session, "human")) == (["/review 7"], ["Hi"])
