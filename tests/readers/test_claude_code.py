import csv
import tracemalloc

import pytest

from netlift.records import Call, Mark, Message
from tests.readers.reading import inspected, lines, of_kind, only_session, read_bytes

REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def reply(block, reply_id="r1", model="big", prompt=10, output=1, **fields):
    usage = {"input_tokens": prompt, "output_tokens": output}
    return {
        "type": "assistant",
        "message": {"id": reply_id, "model": model, "content": [block], "usage": usage},
        **fields,
    }


def text(words):
    return {"type": "text", "text": words}


def use(call_id, name="Bash", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments or {"command": "make"}}


def result(call_id, content, *, error=False, **fields):
    return user(
        [{"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": error}], **fields
    )


def chained(*records, prefix="u"):
    return [
        {
            "sessionId": "s",
            "uuid": f"{prefix}{index}",
            "parentUuid": f"{prefix}{index - 1}" if index else None,
            "timestamp": f"2026-01-01T00:00:{index:02}Z",
            **record,
        }
        for index, record in enumerate(records)
    ]


def transcript(*records):
    return only_session(*chained(*records))


def said(session, author):
    return [message for message in of_kind(session, Message) if message.author == author]


def test_a_reply_on_three_lines_is_one_message_with_its_fullest_usage():
    session = transcript(
        user("Build it"),
        reply({"type": "thinking", "thinking": "Hm"}, output=2),
        reply(text("Building."), output=90),
        reply(use("c"), output=5),
    )
    (message,) = said(session, "agent")
    assert (message.key, message.text, message.input_tokens, message.output_tokens) == (
        "u1",
        "Building.",
        10,
        90,
    )
    assert [(call.command, call.status, call.exit_code) for call in of_kind(session, Call)] == [
        ("make", None, None)
    ]
    assert (session.user_id, session.components) == (None, {"harness": "claude-code"})


def test_copied_history_keeps_its_keys_while_replies_with_one_id_stay_apart():
    history = chained(
        user("One"), reply(text("A")), user("Two"), reply(use("c")), result("c", ""), reply(text("B"))
    )
    resumed = [record | {"sessionId": "later"} for record in history]
    (first, second), _ = read_bytes(lines(*history, *history, *resumed))
    assert [message.text for message in said(first, "agent")] == ["A", None, "B"]
    assert (first.session_id, second.session_id, second.events) == ("s", "later", first.events)
    assert all(event.global_key for event in first.events)


def test_a_result_between_the_lines_of_a_reply_does_not_split_it():
    session = transcript(reply(use("a")), result("a", ""), reply(use("b")), result("b", ""))
    assert len(said(session, "agent")) == 1


def test_counts_written_as_text_do_not_lose_a_reply():
    (message,) = transcript(reply(text("Done"), prompt="10", output=2.0)).events
    assert (message.input_tokens, message.output_tokens) == (10, 2)


def test_an_api_error_is_a_mark_and_no_model():
    session = transcript(
        user("Go"),
        reply(text("API Error: 529"), model="<synthetic>", isApiErrorMessage=True),
        reply(text("No response requested."), model="<synthetic>"),
        reply(text("Here"), "r2"),
    )
    assert [mark.mark for mark in of_kind(session, Mark)] == ["api_error"]
    assert {event.model for event in session.events} == {None, "big"}


def sub_agent():
    work = [reply(text("On it"), model="small", requestId="q"), reply(use("c"), model="small", requestId="q")]
    return chained(user("Wrong again, fix it"), *work, result("c", "Exit code 2", error=True), prefix="x")


def nested(record):
    data = {"type": "agent_progress", "agentId": "a1", "message": {**record, "sessionId": None}}
    return {"type": "progress", "sessionId": "s", "uuid": f"p{record['uuid']}", "data": data}


@pytest.mark.parametrize(
    "form",
    [
        lambda line: line | {"isSidechain": True},
        lambda line: line | {"isSidechain": True, "agentId": "a1"},
        nested,
    ],
)
def test_a_sub_agent_has_its_own_thread_and_model_and_no_human(form, tmp_path):
    records = [*chained(user("Go"), reply(use("c", "Task", prompt="p"))), *map(form, sub_agent())]
    session = only_session(*records)
    side = [event for event in session.events if event.thread != "main"]
    assert len({event.thread for event in side}) == 1
    assert [event.author for event in side if isinstance(event, Message)] == ["parent", "agent"]
    assert [(event.model, event.exit_code) for event in side if isinstance(event, Call)] == [("small", 2)]
    (tmp_path / "log").write_bytes(lines(*records))
    summary = inspected(tmp_path)["s"]
    assert (summary.model, summary.human_turns, summary.tool_calls, summary.shell_calls) == ("big", 1, 1, 0)


def test_a_sub_agents_file_and_the_partial_copy_in_its_parent_share_keys():
    own = only_session(*(line | {"isSidechain": True, "agentId": "a1"} for line in sub_agent()))
    copy = only_session(*(nested(line) for line in sub_agent() if line["uuid"] != "x1"))
    assert [event.key for event in own.events] == [event.key for event in copy.events]


