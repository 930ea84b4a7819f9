"""The warehouse as an analyst meets it."""

import csv
import io
import json
import re
import subprocess
import sys
from collections import Counter

import pytest
from typer.testing import CliRunner
from uv import find_uv_bin

from netlift.cli import app
from netlift.errors import NetliftError
from netlift.reporting.data_dictionary import data_dictionary
from netlift.warehouse.catalog import published_tables
from tests.conftest import ROOT
from tests.logs import published as rows_of
from tests.processes import netlift
from tests.reporting.conftest import FORMULA

QUESTIONS = dict(
    re.findall(r"^## (.*?)\n.*?```sql\n(.*?)```", (ROOT / "docs/questions.md").read_text(), re.S | re.M)
)
MAIN = "(population, component, scope, status) = ('live', 'model', 'all', 'ok')"


@pytest.fixture
def query(finished):
    def ask(*arguments, **options):
        command = ["query", *arguments, "--home", str(finished.root)]
        return CliRunner().invoke(app, command, catch_exceptions=False, **options)

    return ask


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_documented_question_has_an_answer(query, question):
    first, *_ = json.loads(query("-", "--json", input=QUESTIONS[question]).stdout)
    assert None not in list(first.values())[:1] + list(first.values())[-1:]


def test_the_documented_query_recomputes_the_leaderboard(finished):
    recomputed = rows_of(finished, QUESTIONS["Can I recompute a leaderboard figure?"])
    board = rows_of(
        finished,
        "select level, net_improvement from leaderboard"
        " where (population, scope, metric) = ('benchmark', 'all', 'task_success') order by rank",
    )
    assert len(board) == 2
    assert recomputed == [pytest.approx(row, abs=1e-9) for row in board]


def test_the_documented_contributions_add_up_to_overall(finished):
    totals = Counter()
    for level, *_, contribution in rows_of(finished, QUESTIONS["What makes up a model's overall score?"]):
        totals[level] += contribution
    overall = f"select level, net_improvement from leaderboard where {MAIN} and metric = 'overall'"
    assert totals == pytest.approx(dict(rows_of(finished, overall)))


def test_the_warehouse_has_the_dictionarys_tables_and_columns_each_with_its_comment(finished):
    found = rows_of(
        finished,
        """select table_name, column_name, comment from duckdb_columns() where not internal
        union all select table_name, null, comment from duckdb_tables()""",
    )
    tables = published_tables().values()
    declared = {(table.name, None, table.description) for table in tables}
    declared |= {(table.name, c.name, c.description) for table in tables for c in table.columns}
    assert set(found) == declared
    assert all(comment for *_, comment in found)


def test_the_data_dictionary_is_current():
    advice = "Run: netlift docs --dictionary --out docs/tables.md"
    assert (ROOT / "docs/tables.md").read_text(encoding="utf-8") == data_dictionary(), advice


def test_a_duckdb_1_client_reads_every_table_and_answers_every_question(finished, tmp_path):
    # 1.0 has no wheel for later Pythons.
    version = "1.0" if sys.version_info < (3, 13) else "1.4"
    install = ["pip", "install", "--python", sys.executable, "--target", tmp_path, f"duckdb=={version}.*"]
    subprocess.run([find_uv_bin(), *install], check=True)
    queries = [*(f"select max(columns(*)) from {name}" for name in published_tables()), *QUESTIONS.values()]
    code = (
        "import duckdb, sys; database = duckdb.connect(sys.argv[1], read_only=True);"
        "database.execute('set enable_progress_bar = false');"
        "print(duckdb.__version__, *(len(database.execute(sql).fetchall()) for sql in sys.argv[2:]))"
    )
    used, *sizes = subprocess.check_output(
        [sys.executable, "-c", code, finished.warehouse, *queries], cwd=tmp_path, text=True
    ).split()
    assert used.startswith(version)
    assert sizes == [str(len(rows_of(finished, sql))) for sql in queries]


@pytest.mark.long
def test_dbts_docs_show_columns_and_lineage_offline(visit, workspace):
    assert netlift("docs", "--home", workspace.root).returncode == 0
    page = visit(workspace.reports / "docs.html", ours=False)
    page.evaluate("location.hash = '#!/model/model.netlift.session_metrics'")
    page.get_by_text("What was counted or scored.").first.wait_for()
    page.locator("#depends_on ~ *").get_by_text("Models").click()
    page.locator("#depends_on ~ *").get_by_text("int_metrics").wait_for()


def test_a_query_prints_the_same_rows_as_a_table_csv_and_json(query):
    sql = f"-- A comment\nselect '{FORMULA}' as name, -0.5 as gap, null as nothing, date '2026-06-01' as day"
    names = ["name", "gap", "nothing", "day"]
    head, _, row = (line.split() for line in query(sql).stdout.splitlines())
    assert (head, row) == (names, [FORMULA, "-0.5", "NULL", "2026-06-01"])
    for options in (["--csv"], ["--format", "CSV"]):
        rows = list(csv.reader(io.StringIO(query(sql, *options).stdout)))
        assert rows == [names, [f"'{FORMULA}", "-0.5", "", "2026-06-01"]]
    [row] = json.loads(query(sql, "--json").stdout)
    assert row == dict(zip(names, [FORMULA, -0.5, None, "2026-06-01"], strict=True))


def test_only_a_table_is_cut_short_and_it_says_so(query):
    table, whole = query("from range(5000)"), query("from range(5000)", "--csv")
    assert (len(table.stdout.splitlines()), len(whole.stdout.splitlines())) == (1002, 5001)
    assert "more than these 1,000 rows" in table.stderr
    assert whole.stderr == ""


def test_json_keeps_an_empty_result_a_repeated_name_and_a_nan_valid(query):
    assert json.loads(query("select 1 where false", "--json").stdout) == []
    assert json.loads(query("select 1 as a, 'nan'::double as a", "--json").stdout) == [{"a": 1, "a_1": None}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["select nope from sessions"], '"nope" not found'),
        (["delete from sessions"], "read-only"),
        ([" ; "], "The query is empty"),
        (["select 1", "--csv", "--json"], "Choose one"),
    ],
)
def test_a_bad_query_names_its_fault(query, arguments, message):
    with pytest.raises(NetliftError, match=message):
        query(*arguments)
