"""One real run over sessions that each show a rule, beside an experiment and some very odd sessions."""

import pytest

from netlift.workspace import Workspace
from tests.logs import published, write_log
from tests.processes import netlift

FAILING, PASSING = "FAILED tests/test_a.py::test_b\n1 failed, 3 passed in 0.2s", "4 passed in 0.2s"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1'
NOISY_START = (
    "failed in sandbox: sandbox denied exec error, "
    "stderr: /opt/env.sh: line 2: /bin/ps: Operation not permitted"
)
# The command, its exit code or status, its output, and the right outcome and class.
VERDICTS = [
    ("grep -n 'a|b' notes.txt", 1, "", "benign", None),
    ("grep a gone.txt 2>/dev/null", 2, "", "failed", None),
    ("diff a b", 1, "< No such file or directory", "benign", None),
    ("cd gone && grep a b", 1, "bash: line 1: cd: gone: No such file or directory", "failed", "missing_path"),
    ("cd app && sudo rg a", 1, "", "benign", None),
    ("[ -f a ] && cat a", 1, "", "benign", None),
    ("grep -q a b && ./check.sh", 1, "", "failed", None),
    ("git diff --exit-code", 1, "+error: x", "benign", None),
    ("pytest | grep FAILED", 1, "", "benign", None),
    ("pytest -q | tail -2", 0, FAILING, "failed", "test"),
    ("pytest -q | tail -2", 0, PASSING, "ok", None),
    ("npx vitest run || true", 0, "\x1b[31m Tests \x1b[0m 2 failed | 1 passed", "failed", "test"),
    ("go test ./...; echo end", 0, "--- FAIL: TestA (0.00s)\nend", "failed", "test"),
    ("cargo build 2>&1 | head", 0, "error[E0425]: cannot find value", "failed", "compile"),
    ("python a.py 2>&1 | tail", 0, TRACEBACK, "failed", "traceback"),
    (
        "ls gone | wc -l",
        0,
        "ls: cannot access 'gone': No such file or directory\n0",
        "failed",
        "missing_path",
    ),
    ("ls gone || echo none", 0, "ls: cannot access 'gone': No such file or directory\nnone", "ok", None),
    (r"find . -exec zap {} \;", 0, "find: 'zap': No such file or directory", "failed", "missing_path"),
    ("pytest", None, "", "unknown", None),
    ("cat errors.log", 0, f"{FAILING}\n{TRACEBACK}", "ok", None),
    ("docker logs web | tail", 0, f"{TRACEBACK}\nls: a: No such file or directory", "ok", None),
    ("timeout 5 ./serve", 124, "", "timeout", None),
    ("./check.sh", 1, "/work/sandbox/notes.txt", "failed", None),
    ("cat gone", 1, f"{NOISY_START}\ncat: gone: No such file or directory", "failed", "missing_path"),
    ("touch /etc/a", 1, f"{NOISY_START}\ntouch: /etc/a: Operation not permitted", "environment", "sandbox"),
    ("touch /etc/a", 1, "write blocked by the sandbox", "environment", "sandbox"),
    ("curl example.com", 6, "curl: (6) Could not resolve host: example.com", "environment", "network"),
    ("pyhton a.py", 127, "", "failed", "command_not_found"),
    ("python a.py", 1, "ModuleNotFoundError: No module named 'b'", "failed", "dependency"),
    ("ls | grep a", "failed", "", "benign", None),
    ("ls | grep 'a", "failed", "bash: unexpected EOF while looking for matching `''", "failed", "syntax"),
    ("find / -name a", "failed", "Command timed out", "timeout", None),
]


def ran(command, result, output=""):
    told = {"status": result} if isinstance(result, str) else {"return_code": result}
    return {"type": "shell_execution", "command": command, "result": {**told, "output": output}}


def called(name, status, output="", arguments=None):
    return {
        "type": "tool_call",
        "name": name,
        "arguments": arguments,
        "result": {"status": status, "output": output},
    }


def turn(*actions, **fields):
    return {
        "user_input": "Add a date column to the export",
        "agent_output": "Done.",
        "agent_actions": actions,
        **fields,
    }


def session(name, *turns, **fields):
    return {
        "session_id": name,
        "task_type": "coding",
        "started_at": "2026-06-01T09:00:00Z",
        "turns": turns,
        **fields,
    }


