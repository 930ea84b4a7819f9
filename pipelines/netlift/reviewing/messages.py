"""The drawn sessions' follow-up messages, read from the lake, with nothing that names a model."""

import re
from collections.abc import Collection
from datetime import datetime

import polars as pl

from netlift.assembly import merge
from netlift.assembly.subset import assemble_chosen
from netlift.lake import Lake
from netlift.sql import load_sql
from netlift.warehouse import build
from netlift.workspace import Workspace

# A shorter name without a digit, such as "new", is more often an ordinary word.
_TELLING = re.compile(r".{5,}|.*\d.*[^\W\d].*|.*[^\W\d].*\d.*")


def read_messages(
    workspace: Workspace, lake: Lake, sessions: Collection[str], models: Collection[str]
) -> pl.DataFrame:
    """Rows of follow_up_messages.sql. `models` are names to hide, besides those that the sessions spell."""
    with build.connect(workspace, ":memory:") as database:
        merge.open_fragments(database, lake)
        database.register("chosen", pl.DataFrame({"session_id": pl.Series(list(sessions), dtype=pl.String)}))
        assemble_chosen(database, lake, datetime.min)  # noqa: DTZ901
        merge.run_script(database, "find_exchanges")
        messages: pl.DataFrame = database.sql(load_sql(__package__, "follow_up_messages")).pl()
        spelled = [name for (name,) in database.sql(load_sql(__package__, "model_spellings")).fetchall()]
    names = sorted(filter(_TELLING.fullmatch, {*models, *spelled}), key=len, reverse=True)
    if not names:
        return messages
    named = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-])", re.IGNORECASE)
    return messages.with_columns(
        pl.Series(column, [named.sub("[model]", text) for text in messages[column]], pl.String)
        for column in ("text", "context", "previous")
    )
