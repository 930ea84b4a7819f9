"""dbt's documentation site, with the lineage graph, as one page that works offline."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from netlift.errors import NetliftError
from netlift.reporting.data_dictionary import own_definitions, own_tables
from netlift.warehouse import dbt
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions import models
from netlift.warehouse.opening import identifier
from netlift.workspace import Workspace

# dbt's page carries a tracker. It is switched off, and this lets the browser enforce that.
_POLICY = (
    '<meta http-equiv="Content-Security-Policy"'
    " content=\"default-src 'unsafe-inline' 'unsafe-eval' data: blob:\">"
)


def lineage_page(workspace: Workspace) -> str:
    """Built on empty tables, so that it holds no data and needs no run or lock."""
    files = models.with_project(dbt.project_files(workspace), models.read_model_files(workspace))
    if (lines := own_definitions(workspace)) and not any(b"__overview__" in text for text in files.values()):
        overview = "\n".join(lines).replace("{", "&#123;")
        files["models/overview.md"] = f"{{% docs __overview__ %}}\n{overview}\n{{% enddocs %}}".encode()
    with TemporaryDirectory() as folder:
        empty = Path(folder, "warehouse.duckdb")
        with duckdb.connect(empty) as database:
            for table in (*published_tables().values(), *own_tables(workspace)):
                columns = ", ".join(f"{identifier(c.name)} {c.data_type or 'varchar'}" for c in table.columns)
                database.execute(f'create table "{table.name}" ({columns})')
        dbt.write_project(empty.parent, dbt.for_database(files, empty))
        command = ["docs", "generate", "--static", "--quiet", "--no-use-colors"]
        done = dbt.run_command(empty.parent, command, capture=True)
        if done.returncode:
            raise NetliftError(f"dbt could not build its docs: {' '.join(done.stdout.split())[-400:]}")
        page = Path(folder, "target", "static_index.html").read_text(encoding="utf-8")
    return page.replace("<head>", f"<head>{_POLICY}", 1)
