"""Replacing text by its residue: the labels, matched rules and pseudonyms that the tables take from it."""

from collections.abc import Callable
from datetime import datetime

import duckdb

from netlift.assembly import commands, merge
from netlift.assembly.labels import label_categories, label_messages
from netlift.assembly.subset import assemble_chosen
from netlift.labeling.cascade import Cascade
from netlift.lake import Lake, Part
from netlift.lake.compaction import replace_events
from netlift.lake.sql import create_view
from netlift.lake.tables import EVENTS
from netlift.warehouse import build, dbt
from netlift.workspace import Workspace

# The tag of a part of `events` that holds no text.
_TEXTLESS = "textless"

_STRIPPED = """
select e.* exclude (part) replace (
    null::varchar as text, null::varchar as output, token(command) as command,
    token(arguments) as arguments, token(path) as path, coalesce(used.residue, unused.residue) as residue
)
from one_part as e
left join owners using (session_id)
left join residues as used on identity(coalesce(owner, session_id), e) = used.id
left join residues as unused on identity('fragment ' || fragment_id, e) = unused.id
order by fragment_id, ordinal
"""


def drop_text(
    workspace: Workspace, lake: Lake, cascade: Cascade, salt: str, advance: Callable[[int, int], None]
) -> bool:
    """Labels whatever text the lake holds, and deletes it in one commit. Returns whether there was any.

    The work is done in a passing database, so that the main one never sees text.
    """
    parts = [part for part in lake.parts("events") if part.tag != _TEXTLESS]
    if not parts:
        return False
    aside = workspace.aside()
    with build.passing(aside):
        with build.connect(aside) as database:
            _open(database, lake, parts, salt)
            assemble_chosen(database, lake, datetime.min)  # noqa: DTZ901
            label_messages(database, lake, cascade, advance)
            label_categories(database)
            _add_unused_copies(database, Lake(str(aside.build / "lake")), Cascade(cascade.default))
            commands.describe_commands(database)
        dbt.run_dbt(aside, [*dbt.BUILD, "--select", "+int_calls", "+int_stand_ins"])
        with build.connect(aside) as database:
            _open(database, lake, parts, salt)
            merge.run_script(database, "find_residues")
            successors = {part: _strip(database, lake, part) for part in parts}
    replace_events(lake, successors)
    return True


def restore(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    """Gives `landed` the labels, categories and commands of the events that have lost their text."""
    if any(part.tag == _TEXTLESS for part in lake.parts("events")):
        merge.run_script(database, "restore_residues")


def _open(database: duckdb.DuckDBPyConnection, lake: Lake, parts: list[Part], salt: str) -> None:
    database.execute("set variable salt = ?", [salt])
    database.execute("set variable text_parts = ?", [[part.path for part in parts]])
    create_view(database, "text_events", lake, parts, EVENTS)
    merge.open_fragments(database, lake)
    merge.run_script(database, "find_texts")


def _add_unused_copies(database: duckdb.DuckDBPyConnection, passing: Lake, free: Cascade) -> None:
    merge.run_script(database, "set_copies_apart")
    label_messages(database, passing, free, lambda done, total: None)
    label_categories(database)
    for table in ("events", "sessions", "labels", "categories"):
        database.execute(f"insert into landed.used_{table} by name from landed.{table}")
        database.execute(f"drop table landed.{table}; alter table landed.used_{table} rename to {table}")


def _strip(database: duckdb.DuckDBPyConnection, lake: Lake, part: Part) -> Part:
    create_view(database, "one_part", lake, [part], EVENTS)
    return lake.write("events", database.sql(_STRIPPED).pl(), tag=_TEXTLESS)
