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
class Ratio:
    checked: bool
    mismatch: str | None = None


def check_ratio(units: pl.DataFrame) -> Ratio:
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
        return Ratio(checked=bool(phases))
    worst = max(evidence, key=evidence.__getitem__)
    shares, counts = json.loads(worst), phases[worst]
    total = counts.total() / math.fsum(shares.values())
    arms = "; ".join(
        f"{arm} got {counts[arm]:,} of an expected {total * p:,.0f}" for arm, p in shares.items()
    )
    return Ratio(
        checked=True,
        mismatch=f"Sample-ratio mismatch: {arms}. Units are being lost or misrouted, so no effect can be "
        "trusted. Mend the routing or the logging, then start a new experiment.",
    )


def _with_splits(units: pl.DataFrame) -> pl.DataFrame:
    """Works the split out from propensities, where they leave no doubt."""
    bare = units.filter(pl.col("split").is_null() & pl.col("propensity").is_not_null())
    chances = bare.select("level", "propensity").unique().sort("level", "propensity").rows()
    arms = sorted({level for level, _ in chances})
    rest, rounding = 1 - math.fsum(p for _, p in chances), _ROUNDING * len(arms)
    if len(arms) >= 2 and len(chances) == len(arms):
        # Chances that add up to more than 1 come from different splits.
        if rest < -rounding:
            return units
        # A rest of one arm's size is an arm. Any other may be traffic that was never in the experiment.
        missing = rest > rounding and any(abs(rest - p) <= rounding for _, p in chances)
        splits = [dict(chances) | ({_UNSEEN: rest} if missing else {})] * len(chances)
    elif len(arms) == 2 and len(chances) <= _MOST_PROPENSITIES and _are_complements(chances, arms):
        splits = [{arm: round(p if arm == level else 1 - p, 6) for arm in arms} for level, p in chances]
    else:
        return units
    rows = [(level, p, json.dumps(split)) for (level, p), split in zip(chances, splits, strict=True)]
    implied = pl.DataFrame(rows, ["level", "propensity", "implied"], orient="row")
    return units.join(implied, on=["level", "propensity"], how="left").with_columns(
        split=pl.coalesce("split", "implied")
    )


def _are_complements(chances: list[tuple[str, float]], arms: list[str]) -> bool:
    first = {round(p, 6) for level, p in chances if level == arms[0]}
    return first == {round(1 - p, 6) for level, p in chances if level == arms[1]}
