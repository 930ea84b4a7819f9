"""The examples of docs/definitions.md get all that built-in definitions get."""

import json

import pytest

from netlift.warehouse.build import connect
from netlift.warehouse.snapshot import open_snapshot
from tests.definitions.conftest import EXCESS, SIZE
from tests.logs import published
from tests.processes import netlift


def board(workspace, column, scope="all", level="atlas"):
    query = f"select metric, {column} from leaderboard where scope = '{scope}' and level = '{level}'"
    return dict(published(workspace, query))


def test_each_metric_and_signal_is_estimated_in_its_own_unit_in_every_scope(documented):
    # Half of the gap between the two models, with the sign that makes more better.
    expected = {"csat": 1, "long_session": 0.125, "extra_turns": 0.25, "apology": 0.25, "overreach": 0.125}
    for scope in ("all", "hard"):
        found = board(documented, "net_improvement", scope)
        assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert board(documented, "n")["csat"] == SIZE - 16
    assert board(documented, "n", "hard")["apology"] == SIZE // 2


def test_overall_takes_a_metric_scaled_to_its_range(documented):
    query = "select metric, weight from metric_weights where scope = 'all' and score = 'overall'"
    weights = dict(published(documented, query))
    assert (weights["csat"], weights["apology"]) == pytest.approx((2 / 13, 1 / 13))
    # A metric that never varies has no estimate, and adds nothing.
    effects = {name: effect or 0 for name, effect in board(documented, "net_improvement").items()}
    rates = board(documented, "rate")
    effects["csat"] /= 4
    rates |= {"csat": (4.5 - 1) / 4, "apology": 1}
    for figures in (effects, rates):
        assert figures["overall"] == pytest.approx(sum(w * figures[name] for name, w in weights.items()))


def test_a_signal_enters_net_effect_with_the_weight_that_it_is_given(documented):
    assert board(documented, "net_improvement")["net_effect"] == pytest.approx(0.5 * 0.25)


def test_signals_carry_their_evidence_turn_and_model(documented):
    query = "select signal_type, turn, model, evidence from signals where session_id = 'boreas-0' order by 1"
    own = [row for row in published(documented, query) if row[0] in ("apology", "overreach")]
    assert own == [
        ("apology", 1, "boreas", f"Sorry, my mistake. {EXCESS}"),
        ("overreach", 1, "boreas", EXCESS),
    ]


def test_a_recorded_outcome_ships_a_model_and_fewer_negative_signals_do_not(documented, copy_of):
    assert published(documented, "select metric, verdict from verdicts") == [("csat", "ship")]
    # Without its weight in overall, csat is no evidence, and the models are equal in all the rest.
    workspace = copy_of(documented)
    workspace.settings.unlink()
    asked = "--baseline boreas --candidate atlas --metric apology --guardrail long_session --json"
    held = json.loads(netlift("compare", *asked.split(), "--home", workspace.root).stdout)
    assert (held["verdict"], held["effect"]) == ("hold", pytest.approx(0.5))
    assert "Less trouble alone never ships" in held["reason"]


def test_the_dictionary_and_the_report_know_them(documented):
    query = "select metric, direction, is_rate from metrics where metric in ('csat', 'apology') order by 1"
    assert published(documented, query) == [("apology", -1, True), ("csat", 1, False)]
    assert published(documented, "select polarity from signal_types where signal_type = 'overreach'") == [
        (-1,)
    ]
    assert published(documented, "select count(*) from turn_gaps") == [(2 * SIZE,)]
    dictionary = netlift("docs", "--dictionary", "--home", documented.root).stdout
    assert all(text in dictionary for text in ("## turn_gaps", "`csat`", "`overreach`", "`hard`"))
    page = (documented.reports / "latest/index.html").read_text().replace(", ", ",").replace(": ", ":")
    assert '["hard","Hard"]' in page
    assert '"scope":"hard"' in page
    assert "rating after the session" in page


def test_a_changed_log_format_withholds_the_signals_that_it_falsifies(documented, copy_of):
    workspace = copy_of(documented)
    with connect(workspace) as database:
        database.execute(
            "insert into format_changes by name select distinct source_format as harness, week, "
            "'no_commands' as symptom, 'evidence verified' as withholds from sessions"
        )
    with open_snapshot(workspace, {}) as snapshot:
        measured = dict(
            snapshot.sql("select metric, count(value) from session_metrics group by 1").fetchall()
        )
    assert (measured["overreach"], measured["apology"]) == (0, 2 * SIZE)
