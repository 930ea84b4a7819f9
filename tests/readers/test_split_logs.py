"""What a log means does not depend on how it was cut into files, or on which reader landed it first."""

import pytest
from msgspec.structs import replace

from netlift import readers
from netlift.workspace import Workspace
from tests.logs import built, perform, write_log
from tests.readers import test_codex as codex
from tests.readers import test_codex_scripts as scripts
from tests.readers import test_gemini_cli as gemini
from tests.readers.test_otlp import chat, export, says, span

TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "research"}
ANONYMOUS = {
    "openinference.span.kind": "TOOL",
    "tool.name": "find",
    "input.value": "{}",
    "output.value": "no",
}


def spans(name, traces):
    """Nested model spans, a sub-agent below an agent's span, and repeats with no history."""
    named = {"gen_ai.conversation.id": name}
    one, two, three = traces
    return [
        span(1, chat(used=10) | named, one),
        span(2, chat([says("user", "Go")], says("assistant", "Sure"), used=10), one, parent=1),
        span(3, TOOL, one),
        span(4, {"gen_ai.operation.name": "invoke_agent"}, one, parent=3),
        span(5, chat([says("user", "You are wrong")], says("assistant", "Oh"), used=7), one, parent=4),
        span(6, chat([says("user", "Again")], says("assistant", "A"), used=1) | named, two),
        span(7, ANONYMOUS, two),
        span(8, chat([says("user", "Again")], says("assistant", "B"), used=1) | named, three),
        span(9, ANONYMOUS, three),
    ]


def claude(uuid, kind, content, **fields):
    body = {"id": "msg_1", "model": "atlas", "content": content, "usage": {"output_tokens": 40}}
    return {"type": kind, "sessionId": "aside", "uuid": uuid, "message": body, **fields}


def response(number, previous, text):
    request = {"model": "chained", "input": text, "previous_response_id": previous}
    output = [{"role": "assistant", "content": f"Answer {number}"}]
    return {
        "timestamp": 1_780_000_000 + number,
        "request": request,
        "response": {"id": f"resp_{number}", "output": output},
    }


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    apart = spans("apart", "def")
    said = [gemini.entry(1, "user", "kept"), gemini.entry(2, "user", "rewound") | {"id": "r"}]
    use = [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}]
    replayed = {"isSidechain": True, "agentId": "aside_question-1"}
    review = codex.meta(codex.CHILD, {"subagent": "review"}, parent_thread_id="absent")
    files = {
        "together": [export(*spans("together", "abc"))],
        **{f"apart{n}": [export(each)] for n, each in enumerate(apart) if n not in (2, 3)},
        "apart2": [export(*apart[2:4])],
        "before-rewind": [gemini.HEADER, *said],
        "after-rewind": [gemini.HEADER, *said, {"$rewindTo": "r"}],
        "parent": [claude("u1", "user", "Go"), claude("u2", "assistant", use)],
        "aside": [claude("v1", "user", "Go", **replayed), claude("v2", "assistant", use, **replayed)],
        "orphan": codex.rollout(review, codex.context(), *codex.call(codex.state("exited with code 1"))),
        **{f"chain{n}": [response(n, (n and f"resp_{n - 1}") or None, text)] for n, text in enumerate("XYZ")},
    }
    for name, records in files.items():
        write_log(folder / f"logs/{name}.jsonl", *records)
    workspace = Workspace(folder / "home")
    perform(workspace, ["land", "label"], folder / "logs")
    return lambda columns, condition: built(
        workspace, f"select {columns} from landed.events where {condition}"
    )


@pytest.mark.parametrize("name", ["together", "apart"])
def test_spans_give_the_same_in_one_file_as_in_many(ask, name):
    counts = "list(text order by seq) filter (author = 'human'), sum(input_tokens), count(tool)"
    assert ask(counts, f"session_id = '{name}'") == [(["Go", "Again", "Again"], 10 + 7 + 1 + 1, 3)]


def test_a_rewind_holds_against_an_earlier_copy_of_the_file(ask):
    assert ask("text", "session_id = 'g'") == [("kept",)]


def test_a_side_question_that_replays_under_new_ids_adds_nothing(ask):
    assert ask("sum(output_tokens), list(thread) filter (is_shell)", "session_id = 'aside'") == [
        (40, ["main"])
    ]


def test_a_sub_agent_without_its_parent_keeps_its_model_and_calls(ask):
    assert ask("thread, model, exit_code", "session_id = 'absent'") == [("main", "atlas", 1)]


def test_a_chain_of_responses_in_several_files_is_one_session(ask):
    assert ask("count(distinct session_id), max(turn)", "text in ('X', 'Y', 'Z')") == [(1, 3)]


def test_a_newer_reader_reads_the_files_that_remain_and_keeps_the_other_sessions(workspace, monkeypatch):
    for name in ("remains", "deleted"):
        records = scripts.script(scripts.run("make")), scripts.ran("make", 2), scripts.printed()
        write_log(workspace.inbox / name, *codex.rollout(codex.meta(name), *codex.prompt("Go"), *records))
    read = readers.read
    with monkeypatch.context() as older:
        # This one saw no commands, and gave the prompt another key.
        older.setattr(readers, "VERSION", "older")
        older.setattr(
            readers,
            "read",
            lambda *given: (
                replace(each, events=(replace(each.events[0], key="old"),)) for each in read(*given)
            ),
        )
        perform(workspace, ["land"])
    (workspace.inbox / "deleted").unlink()
    perform(workspace, ["land", "label"])
    counts = "select session_id, count(text), max(exit_code) from landed.events group by 1 order by 1"
    assert built(workspace, counts) == [("deleted", 1, None), ("remains", 1, 2)]
