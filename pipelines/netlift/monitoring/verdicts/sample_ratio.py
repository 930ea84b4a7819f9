"""The sample-ratio check: did each phase's units arrive in the planned shares?"""

import json
import math
from collections import Counter
from dataclasses import dataclass

import polars as pl

from netlift.inference.sequential import mismatch_evidence

ALPHA = 0.001
_MOST_PROPENSITIES = 20
# A propensity may be logged with two decimals.
_ROUNDING = 0.01
_UNSEEN = "an arm that the logs never name"


@dataclass(frozen=True)
class RatioCheck:
    checked: bool
    mismatch: str | None = None


def check_ratio(units: pl.DataFrame) -> RatioCheck:
    """`units` has each assigned unit once, with its `level`, `split` and `propensity`. All arms count."""
    phases: dict[str, Counter[str]] = {}
    for split, level, n in _with_splits(units).drop_nulls("split").group_by("split", "level").len().rows():
        weights = {arm: weight for arm, weight in sorted(json.loads(split).items()) if weight > 0}
        if level in weights:
            # One split may be spelled as 90 and 10 here, and as 0.9 and 0.1 there.
            phase = {arm: float(f"{w / math.fsum(weights.values()):.6g}") for arm, w in weights.items()}
            phases.setdefault(json.dumps(phase), Counter())[level] += n
    evidence = {}
    for split, counts in sorted(phases.items()):
        shares = json.loads(split)
        evidence[split] = mismatch_evidence([counts[arm] for arm in shares], list(shares.values()))
    if math.fsum(evidence.values()) < -math.log(ALPHA):
        return RatioCheck(checked=bool(phases))
    worst = max(evidence, key=evidence.__getitem__)
    shares, counts = json.loads(worst), phases[worst]
    total = counts.total() / math.fsum(shares.values())
    arms = "; ".join(
        f"{arm} got {counts[arm]:,} of an expected {total * p:,.0f}" for arm, p in shares.items()
    )
    return RatioCheck(
        checked=True,
        mismatch=f"Sample-ratio mismatch: {arms}. Units are being lost or misrouted, so no effect can be "
        "trusted. Mend the routing or the logging, then start a new experiment.",
    )


def _with_splits(units: pl.DataFrame) -> pl.DataFrame:
    """Infers a missing split from the propensities, where they determine it."""
    unsplit = units.filter(pl.col("split").is_null() & pl.col("propensity").is_not_null())
    propensities = unsplit.select("level", "propensity").unique().sort("level", "propensity").rows()
    arms = sorted({level for level, _ in propensities})
    rest, rounding = 1 - math.fsum(p for _, p in propensities), _ROUNDING * len(arms)
    if len(arms) >= 2 and len(propensities) == len(arms):
        # Propensities that add up to more than 1 come from different splits.
        if rest < -rounding:
            return units
        # A remainder of one arm's size is a missing arm. Any other may be traffic outside the experiment.
        missing = rest > rounding and any(abs(rest - p) <= rounding for _, p in propensities)
        splits = [dict(propensities) | ({_UNSEEN: rest} if missing else {})] * len(propensities)
    elif len(arms) == 2 and len(propensities) <= _MOST_PROPENSITIES and _are_complements(propensities, arms):
        splits = [{arm: round(p if arm == level else 1 - p, 6) for arm in arms} for level, p in propensities]
    else:
        return units
    rows = [(level, p, json.dumps(split)) for (level, p), split in zip(propensities, splits, strict=True)]
    implied = pl.DataFrame(rows, ["level", "propensity", "implied"], orient="row")
    return units.join(implied, on=["level", "propensity"], how="left").with_columns(
        split=pl.coalesce("split", "implied")
    )


def _are_complements(propensities: list[tuple[str, float]], arms: list[str]) -> bool:
    first = {round(p, 6) for level, p in propensities if level == arms[0]}
    return first == {round(1 - p, 6) for level, p in propensities if level == arms[1]}
