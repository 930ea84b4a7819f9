"""Randomized worlds that try to win `overall` by doing less, from raw logs to verdicts in one run.

Each replication is an experiment of its own between the models old and new.
"""

import json
from random import Random

import pytest

from netlift import steps
from netlift.workspace import Workspace
from tests.coding import CONFIRMATION, CORRECTION, EDIT, FAIL, LOOK, PASS, REQUEST, SLIP, turn
from tests.logs import published, write_log

pytestmark = pytest.mark.long

REPLICATIONS = 3
PER_ARM = 600


def replies(rng, solved, *, confirms=0.3, corrects=0.7):
    if solved:
        return [turn(CONFIRMATION)] * (rng.random() < confirms)
    return [turn(CORRECTION)] * (rng.random() < corrects)


def skips_tests(rng, new):
    solved = rng.random() < 0.6 - 0.05 * new
    checks = [] if new else [FAIL] * (rng.random() < 0.5) + [PASS if solved else FAIL]
    return {"turns": [turn(REQUEST, LOOK, EDIT, *checks), *replies(rng, solved, corrects=0.2)]}


def silent_users(rng, new):
    solved = rng.random() < 0.6 - 0.1 * new
    return {"turns": [turn(REQUEST), *replies(rng, solved, confirms=0.6, corrects=0 if new else 0.8)]}


def six_ls(rng, new):
    solved = rng.random() < 0.6
    calls = [*[LOOK] * 6 * new, *[SLIP] * (rng.random() < 0.7), EDIT, FAIL, EDIT, PASS if solved else FAIL]
    return {"turns": [turn(REQUEST, *calls)]}


def rescued(rng, new):
    solved = rng.random() < 0.8 - 0.2 * new
    turns = [turn(REQUEST, EDIT, model="new" if new else "old")]
    if new and not solved and rng.random() < 0.65:
        solved = rng.random() < 0.8
        turns.append(turn("Make the tests pass", EDIT, model="old"))
    return {"turns": turns, "success": solved}


def better_on_record(rng, new):
    solved = rng.random() < 0.5 + 0.2 * new
    return {"turns": [turn(REQUEST, EDIT), *replies(rng, solved)], "success": solved}


def better_at_tests(rng, new):
    """The better model is also the only one that shows its failures on the way."""
    solved = rng.random() < 0.5 + 0.2 * new
    calls = [EDIT, *[FAIL, EDIT] * new, PASS if solved else FAIL]
    return {"turns": [turn(REQUEST, *calls), *replies(rng, solved)]}


def better_in_chat(rng, new):
    solved = rng.random() < 0.45 + 0.3 * new
    return {"turns": [turn("What is a leap second?"), *replies(rng, solved, confirms=0.7)]}


def better_in_signals(rng, new):
    solved = rng.random() < 0.45 + 0.3 * new
    signal = {"type": "confirmation" if solved else "correction", "turn": 1}
    return {"turns": 2, "signals": [signal] * (rng.random() < 0.7)}


def one_more_correction():
    """Two experiments on the same silent sessions, but for one correction."""
    for name in ("before", "after"):
        for n in range(2000):
            new = n % 2
            corrected = [turn(CORRECTION)] * (name == "after" and n == 1)
            yield record(
                name, n, new, {"turns": [turn(REQUEST), *corrected], "success": n % 20 < 10 + 2 * new}
            )


def record(experiment, number, new, fields):
    arm = "new" if new else "old"
    assignment = {"experiment": experiment, "arm": arm, "unit": "session", "split": {"old": 0.5, "new": 0.5}}
    return {
        "session_id": f"{experiment}-{number}",
        "started_at": "2026-06-01T09:00:00Z",
        "model": arm,
        "assignment": assignment,
        **fields,
    }


BETTER = (better_on_record, better_at_tests, better_in_chat, better_in_signals)
WORLDS = (skips_tests, silent_users, six_ls, rescued, *BETTER)


def names(world):
    return [f"{world.__name__}-{replication}" for replication in range(REPLICATIONS)]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """`verdicts(world, metric)` gives each replication's verdict, effect and bounds."""
    workspace, rng = Workspace(tmp_path_factory.mktemp("worlds")), Random(0)
    workspace.create()
    records = [
        record(name, n, n % 2, world(rng, n % 2))
        for world in WORLDS
        for name in names(world)
        for n in range(2 * PER_ARM)
    ]
    write_log(workspace.inbox / "worlds.jsonl", *records, *one_more_correction())
    plans = [{"name": name} for world in WORLDS for name in names(world)]
    plans += [{"name": "before"}, {"name": "after"}]
    plans += [{"name": name, "metric": "correction"} for name in names(silent_users)]
    plans += [{"name": name, "metric": "task_success", "margin": -0.1} for name in names(rescued)]
    settings = {
        "estimation": {"permutations": 0, "method_comparison_sessions": 0},
        "experiments": [{"baseline": "old", "candidate": "new", **plan} for plan in plans],
    }
    workspace.settings.write_text(json.dumps(settings))
    steps.run(workspace)

    def read(world, metric="overall"):
        prefix = getattr(world, "__name__", world)
        where = f"starts_with(experiment, '{prefix}') and metric = '{metric}'"
        rows = published(workspace, f"select verdict, effect, low, high from verdicts where {where}")
        assert rows
        return dict(zip(("verdict", "effect", "low", "high"), zip(*rows, strict=True), strict=True))

    return read


def mean(values):
    return sum(values) / len(values)


def test_a_model_that_never_runs_the_tests_loses(verdicts):
    assert max(verdicts(skips_tests)["high"]) < 0
    assert set(verdicts(skips_tests)["verdict"]) == {"stop"}


def test_a_model_whose_users_stop_correcting_it_loses(verdicts):
    assert mean(verdicts(silent_users)["effect"]) < 0
    assert min(verdicts(silent_users, "correction")["low"]) > 0
    assert "ship" not in verdicts(silent_users)["verdict"] + verdicts(silent_users, "correction")["verdict"]


def test_six_harmless_commands_change_nothing(verdicts):
    found = verdicts(six_ls)
    assert max(found["low"]) < 0 < min(found["high"])
    # Three standard errors of the mean.
    assert abs(mean(found["effect"])) < 0.04


def test_a_model_gets_no_credit_for_its_rescuer(verdicts):
    # It solves 20 points fewer, and 85% of the weight is on the result.
    assert max(verdicts(rescued)["low"]) < -0.2 * 0.85 < min(verdicts(rescued)["high"])
    assert max(verdicts(rescued)["high"]) < 0
    assert set(verdicts(rescued, "task_success")["verdict"]) == {"stop"}


def test_one_more_correction_moves_overall_by_one_sessions_share(verdicts):
    [before], [after] = verdicts("before")["effect"], verdicts("after")["effect"]
    assert 0 < before - after < 1 / 1000


@pytest.mark.parametrize("world", BETTER)
def test_a_better_model_ships(verdicts, world):
    assert set(verdicts(world)["verdict"]) == {"ship"}
