"""The gate on a small sound database, with one fault put in at a time."""

import shutil
import subprocess
import sys

import duckdb
import pytest
import yaml

from netlift.quality import check, gate
from netlift.workspace import bundled

ROWS = """
create table metrics as select * from read_csv($metrics);
insert into metrics by name select 'retries' as metric, -1 as direction, false as is_rate, true as is_count;
insert into sessions by name
select 's' || range as session_id, 'native' as source_format, 'coding|low' as stratum, 'low' as complexity,
    'a' as model, 'u' || range as user_key, date '2026-06-01' as session_date, 1 as human_turns
from range(300);
insert into tool_calls by name select session_id, 1 as turn, 2 as position, 'ok' as outcome from sessions;
insert into signals by name
select session_id, 1 as turn, 3 as position, 'praise' as signal_type, 1 as polarity, 0.9 as confidence
from sessions;
insert into session_metrics by name
select session_id, metric, 1 as value from sessions, (values ('task_success'), ('retries')) as names(metric);
insert into assignments by name
select session_id, 'model' as component, 'a' as arm, 0.5 as propensity from sessions;
create table files as select 'read' as status, 300 as records, 0 as rejected, 'run1' as run_id,
    true as in_last_run, 'old.jsonl' as file;
create table runs as select 'run1' as run_id, 'published' as status;
insert into leaderboard by name
select date '2026-06-01' as as_of, 'live' as population, 'model' as component, 'all' as scope, level,
    'task_success' as metric, 150 as n, 30 as n_units, 0.6 as rate, 0.05 as net_improvement, 0.02 as se,
    0.01 as ci_low, 0.09 as ci_high, 0.01 as p_value, 0.02 as p_adjusted, 0.1 as headroom_share, 1 as rank,
    1 as rank_best, 2 as rank_worst, 'uniform' as baseline, 'randomized' as design, 'ok' as status
from (values ('a'), ('b')) as levels(level);
insert into metric_weights by name select 'task_success' as metric, 1 as weight;
"""
NO_ESTIMATE = ", ".join(
    f"{column} = null"
    for column in ("net_improvement", "se", "ci_low", "ci_high", "p_value", "p_adjusted", "rank")
)


@pytest.fixture(scope="module")
def sound():
    """The tables have the columns that the dbt project declares, so a renamed column fails here."""
    models = bundled("dbt_project") / "models"
    tables = yaml.safe_load((models / "sources/results.yml").read_text())["sources"][0]["tables"]
    for file in (models / "marts").glob("*.yml"):
        tables += yaml.safe_load(file.read_text()).get("models", [])
    with duckdb.connect() as database:
        for table in tables:
            columns = ", ".join(f'"{column["name"]}" {column["data_type"]}' for column in table["columns"])
            database.execute(f"create table {table['name']} ({columns})")
        database.execute(ROWS.replace("$metrics", f"'{bundled('dbt_project') / 'seeds/metrics.csv'}'"))
        yield database


@pytest.fixture
def database(sound):
    sound.begin()
    yield sound
    sound.rollback()


@pytest.fixture
def only(monkeypatch, tmp_path):
    """Leaves just the named bundled suites, which keeps the many cases quick."""

    def keep(*suites):
        for suite in suites:
            target = tmp_path / "bundled" / f"{suite}.yml"
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bundled("expectations") / f"{suite}.yml", target)
        monkeypatch.setattr("netlift.quality.suites.bundled", lambda _: tmp_path / "bundled")

    return keep


def failures(database, stage, workspace):
    return [outcome for outcome in check(database, stage, workspace) if not outcome.passed]


def write_suite(workspace, name, text):
    path = workspace.root / "expectations/tables" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def suite_text(query, expectation="expect_column_values_to_not_be_null", **kwargs):
    return yaml.safe_dump({"query": query, "expectations": [{"type": expectation, "kwargs": kwargs}]})


@pytest.mark.parametrize("stage", ["tables", "results"])
def test_sound_tables_pass_every_suite_in_silence(database, workspace, stage, capfd):
    checks = check(database, stage, workspace)
    assert [outcome for outcome in checks if not outcome.passed] == []
    assert {outcome.suite for outcome in checks} == {
        p.stem for p in (bundled("expectations") / stage).iterdir()
    }
    assert capfd.readouterr() == ("", "")
    assert not workspace.root.exists()


