"""The weights in overall and net_effect."""

import numpy as np
import polars as pl
import pytest

from netlift.config.estimation import Weights
from netlift.errors import UsageError
from tests.studies.marts import counts, results, row


def weights_of(tables, score):
    rows = tables["metric_weights"].filter(scope="all", score=score)
    return {
        metric: (weight, source)
        for metric, weight, source in rows.select("metric", "weight", "source").rows()
    }


def test_configured_weights_are_used_and_stored():
    chosen = Weights(overall={"coding": {"correction": 9}, "chat": {"task_success": 0}})
    tables = results(counts(a=(0.7, 0.3), b=(0.5, 0.1)), weights=chosen)
    assert row(tables, "a", "overall")["net_improvement"] == pytest.approx(0.25 * 0.1 - 0.75 * 0.1)
    assert weights_of(tables, "overall") == {
        "correction": (0.75, "config"),
        "task_success": (0.25, "default"),
    }


def test_a_misspelt_metric_is_named_with_the_nearest_one():
    with pytest.raises(UsageError, match=r"overall\.coding names 'corection'.*'correction'"):
        results(counts(a=(0.7, 0.3)), weights=Weights(overall={"coding": {"corection": 1}}))


def test_learned_weights_follow_the_outcome_and_not_the_model():
    rng = np.random.default_rng(0)
    strong, corrected, shell = rng.random(4000) < 0.5, rng.random(4000) < 0.4, rng.random(4000)
    # The strong model is rarely abandoned, but inside a model abandonment says nothing of success.
    frame = pl.DataFrame(
        {
            "model": np.where(strong, "a", "b"),
            "task_success": rng.random(4000) < 0.35 + 0.35 * strong - 0.3 * corrected + 0.3 * shell,
            "correction": corrected,
            "shell_reliability": shell,
            "abandonment": rng.random(4000) < 0.8 - 0.7 * strong,
        }
    )
    found = weights_of(results(frame, weights=Weights(learn_from="task_success")), "overall")
    assert found["task_success"] == (pytest.approx(3 / 7, abs=1e-5), "default")
    assert found["correction"] == (pytest.approx(2 / 7, abs=0.04), "learned")
    assert found.get("abandonment", (0,))[0] < 0.03
    noise = frame.with_columns(task_success=rng.random(4000) < 0.3 + 0.4 * strong)
    unlearned = weights_of(results(noise, weights=Weights(learn_from="task_success")), "overall")
    assert {source for _, source in unlearned.values()} == {"default"}


@pytest.fixture
def signalled():
    """Half of the sessions are praised. Every fourth of a's has five shell errors, capped at three."""
    place = pl.int_range(pl.len())
    frame = counts(a=(0.5, 0.1), b=(0.5, 0.1)).with_columns(
        session_id=place.cast(pl.String), praise=place % 2 == 0, failing=(place % 4 == 0) & (place < 200)
    )
    praises = frame.filter("praise").select("session_id", signal_type=pl.lit("praise"), polarity=1)
    errors = frame.filter("failing").select("session_id", signal_type=pl.lit("shell_error"), polarity=-1)
    frame = frame.with_columns(
        confirmation=0,
        shell_error_count=5 * pl.col("failing"),
        net_effect=pl.col("praise") - 3 * pl.col("failing"),
    )
    return frame, {"signals": pl.concat([praises, *[errors] * 5])}


def test_signal_weights_take_effect_in_net_effect(signalled):
    frame, signals = signalled
    assert row(results(frame, tables=signals), "a", "net_effect")["rate"] == 0.5 - 0.75
    tables = results(
        frame, tables=signals, weights=Weights(net_effect={"coding": {"praise": 4, "shell_error": 2}})
    )
    assert row(tables, "a", "net_effect")["rate"] == 4 * 0.5 - 2 * 0.75
    assert weights_of(tables, "net_effect")["praise"] == (4, "config")


def test_a_signal_that_one_models_logs_cannot_show_does_not_flatter_it(signalled):
    frame, signals = signalled
    tables = results(frame.with_columns(pl.when(model="a").then("shell_error_count")), tables=signals)
    assert row(tables, "b", "net_effect")["net_improvement"] == pytest.approx(0)
    assert weights_of(tables, "net_effect")["shell_error"][0] == 0


def credited(rng, model, size=2000, *, records_outcome=True):
    """Equal models. Corrections foretell failure, and complaints do not."""
    corrected, complained = rng.random((2, size)) < 0.4
    success = rng.random(size) < 0.8 - 0.4 * corrected
    evidence = success & (rng.random(size) < 0.4)
    result = 1.0 * (success if records_outcome else evidence)
    frame = pl.DataFrame(
        {
            "correction": corrected,
            "complaint": complained,
            "evidence": evidence,
            "confirmation_credit": evidence,
            "result_credit": result,
            "correction_credit": result / (1 + corrected),
            "complaint_credit": result / (1 + complained),
        }
    )
    return frame.with_columns(model=pl.lit(model), task_success=success if records_outcome else None)


def test_each_part_learns_its_weight_from_the_signal_behind_it():
    rng = np.random.default_rng(0)
    frame = pl.concat([credited(rng, "a"), credited(rng, "b")]).drop("confirmation_credit")
    found = weights_of(results(frame, weights=Weights(learn_from="task_success")), "overall")
    assert found["result_credit"] == (pytest.approx(4 / 8), "default")
    assert found["correction_credit"] == (pytest.approx(4 / 8, abs=0.05), "learned")
    assert found.get("complaint_credit", (0,))[0] < 0.05


def test_a_model_does_not_lead_because_only_its_logs_record_outcomes():
    rng = np.random.default_rng(0)
    frame = pl.concat([credited(rng, "a"), credited(rng, "b", records_outcome=False)], how="vertical_relaxed")
    tables = results(frame)
    assert row(tables, "a", "result_credit")["ci_low"] > 0.15
    assert row(tables, "a", "overall")["ci_low"] < 0 < row(tables, "a", "overall")["ci_high"]
    assert set(weights_of(tables, "overall")) == {"evidence", "confirmation_credit"}


def test_one_event_in_a_metric_that_never_varied_moves_overall_by_its_share():
    quiet = credited(np.random.default_rng(0), "a").with_columns(praise_credit=0.0)
    quiet = quiet.with_columns(model=pl.Series(["a", "b"] * 1000))
    praised = quiet.with_columns(praise_credit=1.0 * (pl.int_range(pl.len()) == 0))
    before, after = (row(results(frame), "a", "overall")["rate"] for frame in (quiet, praised))
    assert after - before == pytest.approx(0.5 / 9.5 / 1000)
