"""The tables as they stood at the end of a dated run's day."""

from datetime import datetime, time, timedelta

import duckdb

from netlift.assembly.rewind import rewind_snapshot
from netlift.labeling.llm.endpoint import Endpoint
from netlift.steps import label
from netlift.steps.runs import definitions
from netlift.steps.runs.job import Job, utc_now


def rewind(snapshot: duckdb.DuckDBPyConnection, job: Job) -> None:
    cutoff = datetime.combine(job.as_of + timedelta(1), time())
    llm = job.config.labeling.llm
    own = definitions.own_signals(job, Endpoint(llm) if llm else None)
    job.run.counts["sessions_cut"] = rewind_snapshot(
        snapshot,
        job.workspace,
        job.lake,
        cutoff=cutoff,
        idle_before=min(cutoff, utc_now()) - timedelta(minutes=job.config.idle_minutes),
        label=lambda database: label.describe(database, job, label.chosen_cascade(job), own, lambda *_: None),
    )
    definitions.rewind(snapshot, job)
