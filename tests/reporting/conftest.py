import itertools
import shutil
from random import Random

import duckdb
import pytest
from playwright.sync_api import sync_playwright

from netlift.simulation import Model, World, sessions
from netlift.warehouse.catalog import published_tables
from netlift.workspace import bundled
from tests.conftest import require
from tests.logs import session, write_log
from tests.processes import netlift

MARKUP, FORMULA, PRIVATE = "<img src=x onerror=alert(1)>", "=1+1", "tuned-for-dana"
SECRET_WORDS = "zebra-crossing-ledger"

DEFAULTS = {
    "as_of": "2026-06-14",
    "window_days": 90,
    "population": "live",
    "component": "model",
    "scope": "all",
    "metric": "overall",
    "n": 1200,
    "n_users": 300,
    "rate": 0.5,
    "baseline": "uniform",
    "design": "observational",
    "status": "insufficient_data",
}


def insert(database, table, *rows):
    for row in rows:
        marks = ", ".join("?" * len(row))
        database.execute(f"insert into {table} ({', '.join(row)}) values ({marks})", [*row.values()])


def ranked(level, effect, rank, best=None, worst=None, **more):
    return {
        "level": level,
        "status": "ok",
        "net_improvement": effect,
        "ci_low": effect - 0.02,
        "ci_high": effect + 0.02,
        "significant": abs(effect) > 0.02,
        "rank": rank,
        "rank_best": best or rank,
        "rank_worst": worst or rank,
    } | more


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """Makes a database with the declared tables, the seeds, and the given rows of the leaderboard."""
    empty, numbers = tmp_path_factory.mktemp("tables") / "empty.duckdb", itertools.count()
    with duckdb.connect(empty) as database:
        for table in published_tables().values():
            if (seed := bundled("dbt_project") / f"seeds/{table.name}.csv").exists():
                database.read_csv(seed).create(table.name)
            else:
                columns = ", ".join(f'"{column.name}" {column.data_type}' for column in table.columns)
                database.execute(f"create table {table.name} ({columns})")

    def make(*rows, session_id="sim-card-swap", **tables):
        database = duckdb.connect(shutil.copy(empty, empty.with_stem(f"copy{next(numbers)}")))
        insert(database, "runs", {"as_of": "2026-06-20", "window_days": 7, "status": "published"})
        insert(database, "sessions", {"session_id": session_id, "population": "live"})
        insert(database, "leaderboard", *(DEFAULTS | row for row in rows))
        for name, more in tables.items():
            insert(database, name, *more)
        return database

    return make


def _records():
    """Live traffic with one heavy user, a model that two people use, and a benchmark."""
    models = (
        Model(MARKUP, 0.12, routing=(0.5, 1, 2), usd_per_step=0.03),
        Model("atlas-2", 0.02, charm=0.5),
        Model("atlas-1", -0.02, usd_per_step=0.02),
        Model(FORMULA, -0.12, routing=(2, 1, 0.5), usd_per_step=0.002),
    )
    for place, record in enumerate(sessions(World(models=models, sessions=3000, users=900, days=7))):
        yield record | ({"user_id": "heavy"} if place % 20 == 0 else {})
    for n in range(6):
        said = "Fix the date test", f"That is wrong, use {SECRET_WORDS}"
        known = {"task_type": "coding", "complexity": "low", "components": {"harness": "v1"}}
        yield session(f"own{n}", *said, model=PRIVATE, user_id=f"dana{n % 2}", success=True, **known)
    rng = Random(0)
    for task, (model, chance) in itertools.product(range(60), (("atlas-1", 0.2), ("atlas-2", 0.8))):
        yield session(f"{model}-{task}", model=model, task_id=f"t{task}", success=rng.random() < chance)


@pytest.fixture(scope="session")
def finished(build_once):
    """The workspace of one real `run --public`."""

    def fill(workspace):
        workspace.settings.write_text(
            "estimation: {permutations: 500, method_comparison_sessions: 500}\n"
            "experiments: [{baseline: atlas-1, candidate: atlas-2}]\n"
        )
        log = write_log(workspace.root.parent / "log.jsonl", *_records())
        done = netlift("run", log, "--public", "--home", workspace.root)
        assert done.returncode == 0, done.stderr

    return build_once("reported", fill)


@pytest.fixture(scope="module")
def index(finished, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.txt").touch()
    assert netlift("report", "--out", folder, "--home", finished.root).returncode == 0
    assert (folder / "mine.txt").exists()
    return folder / "index.html"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs an error, opens a dialog or asks for anything else."""
    contexts, faults = [], []

    def open_page(file, *, ours=True, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        # dbt's page logs errors, and asks the disk for icons that its templates have not yet named.
        allowed = (file.as_uri() if ours else "file:", "data:")
        page.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        if ours:
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
