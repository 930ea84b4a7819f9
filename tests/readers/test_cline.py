import json

from netlift.config.sources import Source
from netlift.landing.discovery import discover
from netlift.landing.file_reader import FileReader
from netlift.records import Call, Mark
from tests.readers.reading import endings, of_kind, only_session, read_bytes, said_by, tokens

START = 1780000000000


def task(*items, **fields):
    return [
        {"ts": START + 1000 * number, "type": "say", "say": kind, **fields}
        | {"text": text if isinstance(text, str) else json.dumps(text)}
        for number, (kind, text) in enumerate(items)
    ]


def sent(*texts, **fields):
    request = {"request": "\n\n".join(texts)} if texts else {}
    return "api_req_started", {"tokensIn": 110, "tokensOut": 7, "cacheReads": 100, **request, **fields}


DETAILS = "<environment_details>\n<model>atlas-2</model>\n# Current Working Directory (/w/shop) Files\n"
TASK = task(
    ("task", "Mend the build"),
    sent("<task>Mend the build</task>", DETAILS),
    ("text", "Looking."),
    ("command", "makeREQ_APP"),
    ("tool", {"tool": "readFile", "path": "log"}),
    ("command", "ls"),
    ("command", "rm x"),
    ("user_feedback", "Keep that file"),
    sent(
        "[execute_command for 'make'] Result:\nCommand failed with exit code 2.\nOutput:\nno rule",
        "[read_file for 'log'] Result:\n1 | The user denied this operation.",
        "[replace_in_file for 'a.py'] Result:\nThe tool execution failed with the following error:",
        "[execute_command for 'ls'] Result:\nCommand executed.\nOutput:\nCommand failed with exit code 9.",
        "[execute_command for 'rm x'] Result:\nThe user denied this operation.",
    ),
    ("followup", {"question": "Which?", "options": ["The wrong one"]}),
    ("user_feedback", "The wrong one"),
    sent("[ask_followup_question for 'Which?'] Result:\nThe wrong one", cancelReason="user_cancelled"),
    ("resume_task", ""),
    modelInfo={"modelId": "atlas-2"},
)


def stored(second, role, *blocks, **fields):
    return {"id": f"m{second}", "role": role, "ts": START + 1000 * second, "content": list(blocks), **fields}


def words(text):
    return {"type": "text", "text": text}


def use(name, tool, **arguments):
    return {"type": "tool_use", "id": name, "name": tool, "input": arguments}


def answer(name, content, **fields):
    return {"type": "tool_result", "tool_use_id": name, "content": content, **fields}


DENIED = {"error": "User denied the tool execution Feedback:\n<feedback>\nUse git\n</feedback>"}
CORE = {
    "version": 1,
    "agent": "lead",
    "sessionId": "k1",
    "messages": [
        stored(
            1, "user", words('<user_input mode="act"><mode_notice>Switched</mode_notice>Mend it</user_input>')
        ),
        stored(
            2,
            "assistant",
            use("a", "run_commands", commands=["ls", {"command": "make", "args": ["all"]}]),
            use("b", "editor", path="a.py"),
            use("c", "run_commands", commands=["rm x"]),
            modelInfo={"id": "atlas-2"},
            metrics={"inputTokens": 110, "outputTokens": 7, "cacheReadTokens": 100},
        ),
        stored(
            3,
            "user",
            answer(
                "a",
                [{"result": "x", "success": True}, {"error": "Command exited with code 2", "success": False}],
            ),
            answer("b", json.dumps({"error": "No match", "success": False})),
            answer("c", json.dumps(DENIED), is_error=True),
        ),
        stored(4, "user", words("The user said: wrong"), metadata={"kind": "compaction_summary"}),
    ],
}


def test_a_tasks_calls_take_their_results_from_the_next_request():
    (session,), _ = read_bytes(json.dumps(TASK).encode())
    assert endings(session) == [
        ("failed", 2),
        ("ok", None),
        (None, None),
        ("declined", None),
        ("failed", None),
    ]
    assert of_kind(session, Call)[0].command == "make"
    assert (said_by(session, "human"), said_by(session, "agent")) == (
        ["Mend the build", "Keep that file"], ["Looking.", "Which?", None],
    )  # fmt: skip
    assert [mark.mark for mark in of_kind(session, Mark)] == ["interruption"]
    assert (tokens(session), session.folder) == ((330, 21, 300), "/w/shop")


def test_a_roo_task_is_read_with_the_files_beside_it(tmp_path):
    name, parent = (f"0000000{digit}-0000-0000-0000-000000000000" for digit in "12")
    failed = "Command executed in terminal within working directory '/w'. Look.\nExit code: 1\nOutput:"
    files = {
        "ui_messages": task(
            ("text", "Mend it"), sent(), ("command", "make"), sent(), ("completion_result", "Done")
        ),
        "api_conversation_history": [
            stored(1.1, "user", words("Mend it"), words(DETAILS)),
            stored(2, "assistant", use("a", "execute_command", command="make")),
            stored(3.1, "user", answer("a", failed)),
        ],
        "history_item": {"id": name, "parentTaskId": parent},
    }
    (tmp_path / name).mkdir()
    for stem, content in files.items():
        (tmp_path / name / f"{stem}.json").write_text(json.dumps(content))
    (file,) = discover(Source(path=str(tmp_path)), tmp_path)
    (session,) = FileReader(file, require_consent=False).sessions()
    assert (session.session_id, session.components) == (parent, {"harness": "roo-code"})
    assert [(call.thread, call.model, call.exit_code) for call in of_kind(session, Call)] == [
        (name, "atlas-2", 1)
    ]
    assert (said_by(session, "parent"), tokens(session)) == (["Mend it"], (20, 14, 200))


def test_each_command_of_a_list_is_a_call_with_its_own_result():
    session = only_session(CORE)
    assert [call.command for call in of_kind(session, Call)] == ["ls", "make all", None, "rm x"]
    assert endings(session) == [("ok", 0), ("failed", 2), ("failed", None), ("declined", None)]
    assert (said_by(session, "human"), tokens(session)) == (["Mend it", "Use git"], (10, 7, 100))


def test_a_subagent_joins_its_parent_and_a_compacted_copy_is_no_session():
    child = only_session(CORE | {"agent": "subagent", "sessionId": "k1__scout"})
    assert (child.session_id, said_by(child, "human")) == ("k1", [])
    assert read_bytes(json.dumps({"source_message_count": 4, "messages": CORE["messages"]}).encode())[0] == []


def test_history_that_was_imported_from_an_older_task_is_left_out():
    notice = {"role": "user", "content": "Warning: this is a legacy conversation, with other tools."}
    resumed = only_session(
        CORE | {"messages": [*CORE["messages"], notice, stored(9, "user", words("Go on"))]}
    )
    assert (len(resumed.events), said_by(resumed, "human")) == (1, ["Go on"])
