"""Reading a few sessions' redacted transcripts from the lake."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from netlift.assembly import merge
from netlift.assembly.subset import assemble_chosen
from netlift.lake import Lake
from netlift.sql import load_sql
from netlift.warehouse import build
from netlift.workspace import Workspace


@dataclass(frozen=True)
class Step:
    """A message or a call. `position` is that of `signals` and `tool_calls`."""

    position: int
    speaker: str  # or the call's tool
    is_call: bool
    is_delegated: bool
    words: str | None
    output: str | None


def read_steps(workspace: Workspace, lake: Lake, session_ids: Sequence[str]) -> dict[str, list[Step]]:
    """The caller holds the writer's lock."""
    steps: dict[str, list[Step]] = {session_id: [] for session_id in session_ids}
    if not steps:
        return steps
    with build.scratch(workspace) as scratch, build.connect(scratch) as database:
        merge.open_fragments(database, lake)
        database.execute("create temp table chosen as select unnest(?::varchar[]) as session_id", [[*steps]])
        assemble_chosen(database, lake, datetime.min)  # noqa: DTZ901
        for session_id, *step in database.execute(load_sql(__package__, "read_steps")).fetchall():
            steps[session_id].append(Step(*step))
    return steps
