"""The simulator against arithmetic, and against its own raw records counted without netlift."""

import json
from dataclasses import replace
from random import Random

import polars as pl
import pytest
from scipy import stats

from netlift.errors import UsageError
from netlift.simulation import DEMO, Model, World, sessions, true_rates, truth, write_logs
from netlift.simulation.outcomes import draw_outcomes, draw_users

SMALL = replace(DEMO, sessions=600, users=100, days=4)
UNEVEN = World(
    models=(
        Model("a", 0.05, specialty=(0.06, 0.0, -0.1), shell_skill=0.04, routing=(0.2, 1, 3)),
        Model("b", -0.1, charm=0.3, shell_skill=-0.05, traffic=2),
    ),
    users=20_000,
)


def test_the_truth_follows_from_arithmetic():
    specialty = 0.45 * 0.06 - 0.30 * 0.1
    base = 0.36 * 0.78 + 0.34 * 0.58 + 0.30 * 0.32
    assert true_rates(UNEVEN) == pytest.approx({"a": base + 0.05 + specialty, "b": base - 0.1})
    assert truth(UNEVEN, scope="chat") == pytest.approx({"a": 0.025, "b": -0.025})
    assert truth(UNEVEN, component="harness") == pytest.approx({"v1": -0.01, "v2": 0.01})
    # Fewer corrections are a gain: 5 points more success, each turning a chance of 0.66 into 0.16.
    assert truth(UNEVEN, "correction", scope="chat")["a"] == pytest.approx(0.025 * 0.5)


def test_randomised_sessions_average_to_the_true_rates():
    world, rng = replace(UNEVEN, assignment="session"), Random(1)
    plots = list(draw_outcomes(world, draw_users(world, rng), 40_000, rng))
    measures = {
        "task_success": lambda outcome: outcome.success,
        "confirmation": lambda outcome: outcome.ending in ("confirmation", "praise"),
        "praise": lambda outcome: outcome.ending == "praise",
        "complaint": lambda outcome: outcome.ending == "complaint",
        "praise_vs_complaint": lambda outcome: {"praise": 1, "complaint": 0}.get(outcome.ending, 0.5),
        "correction": lambda outcome: "correction" in outcome.follow_ups,
    }
    for metric, measure in measures.items():
        for level, rate in true_rates(world, metric).items():
            values = [float(measure(outcome)) for outcome in plots if outcome.model.name == level]
            assert stats.ttest_1samp(values, rate).pvalue > 0.001, (metric, level)


def test_exit_codes_average_to_the_true_shell_reliability():
    world = replace(UNEVEN, assignment="session", sessions=6_000, output_lines=0)
    shares = {"a": [], "b": []}
    for record in sessions(world):
        calls = [call for turn in record["turns"] for call in turn.get("agent_actions", ())]
        results = [call["result"] for call in calls if not call.get("command", "curl").startswith("curl")]
        if results:
            # Only grep, when it finds nothing, exits non-zero in silence.
            good = [result["return_code"] == 0 or not result["output"] for result in results]
            shares[record["model"]].append(sum(good) / len(good))
    for level, rate in true_rates(world, "shell_reliability").items():
        assert stats.ttest_1samp(shares[level], rate).pvalue > 0.001


def test_in_the_demo_world_raw_rates_mislead_and_two_versions_are_4_2_points_apart():
    true = truth(DEMO)
    assert true["atlas-2"] - true["atlas-1"] == pytest.approx(0.042)
    rng = Random(2)
    frame = pl.DataFrame(
        {"model": outcome.model.name, "success": outcome.success, "follow_ups": len(outcome.follow_ups)}
        for outcome in draw_outcomes(DEMO, draw_users(DEMO, rng), DEMO.sessions, rng)
    )
    raw = dict(frame.group_by("model").agg(pl.mean("success")).iter_rows())
    assert raw[max(true, key=true.get)] < raw[min(true, key=true.get)]
    follow_ups = dict(frame.group_by("success").agg(pl.mean("follow_ups")).iter_rows())
    assert follow_ups[False] > follow_ups[True] + 1


def test_a_seed_gives_the_same_files_one_for_each_day(tmp_path):
    first, again, other = (
        [path.read_bytes() for path in write_logs(SMALL, tmp_path / name, seed)]
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first == again != other
    days = [[json.loads(line) for line in content.splitlines()] for content in first]
    assert [{turn["ts"][:10] for record in day for turn in record["turns"]} for day in days] == [
        {f"2026-06-0{day}"} for day in (1, 2, 3, 4)
    ]
    assert len({record["session_id"] for day in days for record in day}) == 600


def test_complexity_shows_in_the_first_message_in_both_languages():
    sizes = {"low": range(100), "medium": range(200, 330), "high": range(650, 2000)}
    openings = []
    for record in sessions(replace(SMALL, declares_complexity=True, chinese_share=0.5)):
        text = record["turns"][0]["user_input"]
        assert len(text.encode()) in sizes[record["complexity"]]
        assert ("\n1. " in text) == (record["complexity"] == "high")
        openings.append(text)
    assert 150 < sum(text.isascii() for text in openings) < 450
    assert len(set(openings)) > 500
    assert not any("complexity" in record or "assignment" in record for record in sessions(SMALL))


def test_randomised_users_keep_one_model_and_the_split_is_logged():
    records = list(sessions(replace(UNEVEN, assignment="user", sessions=300, users=30)))
    assert len({(r["user_id"], r["model"]) for r in records}) == len({r["user_id"] for r in records})
    for record in records:
        assert record["assignment"]["arm"] == record["model"]
        assert record["assignment"]["split"] == pytest.approx({"a": 1 / 3, "b": 2 / 3})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"models": (Model("a", 0.5),)}, "outside 0 to 1"),
        ({"models": (Model("a"), Model("a"))}, "its own name"),
        ({"models": (Model("a", routing=(1, 1, 0)),)}, "every task a model"),
        ({"category_mix": (0.5, 0.5, 0.5)}, "add up to 1"),
        ({"days": 0}, "one day"),
    ],
)
def test_a_world_whose_truth_would_be_wrong_is_refused(change, words):
    with pytest.raises(UsageError, match=words):
        replace(SMALL, **change)
