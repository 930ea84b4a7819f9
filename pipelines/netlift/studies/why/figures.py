"""The records of an explanation. Every effect is the candidate's against the baseline; positive is good."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl


class Pair(NamedTuple):
    baseline: str
    candidate: str


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A row of the table `explanations`, which describes the fields."""

    part: Literal["overall", "metric", "cause", "per_success"]
    measure: str
    name: str | None = None
    split_by: str | None = None
    subset: str | None = None
    effect: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    significant: bool | None = None
    baseline_value: float | None = None
    candidate_value: float | None = None
    baseline_coverage: float | None = None
    candidate_coverage: float | None = None
    share: float | None = None
    tests: int | None = None
    n: int = 0
    n_users: int = 0
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Explanation:
    baseline: str
    candidate: str
    population: str
    design: str
    comparison: str | None  # who was compared with whom, where nobody randomised
    figures: tuple[Figure, ...]
    notes: tuple[str, ...] = ()

    def part(self, name: str) -> list[Figure]:
        return [figure for figure in self.figures if figure.part == name]

    @property
    def overall(self) -> Figure:
        return self.part("overall")[0]


def sample_size(sessions: pl.DataFrame, pair: Pair, events: str | None = None) -> tuple[int, int]:
    """The fewest sessions, and users, of either level or with the event. Public reports go by these."""
    groups = [sessions["level"] == name for name in pair]
    if events:
        groups.append((groups[0] | groups[1]) & (sessions[events] > 0))
    users = [sessions["user"].filter(group) for group in groups]
    counts = (each.drop_nulls().n_unique() for each in users)
    return min(map(len, users)), min(filter(None, counts), default=0)
