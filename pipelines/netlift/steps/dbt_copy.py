"""A copy of the dbt project and its database, on which any dbt command is harmless."""

import shutil
from datetime import datetime
from pathlib import Path

from netlift.assembly import merge
from netlift.errors import NetliftError
from netlift.lake.sql import quote
from netlift.steps import label
from netlift.steps.runs import definitions
from netlift.steps.runs.job import Job, Request, open_job
from netlift.steps.runs.lock import writer_lock
from netlift.warehouse import build, dbt
from netlift.warehouse.definitions import models, overlay, sandbox
from netlift.warehouse.definitions.checks import check_definitions
from netlift.workspace import OWNER_ONLY, Workspace


def prepare(workspace: Workspace) -> Path:
    """Returns the project's folder. It is private, since its database holds the sessions' text."""
    if not workspace.build_database.exists():
        raise NetliftError(f"There are no tables in {workspace.root} yet. Run `netlift run` first.")
    job, folder = open_job(workspace, Request()), workspace.dbt_copy
    check_definitions(workspace, job.config)
    # dbt's views name their database, which is named after its file.
    database = folder / "data" / workspace.build_database.name
    with writer_lock(workspace, "netlift dbt"):
        state = build.sound_state(workspace)
        if state is None or state.has_work:
            raise NetliftError("The last run left the tables unfinished. Run `netlift run` first.")
        stamp, wanted = database.with_name("stamp"), overlay.read_stamp(workspace) or state.version
        if not (database.exists() and stamp.exists() and stamp.read_text() == wanted):
            workspace.private.mkdir(OWNER_ONLY, exist_ok=True)
            shutil.rmtree(database.parent, ignore_errors=True)
            database.parent.mkdir(parents=True)
            shutil.copyfile(workspace.build_database, database)
            _land_all(job, database, state.idle_before or datetime.min)  # noqa: DTZ901
            stamp.write_text(wanted)
        for name in ("models", "macros", "seeds"):
            shutil.rmtree(folder / name, ignore_errors=True)
        files = models.with_project(dbt.project_files(workspace), models.read_model_files(workspace))
        dbt.write_project(folder, dbt.for_database(files, database))
    return folder


def _land_all(job: Job, path: Path, idle_before: datetime) -> None:
    """A run gives dbt only the sessions that changed. Here it has all, so that a build can start afresh."""
    with build.connect(job.workspace, str(path)) as database:
        database.execute("drop schema state cascade")
        merge.open_fragments(database, job.lake)
        merge.find_work(database, idle_before, None)
        merge.assemble(database, job.lake)
        own = definitions.own_signals(job, None)
        label.describe(database, job, label.chosen_cascade(job), own, lambda *_: None)
        if overlay.read_stamp(job.workspace):
            values = (
                "from own.main.session_metrics "
                "where metric in (select name from own.main.definitions where kind = 'metric')"
            )
            database.execute(f"attach {quote(str(sandbox.database_path(job.workspace)))} as own (read_only)")
            database.execute(f"insert into landed.own_metrics select session_id, metric, value {values}")
            database.execute(f"insert into main.session_metrics {values}")
            for table in overlay.built_models(database, listed_in="own.main.definitions"):
                database.execute(f'create table "{table.name}" as from own.{models.SCHEMA}."{table.name}"')
