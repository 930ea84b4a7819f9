"""Damaged files are named, and what can be derived or landed again is."""

import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager, suppress

import duckdb
import psutil
import pytest

from netlift import steps
from netlift.errors import DamageError, FullDiskError
from netlift.landing.ledger import read_rejects
from netlift.steps.runs.history import read_runs
from netlift.warehouse import dbt
from netlift.warehouse.publish import staged_warehouse
from netlift.workspace import Workspace
from tests.landing.lakes import lake_of, landed_ids, table
from tests.logs import built, perform, published, session, write_log
from tests.processes import netlift


@pytest.fixture
def landed(workspace):
    """Two landings, so that each table has a part to spare."""
    for name in ("first", "second"):
        write_log(workspace.inbox / f"{name}.jsonl", session(name, f"Mend the {name} test"), "{oops")
        perform(workspace, ["land"])
    return workspace


def file_of(workspace, name):
    return workspace.lake / lake_of(workspace).parts(name)[0].path


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4] ^= 1
    path.write_bytes(content)


def as_format_1(workspace):
    for path in workspace.lake.glob("manifests/*"):
        manifest = json.loads(path.read_text())
        for part in manifest["added"]:
            del part["size"], part["sha256"]
        path.write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("name", "harm"),
    [("events", truncate), ("fragments", os.unlink), ("files", truncate), ("rejects", truncate)],
)
def test_a_run_names_a_lost_part_and_lands_it_again_after_a_repair(landed, name, harm):
    harm(path := file_of(landed, name))
    for command in (["run"], ["verify"], ["status", "--check"], ["forget", "--user", "ada"]):
        result = netlift(*command, "--home", landed.root)
        said = "".join((result.stdout + result.stderr).split())
        assert (result.returncode, path.name in said, "verify--repair" in said) == (1, True, True), command
    assert netlift("verify", "--repair", "--home", landed.root).returncode == 0
    perform(landed, ["land"])
    assert landed_ids(landed) == ["first", "second"]
    said = table(landed, "events").filter(author="human")["text"]
    assert sorted(said) == ["Mend the first test", "Mend the second test"]
    assert read_rejects(lake_of(landed)).height == 2
    assert netlift("verify", "--home", landed.root).returncode == 0


def test_a_changed_bit_fails_verify_and_is_never_copied_to_a_new_part(landed):
    flip_a_bit(path := file_of(landed, "events"))
    result = netlift("verify", "--home", landed.root)
    assert (result.returncode, f"{path} does not match its checksum" in result.stdout) == (1, True)
    with pytest.raises(DamageError, match=path.name):
        table(landed, "events")


def test_parts_of_format_1_gain_checksums_only_if_they_can_be_read(landed, copy_of):
    as_format_1(landed)
    truncate(path := file_of(broken := copy_of(landed), "events"))
    with pytest.raises(DamageError, match=path.name):
        perform(broken, ["land"])
    perform(landed, ["land"])
    flip_a_bit(file_of(landed, "events"))
    assert "checksum" in netlift("verify", "--home", landed.root).stdout


@pytest.mark.parametrize("harm", [truncate, os.unlink])
def test_a_lost_manifest_is_named(landed, harm):
    harm(path := landed.lake / "manifests/000000000001.json")
    with pytest.raises(DamageError, match=path.name):
        perform(landed, ["land"])


@pytest.mark.parametrize("harm", [truncate, lambda path: path.write_text("junk")])
def test_status_notices_a_damaged_warehouse(two_days, copy_of, harm):
    workspace = copy_of(two_days)
    assert netlift("status", "--check", "--home", workspace.root).returncode == 0
    harm(workspace.warehouse)
    result = netlift("status", "--check", "--home", workspace.root)
    assert (result.returncode, "warehouse.duckdb is damaged" in result.stdout) == (1, True)


@contextmanager
def no_room():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("is_scheduled", [False, True])
def test_a_run_that_could_not_write_one_byte_is_listed(landed, is_scheduled):
    run_id = steps.begin(landed)
    with pytest.raises(FullDiskError), no_room():
        steps.perform("land", landed, run_id) if is_scheduled else steps.run(landed)
    for recorded in (0, 1):
        assert read_runs(lake_of(landed)).height == recorded
        assert netlift("status", "--home", landed.root).stdout.count("failed at land: The disk was full") == 1
        perform(landed, ["land"])


@pytest.mark.long
def test_marts_that_dbt_emptied_are_built_again_before_publishing(two_days, copy_of):
    workspace = copy_of(two_days)
    dbt.run_dbt(workspace, [*dbt.BUILD, "--full-refresh"])
    assert built(workspace, "select count(*) from sessions") == [(0,)]
    write_log(workspace.inbox / "b.jsonl", session("late"))
    run_id = steps.begin(workspace)
    for name in steps.NAMES:
        if name == "publish":
            assert built(workspace, "select count(*) from sessions") == [(161,)]
            with duckdb.connect(workspace.build_database) as database:
                database.execute("delete from turns where session_id = 'late'")
        steps.perform(name, workspace, run_id)
    assert published(workspace, "select count(distinct session_id) from turns") == [(161,)]


def test_a_new_workspace_is_closed_to_others_even_in_an_open_folder(two_days, tmp_path):
    (shared := tmp_path / "open").mkdir(0o755)
    perform(Workspace(shared), ["land"], write_log(tmp_path / "a.jsonl", session("s")))
    closed = [
        two_days.root,
        two_days.warehouse,
        two_days.reports,
        *shared.iterdir(),
        *shared.glob("lake/**/*"),
    ]
    assert [path for path in closed if path.stat().st_mode & 0o077] == []
    assert shared.stat().st_mode & 0o777 == 0o755


def test_a_new_warehouse_is_shared_as_the_old_one_was(workspace):
    workspace.create()
    workspace.warehouse.touch()
    group = 12345 if os.geteuid() == 0 else max([os.getgid(), *os.getgroups()])
    os.chown(workspace.warehouse, -1, group)
    workspace.warehouse.chmod(0o640)
    with duckdb.connect() as database, staged_warehouse(database, workspace):
        database.execute("create table staged.sessions as select 1 as n")
    status = workspace.warehouse.stat()
    assert (status.st_gid, status.st_mode & 0o777, published(workspace, "from sessions")) == (
        group,
        0o640,
        [(1,)],
    )


WORKERS = """
import time, joblib
from netlift.workers import parallel
for _ in parallel(2)(joblib.delayed(time.sleep)(seconds) for seconds in (0, 600, 600)):
    print(flush=True)
"""


def test_no_helper_process_outlives_a_kill():
    with subprocess.Popen([sys.executable, "-c", WORKERS], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        helpers = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        try:
            assert len(helpers) >= 2
            # Each helper holds the pipe, so it ends when the last of them has.
            assert parent.communicate(timeout=120)[0] == b""
        finally:
            for helper in helpers:
                with suppress(psutil.NoSuchProcess):
                    helper.kill()
