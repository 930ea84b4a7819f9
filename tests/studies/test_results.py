"""The leaderboard, from marts made here."""

import pickle
from datetime import date, datetime

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from netlift import estimate
from netlift.config.estimation import Estimation
from netlift.steps.results import compute_piece, merge, plan
from netlift.warehouse.catalog import published_tables
from tests.studies.marts import AS_OF, counts, results, row, window_of


@pytest.fixture(scope="module")
def traffic():
    rng = np.random.default_rng(0)
    model = rng.integers(0, 3, 1500)
    return pl.DataFrame(
        {
            "model": np.array(list("abc"))[model],
            "user_key": rng.integers(0, 300, 1500).astype(str),
            "stratum": rng.choice(["low", "high"], 1500),
            "task_success": rng.random(1500) < 0.4 + 0.15 * model,
            "correction": rng.random(1500) < 0.3,
            "cost_usd": rng.lognormal(size=1500),
        }
    )


@pytest.mark.parametrize("rows", [0, 3, 1500])
def test_tables_have_the_declared_columns_and_types(traffic, rows):
    computed = results(traffic.head(rows), method_comparison_sessions=300)
    for name, frame in computed.items():
        types = [str(kind).lower() for kind in duckdb.from_arrow(frame.to_arrow()).types]
        assert list(zip(frame.columns, types, strict=True)) == [
            (column.name, column.data_type) for column in published_tables()[name].columns
        ]
        assert not any(frame[c].is_nan().any() for c, kind in frame.schema.items() if kind.is_float())


def test_63_against_60_is_three_points_five_percent_and_a_share_of_the_headroom():
    best = row(results(counts(a=(0.63, 0.1), b=(0.57, 0.3))), "a", "task_success")
    shown = [best[name] for name in ("net_improvement", "relative_lift", "headroom_share", "baseline_rate")]
    assert shown == pytest.approx([0.03, 0.05, 0.075, 0.6])


def test_a_loss_is_a_share_of_the_room_below_the_baseline():
    tables = results(counts(a=(0.5, 0.1), b=(0.9, 0.3)), baseline="b")
    assert row(tables, "a", "task_success")["headroom_share"] == pytest.approx(-0.4 / 0.9)
    assert row(tables, "b", "task_success")["net_improvement"] == 0


def test_fewer_corrections_are_an_improvement():
    tables = results(counts(a=(0.6, 0.1), b=(0.6, 0.3)))
    a = row(tables, "a", "correction")
    assert (a["net_improvement"], a["headroom_share"]) == pytest.approx((0.1, 0.5))
    assert 0 < a["ci_low"] < 0.1 < a["ci_high"]
    assert (a["rank"], a["rank_best"], a["rank_worst"]) == (1, 1, 1)
    assert row(tables, "b", "correction")["rank_best"] == 2
    null = tables["permutation_nulls"].filter(scope="all", level="a", metric="correction")
    assert null["draws"].sum() == 200
    assert null["observed"][0] > 4
    assert tables["stratum_effects"].filter(level="a", metric="correction")["net_improvement"][
        0
    ] == pytest.approx(0.1)


def test_overall_is_the_estimate_of_the_weighted_outcome(traffic):
    combined = traffic.with_columns(
        y=0.75 * pl.col("task_success") + 0.25 * (1 - pl.col("correction").cast(int))
    )
    expected = estimate(combined, outcomes=["y"], strata=["stratum"], cluster="user_key", permutations=0)
    tables = results(traffic.with_columns(unit=pl.lit("session")), user_cap=None)
    overall = tables["leaderboard"].filter(scope="all", metric="overall").sort("level")
    assert overall["net_improvement"].to_list() == pytest.approx(expected["effect"].to_list())
    assert overall["rate"].to_list() == pytest.approx(expected["rate"].to_list())
    assert overall["se"].to_list() == pytest.approx(expected["se"].to_list(), rel=1e-3)
    assert dict(tables["metric_weights"].filter(scope="all").select("metric", "weight").rows()) == {
        "task_success": 0.75,
        "correction": 0.25,
    }


def test_a_metric_that_one_model_lacks_does_not_move_overall(traffic):
    shell = pl.when(pl.col("model") != "c").then(pl.col("cost_usd").clip(0, 1))
    with_shell = results(traffic.with_columns(shell_reliability=shell))
    assert row(with_shell, "a", "shell_reliability")["status"] == "ok"
    assert row(with_shell, "c", "shell_reliability")["null_share"] == 1
    for name in ("net_improvement", "se"):
        assert row(with_shell, "a", "overall")[name] == pytest.approx(
            row(results(traffic), "a", "overall")[name]
        )


