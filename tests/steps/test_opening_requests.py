"""Category, kind and complexity come from what a session was asked before the model acted."""

import pytest

from netlift.workspace import Workspace
from tests.landing.lakes import configure
from tests.logs import built, perform, write_log

LATER = "No, that's wrong. Draft the email to the client, with the budget and the invoices.\n" * 20
REVIEW = "<command-name>/review</command-name>\n<command-args>the parser</command-args>"
CLEAR = "<command-name>/clear</command-name>\n<command-args></command-args>"
PLAN = (
    "Implement the following plan:\n\n# Fix the date parser\n" + "- It is wrong. Mend a part of it.\n" * 200
)
# None stands for a reply of the agent.
SESSIONS = {
    "command": [CLEAR, REVIEW, None, LATER, None],
    "plan": [PLAN, None],
    "typed": [CLEAR, "<system_instruction>Review nothing.</system_instruction>\nAdd a dark theme", None],
    "resumed": ["This session is being continued from a previous conversation.", None, LATER, None],
    "greeted": [None, "Add a dark theme", None],
}


def transcript(name):
    for number, text in enumerate(SESSIONS[name]):
        yield {
            "type": "user" if text else "assistant",
            "sessionId": name,
            "uuid": f"{name}-{number}",
            "timestamp": f"2026-06-01T09:00:0{number}Z",
            "message": {"content": text or "Done.", "model": None if text else "atlas"},
        }


@pytest.mark.parametrize("keep_text", [True, pytest.param(False, marks=pytest.mark.long)])
def test_a_command_or_a_plan_opens_a_session_and_is_no_turn_and_no_feedback(tmp_path, keep_text):
    configure(workspace := Workspace(tmp_path / "home"), privacy={"keep_text": keep_text})
    logs = [write_log(tmp_path / f"{name}.jsonl", *transcript(name)) for name in SESSIONS]
    perform(workspace, ["land", "label", "transform"], *logs)
    columns = "session_id, task_category, task_kind, complexity, human_turns"
    assert built(workspace, f"select {columns} from sessions order by 1") == [
        ("command", "coding", "review", "low", 1),
        ("greeted", "coding", "feature", "low", 1),
        ("plan", "coding", "bug_fix", "high", 0),
        ("resumed", "coding", None, None, 1),
        ("typed", "coding", "feature", "low", 1),
    ]
    corrected = "select session_id from signals where signal_type = 'correction' order by 1"
    assert built(workspace, corrected) == [("command",), ("resumed",)]
