"""Fixtures for every test.

A pipeline run takes seconds, so tests share them. Use the first of these that will do:

- `tests.logs.perform` runs only the steps that a test needs.
- `two_days` is a published workspace to read, and `copy_of(two_days)` is one to change.
- A module's fixture runs once for all of that file's tests. Put several scenarios in its logs.
- `build_once` shares a workspace between files.
- `tests.processes` runs the command, in this process unless the process is what is tested.

`make test` and `make test-long` each build the fixtures that they use. So mark all the tests of a
costly fixture `long`, or none of them.
"""

import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from netlift import steps
from netlift.workspace import Workspace
from tests.logs import day_of_sessions, write_log

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# As the command does.
gc.set_threshold(100_000, 20, 100)

# These take minutes. They go first, so that no worker is left alone with one at the end.
LONGEST = ("dags/test_cluster", "dags/test_nightly", "steps/", "test_install", "dags/", "simulation/")

ROOT = Path(__file__).resolve().parents[1]


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [*(name in item.nodeid for name in LONGEST), True].index(True))


def require(present, what):
    """Skips a test that lacks something outside the checkout, except in CI, where it fails."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    require(folder.is_dir(), "../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def no_outside_workspace():
    for name in [name for name in os.environ if name.startswith("NETLIFT_")]:
        del os.environ[name]


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


@pytest.fixture(scope="session")
def build_once(tmp_path_factory, worker_id):
    """`build_once(name, fill)` gives a workspace that `fill(workspace)` has made, once for all workers.

    Tests only read it. Other files that `fill` needs can go in `workspace.root.parent`.
    """
    base = tmp_path_factory.getbasetemp()
    of_all_workers = base if worker_id == "master" else base.parent

    def build(name, fill):
        folder = of_all_workers / f"once-{name}"
        workspace = Workspace(folder / "home")
        with FileLock(f"{folder}.lock"):
            if not (folder / "done").exists():
                shutil.rmtree(folder, ignore_errors=True)
                workspace.create()
                fill(workspace)
                (folder / "done").touch()
        return workspace

    return build


@pytest.fixture
def copy_of(tmp_path):
    """`copy_of(workspace)` gives a copy that this test may change."""
    return lambda workspace: Workspace(
        shutil.copytree(workspace.root, Path(tempfile.mkdtemp(dir=tmp_path), "home"))
    )


@pytest.fixture(scope="session")
def two_days(build_once):
    """One run over `day_of_sessions` for 1 and 2 June 2026, which are in `inbox/a.jsonl`."""

    def fill(workspace):
        workspace.settings.write_text("estimation: {permutations: 200}")
        write_log(workspace.inbox / "a.jsonl", *day_of_sessions("2026-06-01"), *day_of_sessions("2026-06-02"))
        steps.run(workspace)

    return build_once("two_days", fill)
