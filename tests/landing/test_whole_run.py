"""One workspace, with made-up secrets in every field, through a failed run and a good one."""

import json
from types import SimpleNamespace

import duckdb
import polars as pl
import pytest

from netlift.workspace import Workspace
from tests.landing.lakes import configure
from tests.logs import published, session, write_log
from tests.processes import netlift_process

pytestmark = pytest.mark.long

EMAIL = "zebulon" + "@quagga.example.org"
KEY = "sk-" + "Zx81" * 8
CARD = "4111" + "1" * 12
ACCOUNT = "okapiowner"
OWN = "PROJECT-93517"
USER = "tapir_4471"
PASSWORD = "wombat" + "77x"
ALL = f"{EMAIL} {KEY} {CARD} /home/{ACCOUNT}/x {OWN} 203.0.113.77 +1 415 555 2671 password={PASSWORD}"
TRACES = ("zebulon", "quagga", "Zx81Zx81", CARD, ACCOUNT, OWN, USER, PASSWORD, "203.0.113.77", "555 2671")


def planted(number):
    text = f"{ALL} {USER} \x1b[1m{KEY[:9]}\x1b[0m{KEY[9:]} "
    actions = [
        {"type": "shell_execution", "command": text, "result": {"return_code": 1, "output": text * 40}},
        {"type": "tool_call", "name": KEY, "arguments": {"a": [{EMAIL: text}], "path": text}},
        {"type": "tool_call", "name": "write", "arguments": {"path": "a.py", "content": "def f(:"}},
    ]
    turn = {"user_input": f"That is wrong. {text * 30}", "agent_output": text, "agent_actions": actions}
    return session(
        f"{number} {EMAIL}",
        user_id=USER,
        namespace=OWN,
        model=KEY if number % 2 else "atlas",
        components={EMAIL: ALL},
        task_type=EMAIL,
        tools=[ALL],
        features={"card": int(CARD), "db_password": PASSWORD, "note": text, EMAIL: 1},
        turns=[turn, turn | {"system_state": ALL}],
    )


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    workspace, logs = Workspace(folder / "home"), folder / f"Users/{ACCOUNT}/-Users-{ACCOUNT}-project"
    signals = [{"type": "complaint", "turn": 1, "summary": ALL, "tool": KEY}]
    extracted = session("extracted", turns=2, signals=signals, task_id=EMAIL)
    write_log(
        logs / f"{EMAIL}.jsonl", *map(planted, range(4)), extracted, "{" + ALL, session("x", success=ALL)
    )
    write_log(logs / f"{KEY}.txt", ALL)
    bad = write_log(logs / "bad.jsonl", session("one"), *[f'{{"session_id": {EMAIL}}}'] * 30)
    (logs / "arms.csv").write_text(f"user_id,arm,experiment\n{USER},{KEY},{OWN}\n{EMAIL},atlas,{OWN}\n")
    configure(
        workspace,
        sources=[{"path": str(logs), "name": EMAIL}],
        side_tables=str(logs / "arms.csv"),
        exclude={"sessions": f"{OWN}/3 {EMAIL}"},
        privacy={"patterns": r"PROJECT-\d+"},
        estimation={"permutations": 0},
    )
    blocked = netlift_process("run", "--home", workspace.root)
    bad.unlink()
    return SimpleNamespace(
        workspace=workspace, blocked=blocked, good=netlift_process("run", "--home", workspace.root)
    )


def decoded(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).write_json()
    text = path.read_bytes().decode(errors="replace")
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as database:
            for schema, name in database.sql(
                "select schema_name, table_name from duckdb_tables()"
            ).fetchall():
                text += str(database.sql(f'select columns(*)::varchar from "{schema}"."{name}"').fetchall())
    return text


def test_no_secret_is_in_any_file_or_output(ran):
    written = [
        path for path in ran.workspace.root.rglob("*") if path.is_file() and path != ran.workspace.settings
    ]
    assert {".parquet", ".duckdb", ".html"} <= {path.suffix for path in written}
    texts = {str(path): decoded(path) for path in written}
    texts["output"] = ran.blocked.stdout + ran.blocked.stderr + ran.good.stdout + ran.good.stderr
    lowered = {place: text.lower() for place, text in texts.items()}
    assert [(at, trace) for at, text in lowered.items() for trace in TRACES if trace.lower() in text] == []
    assert "[EMAIL]" in texts[str(ran.workspace.warehouse)]


def test_a_mostly_rejected_file_blocks_the_run_until_it_is_deleted(ran):
    assert (ran.blocked.returncode, ran.good.returncode) == (3, 0), ran.good.stderr
    assert "rejects" in ran.blocked.stderr
    assert "bad.jsonl:2 and 29 more: not valid JSON" in ran.blocked.stderr


def test_exclusions_and_unmatched_assignments_are_published(ran):
    ((excluded, counts),) = published(
        ran.workspace, "select excluded, counts from runs where status = 'published'"
    )
    assert len(json.loads(excluded)["sessions"]) == json.loads(counts)["sessions_excluded"] == 1
    assert published(ran.workspace, "select count(*) from assignments") == [(3,)]
    assert published(ran.workspace, "select has_session from assigned_units order by 1") == [
        (False,),
        (True,),
    ]


def test_a_written_files_syntax_error_reaches_the_lake(ran):
    events = pl.concat(pl.read_parquet(path) for path in ran.workspace.lake.glob("events/*/*.parquet"))
    assert set(events.filter(pl.col("syntax_error").is_not_null()).select("tool", "syntax_error").rows()) == {
        ("write", True)
    }
