"""The tables that show the work, and the gate on them."""

import duckdb
import numpy as np
import polars as pl
import pytest

from netlift.quality import check
from netlift.workspace import bundled
from tests.calibration import teams
from tests.studies.marts import counts, results, row


@pytest.fixture(scope="module")
def tables():
    """a is 10 points better at both kinds of work, but gets mostly the hard kind. c does only that kind."""
    easy, hard = {"task_category": "chat", "human_turns": 1}, {"task_category": "coding", "human_turns": 12}
    groups = [
        ("a", 0.9, easy),
        *[("a", 0.4, hard)] * 3,
        *[("b", 0.8, easy)] * 3,
        ("b", 0.3, hard),
        ("c", 0.35, hard),
    ]
    live = pl.concat(
        counts(**{model: (good, 0.1)}).with_columns(**{key: pl.lit(value) for key, value in kind.items()})
        for model, good, kind in groups
    ).with_columns(
        stratum="task_category", population=pl.lit("live"), correction=pl.when(model="a").then("correction")
    )
    benchmark = counts(a=(0.3, 0.1), b=(0.6, 0.1), z=(0.1, 0.1)).with_columns(
        population=pl.lit("benchmark"), stratum=pl.int_range(pl.len()).over("model").cast(pl.String)
    )
    calls = pl.DataFrame(
        {"session_id": np.arange(1800).astype(str), "outcome": ["unknown"] * 400 + ["ok"] * 1400}
    )
    frame = pl.concat([live, benchmark], how="diagonal")
    return results(frame, tables={"tool_calls": calls}, method_comparison_sessions=1800)


def live(tables, name, **keys):
    [found] = tables[name].filter(population="live", scope="all", **keys).to_dicts()
    return found


def test_balance_shows_the_mix_of_tasks_and_that_strata_even_it_out(tables):
    a = live(tables, "balance", level="a", covariate="task_category=coding")
    assert (a["level_mean"], a["pool_mean"]) == pytest.approx((0.75, 5 / 9))
    assert a["raw_difference"] == pytest.approx((0.75 - 5 / 9) / (20 / 81) ** 0.5)
    assert (a["adjusted_difference"], a["flagged"]) == (pytest.approx(0), False)


def test_a_feature_that_strata_do_not_even_out_is_flagged():
    size = pl.int_range(pl.len()).over("model") + 100 * (pl.col("model") == "a")
    frame = counts(a=(0.5, 0.1), b=(0.5, 0.1)).with_columns(
        features=pl.format('{{"lines": {}, "os": "mac"}}', size)
    )
    assert live(results(frame), "balance", level="a", covariate="feature:lines")["flagged"]


def test_overlap_has_the_bridged_share_and_effective_size(tables):
    assert live(tables, "overlap", level="c")["bridged_share"] == pytest.approx(4 / 9)
    assert live(tables, "overlap", level="a")["effective_n"] == pytest.approx(
        1 / (16 / 81 / 200 + 25 / 81 / 600)
    )


def test_levels_that_differ_in_coverage_are_flagged(tables):
    def shown(metric):
        found = live(tables, "signal_coverage", level="a", metric=metric)
        return found["missing_share"], found["others_share"], found["flagged"]

    assert [shown(name) for name in ("task_success", "correction", "unknown_calls")] == [
        (0, 0, False),
        (0, 1, True),
        (0.5, 0, True),
    ]


def test_a_risk_ratio_of_two_has_the_published_e_value():
    frame = counts(a=(0.6, 0.1), b=(0.3, 0.11))
    found = results(frame, baseline="b")
    a = live(found, "sensitivity", level="a", metric="task_success")
    assert a["e_value"] == pytest.approx(3.41, abs=0.005)
    ratio = 1 + row(found, "a", "task_success")["ci_low"] / 0.3
    assert a["e_value_interval"] == pytest.approx(ratio + (ratio * (ratio - 1)) ** 0.5)
    assert live(found, "sensitivity", level="a", metric="correction")["e_value_interval"] == 1
    assert results(frame.with_columns(unit=pl.lit("session")))["sensitivity"].is_empty()


