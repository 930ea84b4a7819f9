"""The steps, in the order in which they run."""

from collections.abc import Callable
from dataclasses import dataclass

from netlift.errors import UsageError
from netlift.steps import alert, estimate, export, gate_results, gate_tables, label, land, publish, transform
from netlift.steps.runs.job import Job
from netlift.steps.shards.coordination import Shards
from netlift.steps.shards.estimate import ESTIMATE_SHARDS
from netlift.steps.shards.label import LABEL_SHARDS
from netlift.steps.shards.land import LAND_SHARDS


@dataclass(frozen=True)
class Step:
    name: str
    run: Callable[[Job], None]
    # What it did, in a line for a scheduler's log. It names no session or user.
    summarize: Callable[[Job], str]
    # How a scheduler spreads it over workers, if it can.
    shards: Shards | None = None
    # It runs even when nothing is new.
    when_idle: bool = False


# These bring the tables up to date, for all history.
TABLE_STEPS = (
    Step("land", land.run, land.summarize, LAND_SHARDS, when_idle=True),
    Step("label", label.run, label.summarize, LABEL_SHARDS),
    Step("transform", transform.run, transform.summarize),
    Step("gate_tables", gate_tables.run, gate_tables.summarize, when_idle=True),
    Step("alert", alert.run, alert.summarize, when_idle=True),
)
# These give one date's results.
RESULT_STEPS = (
    Step("estimate", estimate.run, estimate.summarize, ESTIMATE_SHARDS),
    Step("gate_results", gate_results.run, gate_results.summarize),
    Step("publish", publish.run, publish.summarize, when_idle=True),
    Step("export", export.run, export.summarize),
)
NIGHTLY = (*TABLE_STEPS, *RESULT_STEPS)
INTRADAY = (*TABLE_STEPS, Step("publish_provisional", publish.run_provisional, publish.summarize))
# A backfill runs TABLE_STEPS once, RESULT_STEPS for each date, and then this.
PUBLISH_BACKFILL = Step("publish_backfill", publish.run_backfill, publish.summarize)

NAMES = tuple(step.name for step in NIGHTLY)
SHARDED = tuple(step.name for step in NIGHTLY if step.shards)


def find_step(name: str) -> Step:
    """The step that a scheduler's task names."""
    for step in NIGHTLY:
        if step.name == name:
            return step
    raise UsageError(f"There is no step {name!r}. The steps are: {', '.join(NAMES)}.")


def find_shards(name: str) -> Shards:
    if shards := find_step(name).shards:
        return shards
    raise UsageError(f"The step {name} cannot be split. These can: {', '.join(SHARDED)}.")
