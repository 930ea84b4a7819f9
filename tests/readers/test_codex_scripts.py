"""Codex's code mode, in rollouts that record each command and in those that do not."""

import json

import pytest

from netlift.records import Call
from tests.readers.reading import of_kind, only_session, said_by, tokens
from tests.readers.test_codex import call, context, meta, prompt, rollout


def script(source, call_id="s"):
    return "response_item", {"type": "custom_tool_call", "name": "exec", "call_id": call_id, "input": source}


def printed(*texts, state="completed", call_id="s"):
    parts = [f"Script {state}\nWall time 0.1 seconds\nOutput:\n", *texts]
    output = [{"type": "input_text", "text": text} for text in parts]
    return "response_item", {"type": "custom_tool_call_output", "call_id": call_id, "output": output}


def item(kind, **fields):
    return "event_msg", {"type": "item_completed", "item": {"type": kind, "id": "inner", **fields}}


def ran(command, code, **fields):
    return item("CommandExecution", command=["/bin/zsh", "-lc", command], exit_code=code, **fields)


def report(**fields):
    return json.dumps({"output": "text", **fields})


def run(command):
    return f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}));"


PATCH = 'await tools.apply_patch("*** Begin Patch\\n+ tools.exec_command({cmd: 1})");'
SCRIPTS = {
    "parallel commands that end out of order": (
        [script(run("a") + run("b")), ran("b", 1), ran("a", 0), printed()],
        [("a", "ok"), ("b", "failed")],
    ),
    "commands that a loop computes": (
        [
            script("for (const cmd of all) await tools.exec_command({cmd})"),
            ran("a", 0),
            ran("b", 2),
            printed(),
        ],
        [("a", "ok"), ("b", "failed")],
    ),
    "a branch not taken": ([script(run("a") + "if (x) " + run("b")), ran("a", 0), printed()], [("a", "ok")]),
    "no records, but printed results": (
        [script(run('say "a"') + run("b")), printed(report(exit_code=0), report(exit_code=1))],
        [('say "a"', "ok"), ("b", "failed")],
    ),
    "no records and no status": ([script(run("a")), printed("all fine")], [("a", None)]),
    "a command that another script polls": (
        [
            script(run("a")),
            printed(report(session_id=7)),
            script("text(await tools.write_stdin({session_id: 7}))", "t"),
            printed(report(exit_code=3), call_id="t"),
        ],
        [("a", "failed")],
    ),
    "a command that ends during a later script": (
        [
            script(run("a")),
            printed(""),
            script(run("b"), "t"),
            ran("a", 1),
            ran("b", 0),
            printed(call_id="t"),
        ],
        [("a", "failed"), ("b", "ok")],
    ),
    "a script that is waited for": (
        [
            script(run("a")),
            printed(state="running with cell ID 4"),
            *call(
                f"Script completed\nWall time 1 seconds\nOutput:\n{report(exit_code=1)}", "wait", cell_id="4"
            ),
        ],
        [("a", "failed")],
    ),
    "a patch that fails, and so ends the script": (
        [script(PATCH + run("a")), printed("Script error:\napply_patch verification failed", state="failed")],
        [("apply_patch", "failed")],
    ),
    "a patch and a command": (
        [script(PATCH + run("a")), item("FileChange", changes={"x.py": {}}), ran("a", 0), printed()],
        [("apply_patch", "ok"), ("a", "ok")],
    ),
    "a refused command": (
        [script(run("a")), printed('Script error:\nRejected("not allowed")', state="failed")],
        [("a", "declined")],
    ),
    "a script that does not parse": (
        [script(run("a") + "}"), printed("Script error:\nSyntaxError: Unexpected token", state="failed")],
        [("exec", "failed")],
    ),
    "an MCP error": (
        [
            script("await tools.mcp__crm__find({})"),
            item("McpToolCall", server="crm", tool="find", status="failed", result={"isError": True}),
            printed(),
        ],
        [("mcp__crm__find", "failed")],
    ),
    "the person's own command": (
        [script(run("a")), ran("a", 0), printed(), ran("mine", 1, source="user_shell")],
        [("a", "ok")],
    ),
}


def outcomes(session):
    return [(each.command or each.tool, each.status) for each in of_kind(session, Call) if not each.is_poll]


@pytest.mark.parametrize(("records", "expected"), SCRIPTS.values(), ids=SCRIPTS)
def test_the_calls_of_a_script_are_those_that_ran(records, expected):
    assert outcomes(only_session(*rollout(meta(), context(), *records))) == expected


def test_a_script_is_read_in_a_list_of_messages_too():
    items = [payload for _, payload in SCRIPTS["no records, but printed results"][0]]
    session = only_session({"messages": [{"role": "user", "content": "Go"}, *items]})
    assert outcomes(session) == [('say "a"', "ok"), ("b", "failed")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_request_with_a_count_and_a_record_counts_once_in_either_order(order):
    used = {"input_tokens": 9, "output_tokens": 2}
    both = [
        ("token_usage_record", {"response_id": "r", "usage": used}),
        ("event_msg", {"type": "token_count", "info": {"total_token_usage": used, "last_token_usage": used}}),
    ]
    assert tokens(only_session(*rollout(meta(), *both[::order], both[0]))) == (9, 2, 0)


def test_notices_and_templates_in_the_users_role_are_no_person():
    texts = (
        "<subagent_notification>{}</subagent_notification>",
        "Implement the plan.",
        "\n# Files mentioned by the user:\n\n## a.png\n\n## My request for Codex:\nAlign it",
    )
    session = only_session(*rollout(meta(), *(record for text in texts for record in prompt(text))))
    assert said_by(session, "human") == ["Align it"]
    assert said_by(session, "harness") == [None, "Implement the plan."]