def test_an_interval_is_easier_to_undo_than_its_estimate_when_the_adjusted_rate_stops_at_1():
    frame = teams.favourites(np.random.default_rng(0), groups=2, n=6000, loyalty=0.9)
    # The gap of the person who can fail is more than the other has left to gain.
    fails = (pl.col("model") == "old") & (pl.col("user_key") == "1")
    found = results(frame.with_columns(task_success=~fails | (pl.int_range(pl.len()) % 5 == 0)))
    new = live(found, "sensitivity", level="new", metric="task_success")
    assert row(found, "new", "task_success")["adjusted_rate"] == 1
    assert 1 < new["e_value_interval"] < new["e_value"]


def test_the_raw_estimate_misleads_and_the_three_adjusted_ones_agree(tables):
    def gap(method):
        a, b = (
            live(tables, "method_comparison", level=m, metric="task_success", method=method) for m in "ab"
        )
        return a["net_improvement"] - b["net_improvement"]

    assert gap("raw") == pytest.approx(0.525 - 0.675)
    assert [gap(method) for method in ("stratified", "dml", "matching")] == pytest.approx([0.1] * 3, abs=0.03)


@pytest.mark.parametrize("users", [1, 400])
def test_a_sample_for_the_methods_has_about_the_size_asked_for_and_is_declared(users):
    frame = counts(a=(0.6, 0), b=(0.5, 0)).with_columns(user_key=(pl.int_range(400) % users).cast(pl.String))
    raw = results(frame, method_comparison_sessions=200)["method_comparison"].filter(method="raw")
    assert 170 < raw["n"].sum() <= 200
    assert raw["sample_share"][0] == raw["n"].sum() / 400
    assert "seeded sample" in raw["note"][0]


def test_populations_are_compared_on_the_levels_that_they_share(tables):
    [a] = tables["population_agreement"].filter(scope="all", level="a", metric="task_success").to_dicts()
    assert (a["live_improvement"], a["benchmark_improvement"]) == pytest.approx((0.05, -0.15))
    assert (a["agrees"], a["shared_levels"], a["concordance"]) == (False, 2, 0)
    pairs = tables["comparisons"].filter(scope="all", level="a", other="b", metric="task_success")
    assert a["gap_high"] - a["gap"] == pytest.approx(2.045 * (pairs["se"] ** 2).sum() ** 0.5 / 2, rel=1e-3)


def test_the_breakdown_by_length_is_labelled_descriptive(tables):
    long = live(tables, "length_breakdown", level="a", metric="task_success", session_length="11+")
    assert (long["n"], long["rate"]) == (600, 0.4)
    assert long["note"].startswith("Descriptive only")


FAULTS = {
    "update comparisons set net_improvement = ci_high where level = 'a'": "both ways round",
    "update method_comparison set status = 'no_overlap'": "exactly when the status is ok",
    "update signal_tensor set ci_high = ci_low": "inside an interval that has a width",
    "update overlap set effective_n = 2 * n": "overlap claims no more",
    "update balance set raw_difference = 'nan'": "balance holds no NaN",
    "update sensitivity set e_value_interval = 0": "undoing an interval",
}


def test_the_gate_passes_these_tables_and_names_each_fault(tables, workspace):
    with duckdb.connect() as database:
        database.register("metrics", pl.read_csv(bundled("dbt_project") / "seeds/metrics.csv"))
        for name, table in tables.items():
            database.from_arrow(table.to_arrow()).create(name)
        assert [each.name for each in check(database, "results", workspace) if not each.passed] == []
        database.execute(";".join(FAULTS))
        failed = [each.name for each in check(database, "results", workspace) if not each.passed]
    assert len(failed) == len(FAULTS)
    assert all(any(words in name for name in failed) for words in FAULTS.values())