@pytest.mark.parametrize(
    ("stage", "oddity"),
    [
        (
            "tables",
            "delete from tool_calls; delete from signals; delete from assignments;"
            "delete from sessions where session_id <> 's0';"
            "delete from session_metrics where session_id <> 's0';"
            "update sessions set model = null, user_key = null, session_date = null, complexity = null,"
            " human_turns = null; update session_metrics set value = null",
        ),
        ("results", "delete from leaderboard; delete from metric_weights"),
        (
            "results",
            f"update leaderboard set status = 'insufficient_data', n = 0, n_units = 0, rate = null,"
            f" {NO_ESTIMATE}",
        ),
        (
            "results",
            "update leaderboard set baseline = 'a'; update leaderboard"
            " set se = 0, net_improvement = 0, ci_low = 0, ci_high = 0 where level = 'a'",
        ),
        (
            "results",
            f"update leaderboard set metric = 'overall', status = 'no_overlap', rate = null, {NO_ESTIMATE}",
        ),
    ],
    ids=["one bare session", "no leaderboard", "nothing measured", "a named baseline", "overall in part"],
)
def test_odd_but_honest_data_passes(database, workspace, stage, oddity):
    database.execute(oddity)
    assert failures(database, stage, workspace) == []


FAULTS = {
    "tables/sessions": {
        "delete from sessions": "at least one session",
        "insert into sessions from sessions limit 1": "appears twice",
        "update sessions set stratum = null": "has a stratum",
        "update sessions set source_format = null": "has a source format",
        "update sessions set shell_calls = -1": "not negative",
    },
    "tables/tool_calls": {
        "delete from sessions where session_id = 's7'": "belongs to a session",
        "update tool_calls set session_id = null": "belongs to a session",
        "update tool_calls set outcome = null": "has an outcome",
        "update tool_calls set outcome = 'fine'": "a known one",
    },
    "tables/signals": {
        "delete from sessions where session_id = 's7'": "belongs to a session",
        "update signals set polarity = 2": "polarity is",
        "update signals set confidence = 1.5": "confidence lies",
    },
    "tables/session_metrics": {
        "delete from session_metrics": "were derived",
        "delete from sessions where session_id = 's7'": "belongs to a session",
        "update session_metrics set value = 1.01 where session_id = 's7'": "rates lie",
        "update session_metrics set value = -1 where metric = 'retries'": "not negative",
        "delete from metrics where metric = 'retries'": "in the dictionary",
    },
    "tables/metrics": {"update metrics set direction = 0": "1 or -1"},
    "tables/assignments": {"update assignments set propensity = 0": "above 0"},
    "tables/keys": {
        "insert into tool_calls from tool_calls limit 1": "no call",
        "insert into signals from signals limit 1": "no signal",
        "insert into session_metrics from session_metrics limit 1": "a metric twice",
        "insert into assignments from assignments limit 1": "two arms",
        "delete from session_metrics where session_id = 's7'": "has its metrics",
    },
    "tables/finite": {
        "update session_metrics set value = 'nan' where session_id = 's7'": "session_metrics holds",
        "update sessions set cost_usd = 'inf' where session_id = 's7'": "sessions holds",
    },
    "results/finite": {"update leaderboard set relative_lift = 'nan'": "leaderboard holds"},
    "results/leaderboard": {
        "insert into leaderboard from leaderboard limit 1": "appears twice",
        "update leaderboard set status = 'no_overlap'": "only status ok",
        "update leaderboard set status = null": "has a status",
        "update leaderboard set rate = null": "raw rate",
    },
    "results/estimates": {
        "update leaderboard set net_improvement = null": "status ok has an estimate",
        "update leaderboard set n_units = 29": "30 units",
        "update leaderboard set ci_low = 0.06": "starts at or below",
        "update leaderboard set ci_high = 0.04": "ends at or above",
        "update leaderboard set ci_low = 0.05, ci_high = 0.05": "has a width",
        "update leaderboard set p_adjusted = 0.005": "not below the plain",
        "update leaderboard set headroom_share = -4": "headroom",
        "update leaderboard set rank = 3": "no worse",
    },
    "results/rates": {
        "update leaderboard set rate = 1.2": "raw rate",
        "update leaderboard set adjusted_rate = -0.004": "adjusted rate",
    },
    "results/self_checks": {
        "insert into self_checks (status, effect) values ('fine', 0)": "a known one",
        "insert into self_checks (status) values ('passed')": "has an effect",
        "update leaderboard set metric = 'overall', rank_worst = 1 where level = 'a';"
        " insert into self_checks (population, component, scope, status, effect)"
        " values ('live', 'model', 'all', 'failed', 0.2)": "no leader",
    },
    "results/metric_weights": {"update metric_weights set weight = 0.9": "sum to 1"},
}


@pytest.mark.parametrize(
    ("suite", "fault", "named"),
    [(suite, fault, named) for suite, faults in FAULTS.items() for fault, named in faults.items()],
)
def test_a_fault_fails_the_check_that_names_it(database, workspace, only, suite, fault, named):
    only(suite)
    database.execute(fault)
    [failed] = failures(database, suite.split("/")[0], workspace)
    assert named in failed.name
    assert "cannot be applied" not in failed.detail
    if "'s7'" in fault:
        assert failed.culprits.split(" and ")[0] == "sessions s7"


