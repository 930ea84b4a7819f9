"""The data dictionary, written from the dbt project's YAML."""

from netlift.inference.estimators import ESTIMATORS
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.scopes import SCOPES

_INTRODUCTION = """\
# Tables

Everything in `warehouse.duckdb`. Each table and column carries the same text as a comment.
NULL means "not measured", never zero. Times are UTC, and turns count from 1.
The window limits estimates only. [Questions](questions.md) shows the tables in use.

This page is generated from the YAML in `dbt_project/`, by `netlift docs --dictionary --out docs/tables.md`.
"""


def data_dictionary() -> str:
    tables = sorted(published_tables().values(), key=lambda table: table.name)
    lines = [_INTRODUCTION, "| Table | Holds |", "|---|---|"]
    lines += [
        f"| [`{t.name}`](#{t.name}) | {_cell(t.description.split('. ')[0].rstrip('.'))} |" for t in tables
    ]
    for place, table in enumerate(tables):
        lines += ["", f"## {table.name}", "", table.description, ""]
        if twin := next((other for other in tables[:place] if other.columns == table.columns), None):
            lines.append(f"Its columns are those of [`{twin.name}`](#{twin.name}).")
            continue
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {c.data_type or ''} | {_cell(c.description)} |" for c in table.columns]
    lines += ["", "## Scopes", "", "| `scope` | In the report | Condition on `sessions` |", "|---|---|---|"]
    lines += [f"| `{scope.name}` | {_cell(scope.label)} | `{scope.condition}` |" for scope in SCOPES]
    lines += ["", "## Estimators", "", "| `method` | Meaning |", "|---|---|"]
    lines += [f"| `{name}` | {_cell(estimator.description)} |" for name, estimator in ESTIMATORS.items()]
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    return text.replace("|", r"\|").replace("<", "&lt;")