FAIL, PASS = ran("pytest", 1, FAILING), ran("pytest", 0, PASSING)
SESSIONS = [
    session("verdicts", turn(*(ran(*case[:3]) for case in VERDICTS))),
    session("mended", turn(FAIL, called("edit", "ok"), ran("ls", 0), ran("pytest | tail", 0, PASSING))),
    session(
        "hidden", turn(FAIL, ran("pytest >/dev/null || true", 0), ran("pytest | head -1", 0), ran("ls", 0))
    ),
    session("helped", turn(FAIL), turn(PASS)),
    session("parallel", turn(FAIL, *[ran("ls", "cancelled")] * 4, ran("rm a", "declined"))),
    session("loop", turn(FAIL, FAIL, FAIL, FAIL, called("edit", "ok"), FAIL)),
    session("debugging", turn(*[FAIL, called("edit", "ok")] * 3)),
    session(
        "tools",
        turn(
            called("fly", "failed"), called("edit", "failed", arguments='{"a'), called("edit", "failed"), PASS
        ),
        tools=["edit"],
    ),
    session("running", turn(FAIL, ts="2026-06-01T23:55:00Z")),
    session(
        "tiny", turn(), model="steady", assignment={"arm": "steady", "split": {"quiet": 1, "steady": 1e-14}}
    ),
    session("huge", turn(*[FAIL] * 300), cost_usd=90_000),
    session("empty"),
    {
        "session_id": "sent",
        "turns": 4,
        "shell_calls": 1,
        "signals": [{"type": "correction", "turn": 1}, *[{"type": "shell_error", "turn": 1}] * 2],
    },
]


def trial(model, number):
    """`quiet` fails half its tasks, and its users leave. `steady` fails a quarter, and hears about each."""
    if number % (2 if model == "quiet" else 4):
        turns = [turn(PASS)]
    elif model == "quiet":
        turns = [turn(FAIL)]
    else:
        turns = [turn(FAIL), turn(PASS, user_input="No, that's wrong. The test still fails", feedback="down")]
    assignment = {"experiment": "e", "arm": model, "split": {"quiet": 0.5, "steady": 0.5}}
    return session(f"{model}-{number}", *turns, model=model, assignment=assignment)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("night"))
    trials = [trial(model, number) for model in ("quiet", "steady") for number in range(200)]
    log = write_log(workspace.inbox / "log.jsonl", *SESSIONS, *trials)
    workspace.seeds.mkdir()
    (workspace.seeds / "models.csv").write_text("model,open_weight\nQuiet,true\n")
    done = netlift("run", log, "--home", workspace.root)
    assert done.returncode == 0, done.stderr
    return workspace


def metrics(night, name):
    return dict(published(night, f"select metric, value from session_metrics where session_id = '{name}'"))


def signals(night, name):
    query = f"select signal_type, count(*) from signals where session_id = '{name}' group by all"
    return dict(published(night, query))


def test_an_outcome_is_more_than_an_exit_code(night):
    query = (
        "select command, outcome, error_class from tool_calls where session_id = 'verdicts' order by position"
    )
    assert published(night, query) == [(case[0], *case[3:]) for case in VERDICTS]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "mended",
            {"shell_recovery": 1, "shell_recovery_steps": 3, "shell_first_pass": 1 / 2, "abandonment": 0},
        ),
        ("hidden", {"shell_recovery": 0, "unrepaired_failure": 1, "abandonment": 1, "task_completeness": 0}),
        ("helped", {"shell_recovery": 0, "unrepaired_failure": 0, "abandonment": 0}),
        ("parallel", {"shell_error_count": 1, "shell_reliability": 0}),
        ("tools", {"tool_error": 3 / 4, "tool_hallucination": 2 / 4, "shell_recovery": None}),
        ("running", {"unrepaired_failure": 1, "abandonment": 0}),
        ("huge", {"shell_error_count": 20, "cost_usd": 1000}),
        ("sent", {"steerability": 1, "shell_reliability": 0, "unrepaired_failure": None, "tool_error": None}),
    ],
)
def test_a_session_gets_the_metrics_that_its_events_imply(night, name, expected):
    assert expected.items() <= metrics(night, name).items()


def test_a_loop_is_one_signal_and_editing_between_tries_is_none(night):
    assert signals(night, "loop") == {"shell_error": 5, "retry_loop": 1, "abandonment": 1}
    assert "retry_loop" not in signals(night, "debugging")


def test_a_tiny_share_of_traffic_keeps_its_propensity(night):
    assert published(night, "select propensity from assignments where session_id = 'tiny'") == [(1e-14,)]


def test_a_workspace_adds_its_own_model_to_the_registry(night):
    query = "select distinct model, open_weight from sessions where model is not null order by 1"
    assert published(night, query) == [("quiet", True), ("steady", None)]


def test_a_model_whose_users_leave_without_a_word_does_not_win(night):
    query = """
        select metric, net_improvement from leaderboard
        where level = 'quiet' and scope = 'all' and component = 'model' and population = 'live'
    """
    gains = dict(published(night, query))
    assert gains["complaint"] > 0 > gains["overall"]


def test_explain_reads_the_published_session(night):
    shown = netlift("explain", "mend", "--home", night.root).stdout
    assert "pytest  (test, rule tests_failed, repaired by #5)" in shown