@pytest.mark.parametrize(
    ("later_runs", "passes"),
    [
        ([(20, 20)], True),
        ([(1000, 500)], True),
        ([(40, 21)], False),
        ([(40, 21), (0, 0)], False),
        ([(2000, 2000), (1, 0)], False),
        ([(40, 21), (10, 0)], True),
        ([(2000, 2000, "published"), (1, 0)], True),
        ([(20, 20, "provisional"), (20, 20)], False),
        ([(9000, 0, "provisional"), (40, 21)], False),
    ],
    ids=[
        "a few",
        "half",
        "most",
        "most, then nothing new",
        "most, then one good record",
        "under half in all",
        "published before",
        "a few in each batch",
        "most of one batch",
    ],
)
def test_only_a_mostly_rejected_landing_blocks(database, workspace, only, later_runs, passes):
    only("tables/rejects")
    for number, (records, rejected, *status) in enumerate(later_runs, 2):
        row = [records, rejected, f"run{number}", f"{number}.jsonl"]
        database.execute("insert into files values ('read', ?, ?, ?, true, ?)", row)
        database.execute("insert into runs values (?, ?)", [f"run{number}", (*status, "gate_failed")[0]])
    failed = failures(database, "tables", workspace)
    assert (failed == []) is passes
    assert all(".jsonl" in outcome.culprits and "old" not in outcome.culprits for outcome in failed)


def test_a_detail_counts_the_rows_behind_an_aggregate(database, workspace, only):
    only("tables/tool_calls")
    database.execute("update tool_calls set outcome = 'odd ' || (rowid % 250) where rowid < 280")
    assert [failed.detail for failed in failures(database, "tables", workspace)] == [
        "not so in 280 of 300 rows"
    ]


@pytest.mark.parametrize(
    "text",
    [
        suite_text("from sessions", "expect_column_values_to_be_null", column="model"),
        suite_text(
            "from sessions", "expect_column_distinct_values_to_be_in_set", column="model", value_set=["a"]
        ),
        suite_text("from sessions", "expect_column_values_to_be_between", column="model", max_value=1),
        suite_text("select model::integer as model from sessions", column="model"),
    ],
    ids=["values", "observed value", "type error", "conversion error"],
)
def test_a_failure_never_quotes_the_data(database, workspace, only, text, capfd, caplog):
    only()
    database.execute("update sessions set model = 'private words'")
    write_suite(workspace, "mine.yml", text)
    [failed] = failures(database, "tables", workspace)
    assert "private" not in f"{failed} {capfd.readouterr()} {caplog.text}"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "missing required field"),
        ("query: [", "cannot read"),
        ("query: from sessions\nexpectations: []", "has no expectations"),
        (suite_text("from nowhere", column="model"), "nowhere does not exist"),
        (suite_text("delete from sessions", column="model"), "one SELECT"),
        (suite_text("from sessions", column="modle"), "no column 'modle'"),
        (suite_text("from sessions", "expect_miracles"), "expect_miracles"),
        (suite_text("from sessions", colunm="model"), "is not valid"),
        (suite_text("from range(1001)", column="range"), "aggregate"),
    ],
)
def test_a_broken_suite_fails_and_says_why(database, workspace, only, monkeypatch, text, said):
    only()
    monkeypatch.setattr(gate, "MAX_ROWS", 1000)
    write_suite(workspace, "mine.yml", text)
    [failed] = failures(database, "tables", workspace)
    assert said in failed.detail
    assert database.execute("select count(*) from sessions").fetchall() == [(300,)]


def test_a_stage_without_suites_fails(database, workspace, only):
    only()
    assert len(failures(database, "tables", workspace)) == 1


def test_a_workspace_adds_and_replaces_suites(database, workspace, only):
    only("tables/sessions")
    write_suite(workspace, "Sessions.YAML", suite_text("from sessions", column="model"))
    write_suite(workspace, "costs.yml", suite_text("from sessions", column="cost_usd"))
    checks = check(database, "tables", workspace)
    assert [(outcome.suite, outcome.passed) for outcome in checks] == [("costs", False), ("sessions", True)]


def test_a_suite_or_one_expectation_can_be_a_warning(database, workspace, only):
    only()
    suite = yaml.safe_load(suite_text("from sessions where session_id = 's7'", column="cost_usd"))
    suite["expectations"].append(suite["expectations"][0] | {"severity": "error"})
    write_suite(workspace, "costs.yml", yaml.safe_dump(suite | {"severity": "warning"}))
    failed = [(each.severity, each.culprits) for each in failures(database, "tables", workspace)]
    assert failed == [("warning", "sessions s7"), ("error", "sessions s7")]


def test_importing_the_gate_does_not_load_great_expectations():
    script = "import sys, netlift.quality; sys.exit('great_expectations' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