def test_results_do_not_depend_on_row_order_or_pseudonyms(traffic):
    renamed = traffic.with_columns(pl.col("user_key").hash(7).cast(pl.String))
    other = results(renamed, order=1, method_comparison_sessions=600)
    for name, frame in results(traffic, method_comparison_sessions=600).items():
        assert_frame_equal(frame, other[name], check_exact=True)


def test_only_the_window_and_undated_sessions_with_a_model_enter():
    days = [date(2026, 6, 23), date(2026, 6, 24), AS_OF, date(2026, 7, 1), None, AS_OF]
    frame = pl.DataFrame(
        {"session_date": days, "model": [*"aaaaa", None], "task_success": [1, 0, 1, 1, 0, 1]}
    )
    a = row(results(frame, window=7), "a", "task_success")
    assert (a["n"], a["rate"], a["status"], a["window_days"]) == (
        3,
        pytest.approx(1 / 3),
        "insufficient_data",
        7,
    )
    assert row(results(frame), "a", "task_success")["n"] == 4


def test_a_session_that_may_still_be_running_is_not_abandoned():
    ends = [datetime.fromisoformat(t) for t in ("2026-06-30 22:59", "2026-06-30 23:30", "2026-07-02 09:00")]
    frame = pl.DataFrame({"ended_at": [*ends, None], "model": "a", "abandonment": 1})
    assert row(results(frame), "a", "abandonment")["rate"] == 0.5


def test_one_persons_single_day_is_compared_by_session_and_it_is_said(traffic):
    a = row(results(traffic.with_columns(user_key=pl.lit("me"))), "a", "overall")
    assert (a["status"], a["clustered_by"], a["design"]) == ("ok", "session", "observational")
    assert "few days" in a["note"]


def test_the_complexity_score_is_adjusted_for_inside_strata():
    rng = np.random.default_rng(1)
    score = rng.random(6000)
    frame = pl.DataFrame(
        {
            "model": np.where(rng.random(6000) < score, "a", "b"),
            "complexity_score": score,
            "task_success": rng.random(6000) < 0.9 - 0.8 * score,
        }
    )
    a = row(results(frame), "a", "task_success")
    assert a["rate"] < 0.4
    assert a["ci_low"] < 0 < a["ci_high"]


def test_assigned_users_are_not_adjusted_for_the_tasks_that_their_model_led_them_to():
    rng = np.random.default_rng(2)
    user = rng.integers(0, 400, 4000)
    hard = rng.random(4000) < 0.2 + 0.5 * (user % 2)
    frame = pl.DataFrame(
        {
            "user_key": user.astype(str),
            "model": np.where(user % 2, "a", "b"),
            "stratum": hard.astype(str),
            "task_success": rng.random(4000) < 0.8 - 0.4 * hard,
            "unit": "user",
            "propensity": 0.5,
        }
    )
    a = row(results(frame), "a", "task_success")
    assert (a["design"], a["n_units"]) == ("randomized", 200)
    assert a["ci_low"] < -0.1 < a["ci_high"] < 0


def test_benchmarks_are_paired_and_kept_apart_from_live_sessions(traffic):
    tasks = counts(x=(0.6, 0.1), y=(0.5, 0.1)).with_columns(
        population=pl.lit("benchmark"), stratum=pl.int_range(pl.len()).over("model").cast(pl.String)
    )
    tables = results(
        pl.concat([tasks, traffic.with_columns(population=pl.lit("live"))], how="diagonal"), baseline="y"
    )
    x = row(tables, "x", "task_success")
    assert (x["design"], x["clustered_by"]) == ("paired", "task")
    assert x["se"] == pytest.approx((0.1 * 0.9 / 199) ** 0.5)
    live = row(tables, "a", "task_success")
    assert live["baseline"] == "uniform"
    assert "has no session here" in live["note"]


