"""Own definitions hold for all history, through changes, dated runs, deleted text and erasure."""

from datetime import date

import pytest

from netlift import steps
from netlift.lake import open_lake
from netlift.steps.forget import forget
from tests.definitions.conftest import EXCESS, SIZE, record
from tests.logs import built, perform, published, write_log
from tests.processes import netlift

pytestmark = pytest.mark.long
MARTS = ["land", "label", "transform"]


def values(workspace, metric):
    return dict(built(workspace, f"select session_id, value from session_metrics where metric = '{metric}'"))


def test_an_aggregate_follows_new_sessions_except_in_an_earlier_date(documented, copy_of, judge):
    workspace = copy_of(documented)
    write_log(workspace.inbox / "b.jsonl", *(record("atlas", 100 + n, "2026-06-02", 9) for n in range(40)))
    steps.run(workspace, as_of=date(2026, 6, 1))
    assert len(judge.asked) == 40
    rate = "select rate from leaderboard where scope = 'all' and level = 'atlas' and metric = 'extra_turns'"
    assert published(workspace, rate) == [(pytest.approx(1 - 200 / 160),)]
    value = "select value from session_metrics where session_id = 'atlas-0' and metric = 'extra_turns'"
    assert published(workspace, value) == [(pytest.approx(1 - (200 + 360) / 200),)]


def test_a_changed_or_removed_definition_leaves_nothing_behind(documented, copy_of, judge):
    workspace = copy_of(documented)
    (workspace.models / "turn_gaps.sql").unlink()
    workspace.settings.write_text(
        f"{judge.settings}estimation: {{permutations: 0}}\n"
        "signals:\n  apology: {pattern: 'echo 7$', in: command, polarity: -1}\n"
        "  Extra work: {ask: Did the agent change things that it was not asked to?, polarity: -1}"
    )
    steps.run(workspace)
    assert judge.asked == []
    own = "select signal_type, count(*) from signals where detector in ('pattern', 'llm-judge') group by 1"
    assert dict(published(workspace, own)) == {"apology": 2, "Extra work": SIZE // 4}
    for table in ("metrics", "session_metrics", "leaderboard"):
        assert published(workspace, f"from {table} where metric in ('csat', 'overreach')") == []
    assert published(workspace, "from leaderboard where scope = 'hard'") == []
    assert ("turn_gaps",) not in published(workspace, "show tables")


def test_an_unanswered_question_is_null_until_a_later_run_asks_again(documented, copy_of, judge):
    workspace = copy_of(documented)
    write_log(workspace.inbox / "b.jsonl", record("boreas", 100))
    for judge.status, expected in ((500, None), (200, 1)):
        perform(workspace, MARTS)
        found = values(workspace, "overreach")
        assert (found["boreas-100"], found["boreas-0"], found["boreas-1"]) == (expected, 1, 0)
    assert len(judge.asked) == 2


def test_signals_outlast_the_text_and_one_defined_later_is_null(documented, copy_of, judge):
    workspace = copy_of(documented)
    before = {name: values(workspace, name) for name in ("apology", "overreach")}
    settings = workspace.settings.read_text() + "privacy: {keep_text: false}\n"
    workspace.settings.write_text(settings)
    perform(workspace, ["land", "label"])
    later = "signals:\n  tested: {pattern: passed, in: output, polarity: 1}\n"
    workspace.settings.write_text(settings.replace("signals:\n", later))
    write_log(workspace.inbox / "b.jsonl", record("boreas", 100))
    perform(workspace, MARTS)
    assert {name: values(workspace, name) for name in before} == {
        name: found | {"boreas-100": 1} for name, found in before.items()
    }
    assert values(workspace, "tested") == dict.fromkeys(before["apology"]) | {"boreas-100": 1}
    assert len(judge.asked) == 1
    lake = open_lake(workspace)
    assert not any(EXCESS in lake.read([part]).write_json() for part in lake.parts())
    assert built(workspace, "from signals where evidence like '%billing%'") == []


def test_dbt_runs_on_a_copy_and_forget_reaches_every_table_of_the_workspace(documented, copy_of, capfd):
    workspace = copy_of(documented)
    for name, columns in {
        "renamed": "session_id as id",
        "listed": "min(session_id) as session_id, list(session_id) as ids",
        "by_user": "user_key, min(session_id) || '!' as example",
    }.items():
        (workspace.models / f"{name}.sql").write_text(
            f"select {columns} from {{{{ ref('sessions') }}}} group by all;"
        )
    steps.run(workspace)
    stored = [path.read_bytes() for path in (workspace.build_database, workspace.warehouse)]
    for command in (
        ["test", "-s", "test_type:data"],
        ["build", "--full-refresh", "--exclude", "test_type:unit"],
    ):
        assert netlift("dbt", *command, "--home", workspace.root).returncode == 0
    assert "OK created sql table model main.turn_gaps" in capfd.readouterr().out
    assert netlift("docs", "--home", workspace.root).returncode == 0
    page = (workspace.reports / "docs.html").read_text()
    assert all(name in page for name in ("model.netlift.turn_gaps", "overreach"))
    assert [path.read_bytes() for path in (workspace.build_database, workspace.warehouse)] == stored

    forget(workspace, [], ["boreas-44"])
    sizes = {name: len(published(workspace, f"from {name}")) for name in ("turn_gaps", "by_user", "renamed")}
    assert sizes == {"turn_gaps": 2 * SIZE - 1, "by_user": 2 * SIZE - 1, "renamed": 0}
    holding = [
        path.name
        for path in workspace.root.rglob("*")
        if path.is_file() and b"boreas-44" in path.read_bytes()
    ]
    assert sorted(holding) == ["a.jsonl", "csat.csv"]
    lake = open_lake(workspace)
    assert lake.read(lake.parts("answers"))["session_id"].n_unique() == 2 * SIZE - 1
