"""`privacy.keep_text: false`: store the features derived from each text, then delete the text.

The features are labels, matched rules and salted hashes. The lake keeps them in `events.residue`.
"""

from collections.abc import Callable
from datetime import datetime

import duckdb

from netlift.assembly import commands, merge, patterns
from netlift.assembly.labels import label_categories, label_messages
from netlift.assembly.own_signals import OwnSignals
from netlift.assembly.subset import assemble_chosen
from netlift.labeling.cascade import Cascade
from netlift.lake import Lake, Part
from netlift.lake.compaction import replace_events
from netlift.lake.sql import create_view
from netlift.lake.tables import EVENTS
from netlift.sql import load_sql
from netlift.warehouse import build, dbt
from netlift.workspace import Workspace

# The tag of a part of `events` that holds no text.
_TEXTLESS = "textless"

_REPLACED_COLUMNS = {"text", "output", "command", "arguments", "path", "residue"}
_LANDED_TABLES = ("events", "sessions", "labels", "categories")


def drop_text(
    workspace: Workspace,
    lake: Lake,
    cascade: Cascade,
    own: OwnSignals,
    salt: str,
    advance: Callable[[int, int], None],
) -> bool:
    """Labels whatever text the lake holds, and deletes it in one commit. Returns whether there was any.

    The work is done in a scratch database, so that the main one never sees text.
    """
    parts = [part for part in lake.parts("events") if part.tag != _TEXTLESS]
    if not parts:
        return False
    with build.scratch(workspace) as scratch:
        with build.connect(scratch) as database:
            _open(database, lake, parts, salt)
            assemble_chosen(database, lake, datetime.min)  # noqa: DTZ901
            label_messages(database, lake, cascade, advance)
            label_categories(database)
            if own.questions:
                own.questions.ask_open(database)
            _add_unused_fragments(database, Lake(str(scratch.build / "lake")), Cascade(cascade.default))
            commands.describe_commands(database)
        dbt.run_dbt(scratch, [*dbt.BUILD, "--select", "+int_calls", "+int_text_placeholders"])
        with build.connect(scratch) as database:
            _open(database, lake, parts, salt)
            merge.run_script(database, "collect_text_features")
            patterns.keep_matches(database, own.signals)
            replacements = {part: _without_text(database, lake, part) for part in parts}
    replace_events(lake, replacements)
    return True


def holds_text(lake: Lake) -> bool:
    return any(part.tag != _TEXTLESS for part in lake.parts("events"))


def restore(database: duckdb.DuckDBPyConnection, lake: Lake) -> None:
    """Adds to `landed` the stored labels, categories and commands of the events whose text was deleted."""
    if any(part.tag == _TEXTLESS for part in lake.parts("events")):
        merge.run_script(database, "restore_text_features")


def _open(database: duckdb.DuckDBPyConnection, lake: Lake, parts: list[Part], salt: str) -> None:
    database.execute("set variable salt = ?", [salt])
    database.execute("set variable text_parts = ?", [[part.path for part in parts]])
    create_view(database, "text_events", lake, parts, EVENTS)
    merge.open_fragments(database, lake)
    merge.run_script(database, "prepare_text_removal")


def _add_unused_fragments(database: duckdb.DuckDBPyConnection, scratch_lake: Lake, cascade: Cascade) -> None:
    """Adds and labels the fragments with events that no session uses, each as a session of its own."""
    for table in _LANDED_TABLES:
        database.execute(f"alter table landed.{table} rename to used_{table}")
        database.execute(f"create table landed.{table} as from landed.used_{table} limit 0")
    merge.run_script(database, "assemble_unused_fragments")
    label_messages(database, scratch_lake, cascade, lambda done, total: None)
    label_categories(database)
    for table in _LANDED_TABLES:
        database.execute(f"insert into landed.used_{table} by name from landed.{table}")
        database.execute(f"drop table landed.{table}; alter table landed.used_{table} rename to {table}")


def _without_text(database: duckdb.DuckDBPyConnection, lake: Lake, part: Part) -> Part:
    create_view(database, "one_part", lake, [part], EVENTS)
    kept = [name for name in EVENTS if name not in _REPLACED_COLUMNS]
    query = load_sql(__package__, "events_without_text", kept_columns=kept)
    return lake.write("events", database.sql(query).pl(), tag=_TEXTLESS)