def test_pieces_computed_apart_and_in_any_order_merge_to_the_same_tables(traffic):
    frame = traffic.with_columns(
        task_category=pl.when(pl.col("stratum") == "low").then(pl.lit("chat")).otherwise(pl.lit("work"))
    )
    settings = Estimation(permutations=200, method_comparison_sessions=0)
    window = pickle.loads(pickle.dumps(window_of(frame)))
    pieces = pickle.loads(pickle.dumps(plan(window, settings)))
    assert [piece.scopes for piece in pieces] == [("all",), ("work",), ("chat",)]
    merged = merge({piece: compute_piece(window, piece, settings) for piece in pieces[::-1]}, settings)
    whole = results(frame)
    for name in whole.keys() - {"explanations"}:
        assert_frame_equal(whole[name], merged[name], check_exact=True)


def test_scopes_with_the_same_sessions_share_a_piece(traffic):
    window = window_of(traffic.with_columns(open_weight=True))
    [piece] = plan(window, Estimation(method_comparison_sessions=0))
    assert piece.scopes == ("all", "coding", "open_weight")


def test_each_scope_ranks_its_own_sessions_and_the_tensor_holds_the_categories():
    coding = counts(a=(0.7, 0.1), b=(0.5, 0.1), c=(0.3, 0.1)).with_columns(task_category=pl.lit("coding"))
    chat = counts(a=(0.4, 0.1), b=(0.5, 0.1), c=(0.9, 0.1)).with_columns(task_category=pl.lit("chat"))
    frame = pl.concat([coding, chat]).with_columns(
        stratum="task_category", open_weight=pl.col("model") != "a"
    )
    tables = results(frame)
    found = tables["leaderboard"].filter(level="c", metric="task_success").select("scope", "net_improvement")
    assert dict(found.rows()) == pytest.approx(
        {"all": 0.05, "coding": -0.2, "chat": 0.3, "open_weight": 0.05}
    )
    tensor = tables["signal_tensor"].filter(level="c", metric="task_success")
    assert tensor.select("task_category", "rank").rows() == [("coding", 3), ("chat", 1)]


def test_a_large_comparison_permutes_the_headline_metrics_and_says_so(traffic):
    whole, split = (results(traffic, permute_all_up_to=limit)["leaderboard"] for limit in (1500, 1499))
    methods = dict(split.drop_nulls("p_method").select("metric", "p_method").rows())
    assert methods == dict.fromkeys(["overall", "task_success", "correction"], "permutation") | {
        "cost_usd": "t"
    }
    assert set(whole["p_method"].drop_nulls()) == {"permutation"}
    assert_frame_equal(
        *(table.select("level", "metric", "net_improvement", "se") for table in (whole, split))
    )


def test_every_pair_is_compared_and_successive_versions_are_marked():
    versions = {"old": "4.9", "mid": "4.10", "new": "5"}
    frame = counts(old=(0.5, 0.3), mid=(0.6, 0.2), new=(0.7, 0.1), x=(0.5, 0.1)).with_columns(
        model_version=pl.col("model").replace_strict(versions, default="1"),
        model_family=pl.when(pl.col("model") != "x").then(pl.lit("atlas")),
    )
    pairs = results(frame)["comparisons"].filter(scope="all", metric="correction")
    assert len(pairs) == 12
    steps = pairs.filter("is_successor")
    assert steps.select("level", "other").rows() == [("mid", "old"), ("new", "mid")]
    assert steps["net_improvement"].to_list() == pytest.approx([0.1, 0.1])
    assert steps["se"][0] == pytest.approx(((0.3 * 0.7 + 0.2 * 0.8) / 199) ** 0.5)
    assert pairs["same_family"].sum() == 6


def test_a_pinned_baseline_does_not_move_when_the_pool_does():
    pool = {"a": (0.7, 0.1), "b": (0.5, 0.1), "c": (0.6, 0.1)}
    for more in ({}, {"d": (0.1, 0.1)}):
        a = row(results(counts(**pool, **more), baseline=("c", "b")), "a", "task_success")
        assert (a["net_improvement"], a["baseline"], a["note"]) == (pytest.approx(0.15), "b + c", None)


def test_a_pinned_baseline_keeps_the_levels_that_can_be_compared():
    frame = counts(a=(0.7, 0.1), b=(0.5, 0.1), few=(0.6, 0.1)).head(405)
    a = row(results(frame, baseline=("b", "few", "gone")), "a", "task_success")
    assert (a["net_improvement"], a["baseline"]) == (pytest.approx(0.2), "b")
    assert "few cannot be compared" in a["note"]
    assert "gone has no session" in a["note"]
