"""Writes the report's files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from netlift.labeling import feedback
from netlift.reporting import escaping, formatting
from netlift.reporting.audit import read_audit
from netlift.reporting.disclosure import MIN_USERS
from netlift.reporting.leaderboard import read_leaderboard, read_report
from netlift.reporting.page import page_data, read_assets
from netlift.reporting.row_formats import write_json
from netlift.reporting.summary import read_summary
from netlift.reporting.templating import templates
from netlift.reporting.why import sentences
from netlift.reporting.why.published import read_explanations


def export(database: duckdb.DuckDBPyConnection, folder: Path, *, public: bool = False) -> None:
    """Writes index.html, summary.md and the leaderboard as CSV, JSON and Parquet.

    With `public`, no file holds a figure that is based on few users.
    """
    report = read_report(database, public=public)
    audit = read_audit(database, report)
    context = {
        "report": report,
        "summary": read_summary(database, report, audit),
        "audit": audit,
        "data": page_data(database, report, audit),
        "assets": read_assets(),
        "accuracy": feedback.measured_accuracy(),
        "min_users": MIN_USERS,
        "fmt": formatting,
        "explained": read_explanations(database, report),
        "say": sentences,
    }
    folder.mkdir(parents=True, exist_ok=True)
    # Files are renamed into place, so that each write is atomic.
    with TemporaryDirectory(dir=folder, prefix=".") as staged:
        for name in ("index.html", "summary.md"):
            text = templates().get_template(f"{name}.jinja").render(context)
            Path(staged, name).write_text(text, encoding="utf-8")
        _write_rows(read_leaderboard(database, report.disclosure), Path(staged))
        for file in sorted(Path(staged).iterdir()):
            file.replace(folder / file.name)


def _write_rows(leaderboard: pl.DataFrame, folder: Path) -> None:
    guarded = leaderboard.with_columns(
        texts.replace({text: escaping.spreadsheet(text) for text in texts.drop_nulls().unique()})
        for texts in leaderboard.select(pl.col(pl.String))
    )
    (folder / "leaderboard.csv").write_bytes(guarded.write_csv().encode())
    with (folder / "leaderboard.json").open("w", encoding="utf-8") as file:
        write_json(leaderboard.columns, leaderboard.iter_rows(), file)
    with (folder / "leaderboard.parquet").open("wb") as binary:
        leaderboard.write_parquet(binary)
