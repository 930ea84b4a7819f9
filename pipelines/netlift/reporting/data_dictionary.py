"""The data dictionary, written from the dbt project's YAML."""

import re

from netlift.config import load_config
from netlift.inference.estimators import ESTIMATORS
from netlift.warehouse.catalog import Table, published_tables
from netlift.warehouse.definitions.metrics import describe_metric, describe_signal
from netlift.warehouse.definitions.overlay import published_models
from netlift.warehouse.publish import open_warehouse
from netlift.warehouse.scopes import SCOPES
from netlift.workspace import Workspace

_INTRODUCTION = """\
# Tables

Everything in `warehouse.duckdb`. Each table and column carries the same text as a comment.
NULL means "not measured", never zero. Times are UTC, and turns count from 1.
The window limits estimates only. [Questions](questions.md) shows the tables in use.

This page is generated from the YAML in `dbt_project/`, by `netlift docs --dictionary --out docs/tables.md`.
"""


def data_dictionary(workspace: Workspace | None = None) -> str:
    """With a workspace, it has that workspace's own definitions too."""
    own = own_tables(workspace) if workspace else []
    tables = sorted([*published_tables().values(), *own], key=lambda table: table.name)
    lines = [_INTRODUCTION, "| Table | Holds |", "|---|---|"]
    lines += [
        f"| [`{t.name}`](#{t.name}) | {_cell(t.description.split('. ')[0].rstrip('.'))} |" for t in tables
    ]
    for place, table in enumerate(tables):
        lines += [
            "",
            f"## {table.name}",
            "",
            _cell(table.description) if table in own else table.description,
            "",
        ]
        if twin := next((other for other in tables[:place] if other.columns == table.columns), None):
            lines.append(f"Its columns are those of [`{twin.name}`](#{twin.name}).")
            continue
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {c.data_type or ''} | {_cell(c.description)} |" for c in table.columns]
    lines += ["", "## Scopes", "", "| `scope` | In the report | Condition on `sessions` |", "|---|---|---|"]
    lines += [f"| `{scope.name}` | {_cell(scope.label)} | `{scope.condition}` |" for scope in SCOPES]
    lines += ["", "## Estimators", "", "| `method` | Meaning |", "|---|---|"]
    lines += [f"| `{name}` | {_cell(estimator.description)} |" for name, estimator in ESTIMATORS.items()]
    if workspace and (defined := own_definitions(workspace)):
        lines += ["", *defined]
    return "\n".join(lines) + "\n"


def own_tables(workspace: Workspace) -> list[Table]:
    """The workspace's models, as they were last published."""
    if not (workspace.models.is_dir() and workspace.warehouse.exists()):
        return []
    with open_warehouse(workspace) as database:
        return published_models(database)


def own_definitions(workspace: Workspace) -> list[str]:
    """Lines of Markdown. None if the settings define nothing."""
    config, better = load_config(workspace), {1: "higher", -1: "lower", 0: "neither"}
    rows = [
        *(("metric", name, m.better, describe_metric(m), m.sql or "") for name, m in config.metrics.items()),
        *(
            ("signal", name, better[s.polarity or 0], describe_signal(s), s.pattern or "")
            for name, s in config.signals.items()
        ),
        *(("scope", name, "", "The sessions that meet this.", sql) for name, sql in config.scopes.items()),
    ]
    head = [
        "## This workspace's definitions",
        "",
        "| Kind | Name | Better | Meaning | Definition |",
        "|---" * 5 + "|",
    ]
    lines = [f"| {kind} | `{name}` | {' | '.join(map(_literal, rest))} |" for kind, name, *rest in rows]
    return head + lines if lines else []


def _literal(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def _cell(text: str) -> str:
    return text.replace("|", r"\|").replace("<", "&lt;")
