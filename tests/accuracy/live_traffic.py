"""Joins the labels of real sessions to their text: `python -m tests.accuracy.live_traffic HOME OUT`.

HOME is a workspace in which the repositories of docs/classifier.md have been landed. OUT gets the labelled
messages, for `python -m netlift.labeling.feedback`. The accuracy of `task_kind` is printed.

messages.csv and requests.csv hold ids and labels only, and are model-labelled. `held_out` goes by person.
"""

import argparse
from datetime import datetime
from pathlib import Path

import polars as pl

from netlift.assembly import merge
from netlift.labeling.task_kind import task_kinds
from netlift.lake import Lake
from netlift.sql import load_sql
from netlift.warehouse import build
from netlift.workspace import Workspace


def assembled(workspace: Workspace) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The exchanges and the opening requests, as the classifiers get them in a run."""
    lake = Lake(str(workspace.lake))
    with build.connect(workspace, ":memory:") as database:
        merge.open_fragments(database, lake)
        merge.find_work(database, datetime.max, None)  # noqa: DTZ901
        merge.assemble(database, lake)
        merge.run_script(database, "find_exchanges")
        requests = database.sql(load_sql("netlift.assembly", "opening_requests"))
        return database.sql("from exchanges").pl(), requests.pl()


def with_text(name: str, texts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    labels = pl.read_csv(Path(__file__).with_name(name))
    found = labels.join(texts.unique(keys, keep="first"), on=keys, maintain_order="left")
    print(f"{name}: {found.height} of {labels.height} found")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    exchanges, requests = assembled(Workspace(given.home))
    with_text("messages.csv", exchanges, ["session_id", "key"]).select(
        "text",
        "context",
        "previous",
        "action",
        "held_out",
        labels=pl.col("labels").str.split(" ").fill_null([]),
        source="repository",
        sample=pl.lit("live"),
    ).write_ndjson(given.out)
    kinds = with_text("requests.csv", requests, ["session_id"])
    is_right = (task_kinds(kinds["text"]) == kinds["task_kind"]).fill_null(False)
    groups = kinds.with_columns(is_right=is_right).group_by("held_out", "is_clear")
    print(groups.agg(pl.len(), pl.col("is_right").sum()).sort("held_out", "is_clear"))


if __name__ == "__main__":
    main()
