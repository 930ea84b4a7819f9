"""`privacy.keep_text: false`."""

import shutil

import pytest

from netlift import steps
from netlift.labeling import feedback
from netlift.labeling.classifier import Classification
from netlift.workspace import Workspace
from tests.landing.lakes import configure
from tests.logs import built, perform, published, session, write_log
from tests.stored import holders

COMPARED = (
    "* exclude (user_key) from sessions",
    "* from session_metrics",
    "* from turns",
    "* exclude (command, program) from tool_calls",
    "* exclude (evidence) from signals",
)
COMPLAINT = "This quokka is useless, you broke everything"


def ran(command, code, output=""):
    return {"type": "shell_execution", "command": command, "result": {"return_code": code, "output": output}}


def edited(status):
    return {
        "type": "tool_call",
        "name": "edit",
        "arguments": {"path": "quokka.py"},
        "result": {"status": status},
    }


def busy():
    record = session(
        "busy",
        "Draft the quokka report for the client",
        "No, that's wrong. Undo the quokka change",
        "That is still wrong, I said quokka",
        "Perfect, the quokka works now, thanks",
    )
    actions = [
        ran("pytest tests", 1, "FAILED tests/a.py::test_quokka - assert 1"),
        ran("grep -n quokka a.py", 1),
        *[ran("quokka --run", 127, "bash: quokka: command not found")] * 3,
        edited("failed"),
        edited("ok"),
        ran("pytest -k test_quokka | tail", 0, "1 passed, quokka"),
    ]
    record["turns"][0] |= {"agent_actions": actions, "agent_output": "The quokka is done."}
    return record


def tables(workspace, read):
    return {query: read(workspace, f"select {query} order by all") for query in COMPARED}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    sent = {"session_id": "sent", "turns": 2, "signals": [{"type": "correction", "summary": "undo quokka"}]}
    write_log(folder / "a.jsonl", busy(), sent, session("held-back", "Fix the quokka bug", COMPLAINT))
    write_log(folder / "b.jsonl", session("copied", "Fix it", COMPLAINT))
    write_log(folder / "c.jsonl", session("copied", "Fix it", "Thanks", updated_at="2026-06-01T10:00:00Z"))
    return folder


@pytest.fixture(scope="module")
def kept(logs, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("kept"))
    configure(workspace, exclude={"sessions": ["held-back"]})
    perform(workspace, ["land", "label", "transform"], logs)
    return workspace


@pytest.fixture(scope="module")
def dropped(kept, logs, tmp_path_factory):
    """It began by keeping text, which is the harder case."""
    workspace = Workspace(shutil.copytree(kept.root, tmp_path_factory.mktemp("dropped") / "home"))
    configure(workspace, exclude={"sessions": ["held-back"]}, privacy={"keep_text": False})
    steps.run(workspace, [logs])
    return workspace


def test_no_file_holds_text_and_the_tables_are_the_same(kept, dropped):
    assert holders(kept, "quokka") == {"lake", "build"}
    assert holders(dropped, "quokka", "Fix it") == set()
    assert tables(dropped, published) == tables(kept, built)
    found = {kind for (kind,) in published(dropped, "select signal_type from signals")}
    assert found >= {"correction", "confirmation", "retry_loop", "tool_error"}
    assert published(dropped, "select count(repaired_at) from tool_calls") == [(2,)]


def test_old_labels_stand_under_a_new_classifier_even_on_copies_that_count_only_later(
    dropped, logs, copy_of, tmp_path, monkeypatch
):
    class Deaf:
        version = "deaf"

        def classify(self, exchanges):
            return [Classification(language="en")] * len(exchanges)

    workspace = copy_of(dropped)
    monkeypatch.setattr(feedback, "load", lambda workspace: Deaf())
    configure(workspace, exclude={"files": ["c.jsonl"]}, privacy={"keep_text": False})
    new = write_log(tmp_path / "new.jsonl", session("new", "Fix the quokka", COMPLAINT))
    perform(workspace, ["land", "label"], logs, new)
    complaints = """
        select session_id, bool_or(classifier = 'deaf'), bool_or(labels::varchar like '%complaint%')
        from landed.labels where session_id != 'busy' group by 1 order by 1
    """
    assert built(workspace, complaints) == [
        ("copied", False, True),
        ("held-back", False, True),
        ("new", True, False),
    ]
    assert holders(workspace, "quokka") == set()


@pytest.mark.long
def test_real_logs_give_the_same_tables(shared, tmp_path):
    found = []
    for keep_text in (True, False):
        configure(workspace := Workspace(tmp_path / str(keep_text)), privacy={"keep_text": keep_text})
        folders = [shared / "logs" / name for name in ("claude-code", "intercode-bash")]
        perform(workspace, ["land", "label", "transform"], *folders)
        found.append(tables(workspace, built))
    assert found[0] == found[1]
    assert all(found[0].values())
