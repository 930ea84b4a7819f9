"""The possible causes of a gap. They are chosen by their size in all levels together, and not by the gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from netlift.inference.question import MIN_UNITS
from netlift.warehouse.failures import MIN_FAILURES, SessionDetails

# The column of each way to split the work. All are settled before the model acts.
SPLITS = {
    "task_kind": "task_kind",
    "task_category": "task_category",
    "task_type": "task_type",
    "project": "project_name",
}
_MOST_SUBSETS, _MOST_FAILURES = 12, 15
# These are NULL where the source shows no calls, or where a changed log format hides them.
_SHOWS_CALLS = ("metric:verified", "metric:shell_error_count")
# Of the sessions with a failed command. More than this are no accident: their text was not kept.
_MOST_NAMELESS = 0.02


@dataclass(frozen=True)
class Failure:
    """A program, or a class of error. Its column says whether it failed in a session."""

    measure: str
    name: str

    @property
    def column(self) -> str:
        return f"failed:{self.measure}:{self.name}"

    @property
    def used(self) -> str:
        """The column that says whether the program ran, or one that shows this class of error."""
        return f"used:{self.measure}:{self.name}"


@dataclass(frozen=True)
class Subset:
    split_by: str
    name: str

    @property
    def rows(self) -> pl.Expr:
        return pl.col(SPLITS[self.split_by]).eq_missing(self.name)


def with_failures(
    frame: pl.DataFrame, details: SessionDetails, levels: Sequence[str]
) -> tuple[pl.DataFrame, list[Failure]]:
    """Adds the columns of the commonest failures. `frame` has those of `details.names`."""
    compared = frame["position"].filter(frame["level"].is_in(levels)).to_frame()
    counts = details.failures.filter("failed").join(compared, on="position").group_by("measure", "name").len()
    common = counts.filter(pl.col("len") >= MIN_FAILURES).sort(
        "measure", "len", "name", descending=[True, True, False]
    )
    common = common.filter(pl.int_range(pl.len()).over("measure") < _MOST_FAILURES)
    failures = [Failure(*row) for row in common.select("measure", "name").rows()]
    shows_calls = pl.all_horizontal(True, *(pl.col(c).is_not_null() for c in _SHOWS_CALLS if c in frame))
    measured = {"error": shows_calls, "program": shows_calls & names_programs(frame)}
    columns = []
    for failure in failures:
        used = details.failures.filter(measure=failure.measure, name=failure.name)
        shows_use = measured["program"] & (failure.measure == "program" or not used["failed"].all())
        for name, rows, is_known in (
            (failure.used, used, shows_use),
            (failure.column, used.filter("failed"), measured[failure.measure]),
        ):
            found = pl.col("position").is_in(rows["position"].implode())
            columns.append(pl.when(is_known).then(found.cast(pl.UInt8)).alias(name))
    return frame.with_columns(columns), failures


def names_programs(frame: pl.DataFrame) -> pl.Expr:
    """Leaves out whole periods without text. To drop just their failed sessions would flatter a level."""
    nameless = frame.select("session_date", "lacks_programs").filter("lacks_programs")
    if len(nameless) <= _MOST_NAMELESS * frame["lacks_programs"].count():
        return pl.lit(True)
    day = pl.col("session_date")
    first, last = nameless.select(first=day.min(), last=day.max()).row(0)
    outside = day.is_not_null() if first is None else ~day.is_between(first, last)
    return outside.fill_null(False)


def find_subsets(frame: pl.DataFrame, levels: Sequence[str]) -> Iterator[Subset]:
    """The largest of each split, if enough work is left outside them to set them against."""
    own, seen = frame.select("level", *SPLITS.values()).filter(pl.col("level").is_in(levels)), set()
    for split_by, column in SPLITS.items():
        sizes = own.drop_nulls(column).group_by(column).len().sort("len", column, descending=[True, False])
        for name, size in sizes.head(_MOST_SUBSETS).rows():
            # A declared type of task often repeats the kind or the category.
            if min(size, len(own) - size) >= 2 * MIN_UNITS and (name, size) not in seen:
                seen.add((name, size))
                yield Subset(split_by, name)