def test_only_what_a_person_typed_is_human():
    def queued(prompt, mode):
        return {
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode},
        }

    session = transcript(
        user([text("<ide_opened_file>a.py</ide_opened_file>"), text("First")]),
        user("<command-name>/clear</command-name>"),
        user("<local-command-stdout>wrong</local-command-stdout>"),
        user("Expanded skill", isMeta=True),
        user("Sent by a schedule", origin={"kind": "task-notification"}),
        {"type": "system", "subtype": "compact_boundary"},
        user("Summary of all so far", isCompactSummary=True),
        reply(use("c")),
        queued("Mid-turn", "prompt"),
        queued("Job ended", "task-notification"),
        result("c", REFUSAL + "Use tox", error=True),
        user([text("[Request interrupted by user for tool use]")]),
        user("<system-reminder>Be brief</system-reminder>\nLast"),
    )
    assert [message.text for message in said(session, "human")] == ["First", "Mid-turn", "Use tox", "Last"]
    assert [mark.mark for mark in of_kind(session, Mark)] == ["interruption"]
    assert {message.text for message in said(session, "harness")} == {None}


@pytest.mark.parametrize(
    ("outcome", "status", "exit_code"),
    [
        (result("c", "Exit code 1 is what the log says"), "ok", 0),
        (result("c", "", toolUseResult={"returnCodeInterpretation": "No matches found"}), "ok", None),
        (result("c", [text("Exit code 127\nno such command")], error=True), "failed", 127),
        (result("c", "ls: cannot access", error=True), "failed", None),
        (result("c", "Exit code 1\nRequest timed out", error=True), "failed", 1),
        (result("c", "Exit code 143\nCommand timed out after 2m", error=True), "timeout", 143),
        (result("c", "Exit code 137\n[Request interrupted by user]", error=True), "cancelled", 137),
        (
            result("c", "<tool_use_error>Sibling tool call errored</tool_use_error>", error=True),
            "cancelled",
            None,
        ),
        (result("c", "Cancelled: parallel tool call Bash(x) errored", error=True), "cancelled", None),
        (result("c", "Permission to use Bash has been denied.", error=True), "declined", None),
        (result("c", REFUSAL, error=True), "declined", None),
        (result("c", "Command running in background with ID: b1"), None, None),
    ],
)
def test_a_shell_result_gives_a_status_and_an_exit_code(outcome, status, exit_code):
    (call,) = of_kind(transcript(reply(use("c")), outcome), Call)
    assert (call.status, call.exit_code) == (status, exit_code)


def test_a_background_command_takes_the_result_of_its_last_poll():
    session = transcript(
        reply(use("c")),
        result("c", "Command running in background with ID: b1"),
        reply(use("p", "BashOutput", bash_id="b1"), "r2"),
        result("p", "<status>running</status>"),
        reply(use("q", "TaskOutput", task_id="b1"), "r3"),
        result("q", "<status>failed</status>\n<exit_code>3</exit_code>"),
    )
    calls = [(call.is_poll, call.status, call.exit_code) for call in of_kind(session, Call)]
    assert calls == [(False, "failed", 3), (True, "ok", None), (True, "ok", None)]


def test_each_use_of_one_call_id_takes_the_result_that_follows_it():
    session = transcript(
        *(reply(use("c"), "r1"), result("c", "one")),
        *(reply(use("c"), "r2"), user("Try again")),
        *(reply(use("c"), "r3"), reply(use("d"), "r3"), result("d", "four"), result("c", "three")),
    )
    assert [call.output for call in of_kind(session, Call)] == ["one", None, "three", "four"]


def test_a_write_carries_its_content_and_an_edit_only_its_path():
    session = transcript(
        reply(use("w", "Write", file_path="a.py", content="x = (")),
        reply(use("e", "Edit", file_path="b.py", new_string="y")),
    )
    assert [(call.path, call.content) for call in of_kind(session, Call)] == [
        ("a.py", "x = ("),
        ("b.py", None),
    ]


def test_order_follows_the_file_when_the_clock_goes_back():
    session = transcript(user("One"), reply(text("Two")), user("Three", timestamp="2025-01-01T00:00:00Z"))
    assert [event.text for event in sorted(session.events, key=lambda each: (each.rank, each.position))] == [
        *("One", "Two", "Three")
    ]


def test_an_image_becomes_a_type_and_a_size_without_being_copied():
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "A" * 8_000_000},
    }
    data = lines(*chained(reply(use("c", "Read", file_path="a.png")), result("c", [image])))
    tracemalloc.start()
    (session,), _ = read_bytes(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert of_kind(session, Call)[0].output == "[image/png, 6000000 bytes]"
    assert peak < 2.5 * len(data)


def test_unknown_types_are_counted_and_a_bad_line_is_named():
    late = {"type": "novelty", "message": "text", "data": [1]}
    records = chained(
        user("Go"), late, {"type": "my words here"}, user("x", isMeta="hush"), user("More", new=1)
    )
    (session,), account = read_bytes(lines(*records))
    assert len(said(session, "human")) == 2
    assert account.ignored == {"novelty": 1, "other": 1}
    assert [(reject.line, reject.reason[:7]) for reject in account.rejects] == [(4, "isMeta:")]
    assert "hush" not in repr(account)


def test_real_logs_agree_with_the_separate_counts(shared):
    with (shared / "logs/counts.tsv").open() as table:
        rows = [
            row for row in csv.DictReader(table, delimiter="\t") if row["file"].startswith("claude-code/")
        ]
    assert len(rows) == 50
    summaries = inspected(*(shared / "logs" / row["file"] for row in rows))
    for row in rows:
        data = (shared / "logs" / row["file"]).read_bytes()
        (session,), account = read_bytes(data)
        expected = {name: int(count) for name, count in row.items() if name != "file"}
        # The table leaves out words typed into a refusal.
        expected["human_turns"] += sum(b"the user said:" in line for line in data.splitlines())
        summary = summaries[session.session_id]
        assert {name: getattr(summary, name) for name in expected} == expected, row["file"]
        assert (account.rejects, account.pending) == ([], 0)
