import subprocess
import sys

import pytest

from tests.logs import session, write_log
from tests.processes import netlift, netlift_process


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "{tmp}/absent"], "absent does not exist"),
        (["run", "{tmp}/empty"], "There are no files in"),
        (["run"], "There are no files in"),
        (["run", "--date", "2026-13-01"], "is not a date"),
        (["run", "--date", "2999-01-01"], "is in the future"),
        (["run", "{tmp}/a.jsonl", "--date", "2025-01-01"], "The logs run from 2026-06-01 to 2026-06-01"),
        (["run", "--window", "0"], "neither a number of days"),
        (["backfill", "--from", "2026-06-02", "--to", "2026-06-01"], "is after the last"),
        (["inspect", "{tmp}/absent"], "absent does not exist"),
    ],
)
def test_wrong_usage_gets_one_line_and_exit_code_2(tmp_path, monkeypatch, arguments, message):
    monkeypatch.setenv("NETLIFT_HOME", str(tmp_path / "home"))
    (tmp_path / "empty").mkdir()
    write_log(tmp_path / "a.jsonl", session("s1"))
    result = netlift(*(word.format(tmp=tmp_path) for word in arguments))
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert message in line


def test_a_new_process_prints_nothing_but_that_line(tmp_path):
    result = netlift_process("run", tmp_path / "absent", "--home", tmp_path / "home")
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert "absent does not exist" in line


def test_help_loads_none_of_the_heavy_libraries():
    heavy = "{'airflow', 'dbt', 'great_expectations', 'polars', 'duckdb'}"
    code = f"import sys, netlift.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
