"""A mistake gives one line with the file and the cause."""

import json

import pytest

from netlift.config import load_config
from netlift.config.side_tables import SideTable
from netlift.errors import UsageError
from netlift.landing.side_tables.rows import read_side_rows
from netlift.warehouse.definitions.checks import check_definitions
from tests.logs import built, perform


def refusal(action):
    with pytest.raises(UsageError) as caught:
        action()
    assert "\n" not in str(caught.value)
    return str(caught.value)


def check(workspace, settings):
    workspace.create()
    workspace.settings.write_text(settings)
    check_definitions(workspace, load_config(workspace))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("metrics: {x: {sql: select 1}}", "metrics.x needs `better"),
        ("metrics: {x: {better: lower}}", "metrics.x needs `sql`"),
        ("metrics: {x: {better: lower, sql: s, range: [5, 1]}}", "metrics.x.range"),
        ("metrics: {Task Success: {better: lower, sql: s}}", "built-in metric named task_success"),
        ("metrics: {overall: {better: lower, sql: s}}", "built-in metric named overall"),
        ('metrics: {"a\'; --": {better: lower, sql: s}}', "cannot be a name"),
        ("signals: {retry_loop: {pattern: a, in: user, polarity: 1}}", "built-in signal named retry_loop"),
        ("signals: {x: {pattern: '(a', in: user, polarity: 1}}", "signals.x.pattern is not a usable"),
        ("signals: {x: {pattern: 'a*', in: user, polarity: 1}}", "matches empty text"),
        ('signals: {x: {pattern: "\\ba", in: user, polarity: 1}}', "backspace"),
        ("signals: {x: {pattern: a, in: tool, polarity: 1}}", "signals.x needs `in`"),
        ("signals: {x: {pattern: a, in: user}}", "needs a `polarity`"),
        ("signals: {x: {ask: Was it rude?, polarity: -1}}", "`ask` needs a language model"),
        ("{signals: {x: {ask: a}}, metrics: {X: {}}}", "signals.x has the name of metrics.X"),
        ("scopes: {coding: 'true'}", "built-in scope named coding"),
    ],
)
def test_a_mistake_in_the_settings_is_named(workspace, settings, cause):
    message = refusal(lambda: check(workspace, settings))
    assert message.startswith(str(workspace.settings))
    assert cause in message


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        *(
            (condition, "bias the comparison")
            for condition in (
                "human_turns > 3",
                'sessions."Cost_USD" < 1',
                "ended_at - started_at > interval 1 hour",
                "last_model = model",
                "session_id in (select session_id from signals)",
                "exists (from tool_calls)",
            )
        ),
        ("random() < 0.5", "each time"),
        ("difficulty = 'high'", "difficulty"),
        ("complexity", "true or false"),
        ("true) union all select session_id, 'x' from sessions where (true", "syntax error"),
        ("true; drop table sessions", "one condition"),
    ],
)
def test_a_scope_must_be_one_condition_on_what_was_known_before(workspace, condition, cause):
    message = refusal(lambda: check(workspace, json.dumps({"scopes": {"x": condition}})))
    assert "netlift.yaml: scopes.x: " in message
    assert cause in message


def test_a_scope_may_read_features_and_end_in_a_comment(workspace):
    condition = "(features ->> 'cost_usd') = 'human_turns' and sessions.project like 'a%' -- paying"
    check(workspace, json.dumps({"scopes": {"x": condition}}))
    assert load_config(workspace).scopes == {"x": condition}


def test_a_table_of_metrics_is_read_as_people_save_it(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text)
        rows = read_side_rows(tmp_path / "t.csv", SideTable(path="t", kind="metrics"), ["csat", "passed"])
        return [json.loads(row["metrics"]) for row in rows]

    assert read("Survey\nSession ID;CSAT;passed;comment\na;4,5;yes;fine\nb;;FALSE;\nc;n/a;-;\n") == [
        {"csat": 4.5, "passed": 1},
        {"csat": None, "passed": 0},
        {"csat": None, "passed": None},
    ]
    assert "line 3: csat is not a number" in refusal(lambda: read("session_id,csat\na,4\nb,good\n"))
    assert "line 3: contradicts line 2" in refusal(lambda: read("session_id,csat\na,4\na,5\n"))
    assert "'nps'" in refusal(lambda: read("session_id,nps\na,4\n"))


def test_a_query_must_only_read_and_give_one_number_for_a_session(documented, copy_of, tmp_path):
    workspace, secret = copy_of(documented), tmp_path / "s.csv"
    secret.write_text("session_id,value\natlas-0,1\n")
    for sql, cause in {
        "selec 1": "syntax error",
        "select session_id, turnz as value from sessions": "turnz",
        "select session_id, human_turns from sessions": "session_id and value",
        "select session_id, 1 as VALUE from tool_calls; -- each": "duplicate rows for 160",
        "select session_id, model as value from sessions": "must be a number",
        "select session_id, 1 / 0 as value from sessions": "infinite",
        "select user_key as session_id, 1 as value from sessions": "no session_id",
        "delete from sessions": "one SELECT",
        "select session_id, 1 as value from sessions; drop table sessions": "one SELECT",
        f"from read_csv('{secret}')": "only read the tables",
    }.items():
        workspace.settings.write_text(json.dumps({"metrics": {"x": {"better": "lower", "sql": sql}}}))
        message = refusal(lambda: perform(workspace, ["transform"]))
        assert message.startswith(f"{workspace.settings}: metrics.x: ")
        assert cause in message


def test_a_scope_or_a_metric_that_no_session_has_is_named(documented, copy_of, caplog):
    workspace = copy_of(documented)
    metrics = {
        name: {
            "better": "lower",
            "sql": f"select session_id, human_turns as value from sessions where {rows}",
        }
        for name, rows in (("some", "true"), ("lacking", "false"))
    }
    scopes = {"hard": "complexity = 'high'", "typo": "complexity = 'hard'"}
    workspace.settings.write_text(json.dumps({"metrics": metrics, "scopes": scopes}))
    perform(workspace, ["land", "label", "transform", "gate_tables"])
    assert [message for message in caplog.messages if ", so it " in message] == [
        "The scope typo matches no session, so it has no leaderboard.",
        "The metric lacking has no value, so it counts nowhere.",
    ]


@pytest.mark.long
def test_a_mistake_in_a_model_names_its_file(documented, copy_of):
    workspace = copy_of(documented)
    # dbt reports these too, and they are no models.
    (workspace.models / "uses.yml").write_text(
        "exposures: [{name: board, type: dashboard, owner: {name: team}, depends_on: [ref('turn_gaps')]}]"
    )
    tested = "models: [{name: turn_gaps, columns: [{name: extra_turns, data_tests: [unique]}]}]"
    for file, text, cause in (
        ("sessions.sql", "select 1", "built-in table"),
        ("bad.sql", "select turnz from {{ ref('sessions') }}", "turnz"),
        ("bad.sql", "select * from {{ ref('sesions') }}", "sesions"),
        ("bad.sql", "{{ config(post_hook='delete from sessions') }} select 1 as n", "only read the tables"),
        ("bad.sql", "select * from read_csv('csat.csv')", "only read the tables"),
        ("schema.yml", tested, "unique_turn_gaps_extra_turns failed"),
    ):
        (workspace.models / file).write_text(text)
        message = refusal(lambda: perform(workspace, ["transform"]))
        assert message.startswith(f"{workspace.models / file}: ")
        assert cause in message
        (workspace.models / file).unlink()
    assert built(workspace, "select count(*) from sessions") == [(160,)]
