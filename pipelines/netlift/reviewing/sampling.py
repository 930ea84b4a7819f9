"""Drawing sessions by chance, within each model."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from random import Random

import polars as pl

# Each model gets this many before any gets more, so that a small arm can be corrected too.
_LEAST_OF_A_MODEL = 30


def draw_sessions(frame: pl.DataFrame, size: int, random: Random) -> pl.DataFrame:
    """Up to `size` sessions in random order, with their `place` and `probability`.

    `frame` has the sessions that can be reviewed, with `stratum`, `started_at` and `was_drawn`.
    """
    fresh = frame.filter(~pl.col("was_drawn")).sort("stratum", "session_id")
    strata = {stratum: rows for (stratum,), rows in fresh.partition_by("stratum", as_dict=True).items()}
    sizes = allocate(Counter(frame["stratum"]), Counter(frame.filter("was_drawn")["stratum"]), size)
    drawn = pl.concat(
        [
            fresh.clear().with_columns(probability=0.0),
            *(
                strata[name][random.sample(range(len(strata[name])), n)].with_columns(
                    probability=n / len(strata[name])
                )
                for name, n in sizes.items()
            ),
        ]
    )
    return drawn.with_columns(
        place=pl.Series(random.sample(range(len(drawn)), len(drawn)), dtype=pl.Int64),
        frame_start=pl.lit(frame["started_at"].min(), pl.Datetime("us")),
        frame_end=pl.lit(frame["started_at"].max(), pl.Datetime("us")),
    ).drop("was_drawn")


def allocate(sessions: Mapping[str, int], earlier: Mapping[str, int], size: int) -> Counter[str]:
    """Brings each stratum's total nearest to the square root of its share of the sessions."""

    def turn(name: str, count: int) -> tuple[bool, float]:
        is_short = count < _LEAST_OF_A_MODEL <= sessions[name]
        return not is_short, count if is_short else (count + 0.5) / math.sqrt(sessions[name])

    turns = (
        (turn(name, count), name)
        for name, total in sessions.items()
        for count in range(earlier.get(name, 0), min(total, earlier.get(name, 0) + size))
    )
    return Counter(name for _, name in heapq.nsmallest(size, turns))
