"""Small native logs, and ways to put them through the pipeline."""

import json

import duckdb

from netlift import steps
from netlift.warehouse.build import connect


def session(session_id, *said, day="2026-06-01", **fields):
    """A native record in which the user says each of `said`, and gets a reply."""
    turns = [{"user_input": text, "agent_output": "Done."} for text in said or ["Fix the date test"]]
    return {
        "session_id": session_id,
        "started_at": f"{day}T09:00:00Z",
        "model": "atlas",
        "turns": turns,
        **fields,
    }


def day_of_sessions(day, count=40):
    """`count` sessions for each of two models. Half of atlas's succeed, and a quarter of boreas's."""
    return [
        session(f"{day}-{model}-{n}", day=day, model=model, success=n % every == 0)
        for model, every in (("atlas", 2), ("boreas", 4))
        for n in range(count)
    ]


def write_log(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records))
    return path


def perform(workspace, names, *paths, as_of=None):
    """Only some steps, since the whole pipeline takes seconds."""
    run_id = steps.begin(workspace, paths, as_of)
    for name in names:
        steps.perform(name, workspace, run_id)


def built(workspace, sql):
    with connect(workspace) as database:
        return database.execute(sql).fetchall()


def published(workspace, sql):
    with duckdb.connect(workspace.warehouse, read_only=True) as database:
        return database.execute(sql).fetchall()
