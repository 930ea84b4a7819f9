"""The process that dbt runs in."""

import subprocess
import sys

import psutil
import pytest

from netlift.errors import NetliftError
from netlift.warehouse import dbt
from netlift.workspace import Workspace
from tests.logs import built, write_log


def servers(parent):
    return [child for child in parent.children() if "netlift.warehouse.dbt_server" in child.cmdline()]


def test_it_ends_when_the_run_is_killed():
    script = "from netlift.warehouse import dbt_process; dbt_process.start(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        (server,) = servers(psutil.Process(run.pid))
        run.kill()
    gone, alive = psutil.wait_procs([server], timeout=20)
    assert gone or alive[0].status() == psutil.STATUS_ZOMBIE


def test_its_death_gives_one_line_and_the_next_command_starts_another(tmp_path):
    workspace = Workspace(tmp_path)
    with pytest.raises(NetliftError, match=r"^dbt's process ended early: it was killed[^\n]*$"):
        dbt.run_dbt(workspace, ["seed"], lambda: servers(psutil.Process())[0].kill())
    assert "metrics" in dbt.run_dbt(workspace, ["seed"])


def test_a_new_workspace_reuses_the_parse_of_one_that_is_gone(tmp_path):
    first, second = Workspace(tmp_path / "first"), Workspace(tmp_path / "second")
    dbt.run_dbt(first, ["seed"])
    first.root.rename(tmp_path / "moved")
    assert "metrics" in dbt.run_dbt(second, ["seed"])
    assert "Unable to do partial parsing" not in (second.build / "dbt/logs/dbt.log").read_text()


def test_own_seeds_are_loaded_and_stay_in_their_workspace(tmp_path):
    workspace = Workspace(tmp_path)
    write_log(workspace.seeds / "model_aliases.csv", "alias,model", "unannounced,atlas")
    dbt.run_dbt(workspace, ["seed"])
    assert ("unannounced",) in built(workspace, "select alias from model_aliases")
    assert not dbt._shared_parse(workspace).exists()
