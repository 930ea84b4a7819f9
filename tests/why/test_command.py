"""`netlift why`, its page and its part of the report, from logs in which one model fails in one place."""

import json
from pathlib import Path
from random import Random

import duckdb
import pytest

from tests.coding import CONFIRMATION, CORRECTION, EDIT, PASS, ran, turn
from tests.logs import perform, published, write_log
from tests.processes import netlift
from tests.reporting.conftest import MARKUP, browser, visit  # noqa: F401

pytestmark = pytest.mark.long

REQUESTS = {
    "bug_fix": "Fix the date parsing bug in app/dates.py",
    "refactor": "Refactor the billing module into smaller functions",
    "docs": "Write the documentation for the API in the README",
}
PROJECTS = ("quince-shop", "quince-ledger")
SCRIPT = "payroll-sync.sh"


def records():
    """atlas-2 fails at refactoring, with terraform. 18 people also see it fail with a script of theirs."""
    rng = Random(0)
    for n in range(900):
        model, kind, person = rng.choice(["atlas-1", "atlas-2"]), rng.choice([*REQUESTS]), rng.randrange(30)
        is_hit = model == "atlas-2" and kind == "refactor" and rng.random() < 0.8
        won = rng.random() < 0.8 and not is_hit
        fails = is_hit or rng.random() < 0.05
        actions = [
            EDIT,
            ran("cd infra && terraform apply", int(fails), "Error: Invalid reference" * fails),
            PASS,
        ]
        if person < 18 and model == "atlas-2":
            actions.append(ran(f"./{SCRIPT}", 127, f"bash: {SCRIPT}: command not found"))
        yield {
            "session_id": f"s{n}",
            "started_at": f"2026-06-{1 + n % 14:02}T09:{n % 60:02}:00Z",
            "user_id": f"person{person}",
            "project": rng.choice(PROJECTS),
            "model": model,
            "assignment": {"experiment": "e", "unit": "session", "split": {"atlas-1": 0.5, "atlas-2": 0.5}},
            "success": won,
            "cost_usd": rng.uniform(0.2, 0.6),
            "turns": [
                turn(REQUESTS[kind], *actions, reply=f"Changed {MARKUP}, for ann@example.com."),
                turn(CONFIRMATION if won else CORRECTION),
            ],
        }
    for task in range(60):
        for model, chance in (("atlas-1", 0.2), ("atlas-2", 0.8)):
            yield {
                "session_id": f"{model}-{task}",
                "started_at": "2026-06-03T09:00:00Z",
                "model": model,
                "task_id": f"t{task}",
                "turns": [{"agent_output": "Done."}],
                "success": rng.random() < chance,
            }


@pytest.fixture(scope="module")
def home(build_once):
    def fill(workspace):
        workspace.settings.write_text("estimation: {permutations: 200, method_comparison_sessions: 0}\n")
        write_log(workspace.inbox / "log.jsonl", *records())
        done = netlift("run", "--date", "2026-06-20", "--home", workspace.root)
        assert done.returncode == 0, done.stderr
        assert not workspace.private.exists()

    return build_once("why", fill)


def ask(command, workspace, *options):
    done = netlift(
        command, "--baseline", "atlas-1", "--candidate", "atlas-2", *options, "--home", workspace.root
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in options else done.stdout


def causes(found):
    return {(cause["name"], cause["subset"]) for cause in found["causes"]}


def test_it_names_the_kind_and_the_program_and_its_gap_is_the_leaderboards_and_the_verdicts(home):
    found = ask("why", home, "--json", "--no-page")
    assert causes(found) >= {(None, "refactor"), ("terraform", None), ("terraform", "refactor")}
    assert {subset for _, subset in causes(found)} == {None, "refactor"}
    gap = """select net_improvement from comparisons
        where (population, scope, level, metric) = ('live', 'all', 'atlas-2', 'overall')"""
    for other in (
        sum(part["contribution"] for part in found["metrics"]),
        published(home, gap)[0][0],
        ask("compare", home, "--json")["effect"],
    ):
        assert found["effect"] == pytest.approx(other, abs=1e-9)
    assert "Keep atlas-1" in found["recommendation"]
    assert not home.private.exists()


def test_a_benchmark_with_no_person_project_or_text_is_explained(home, copy_of):
    found = ask("why", copy_of(home), "--json", "--population", "benchmark")
    assert (found["design"], found["causes"], found["verdict"]) == ("paired", [], None)
    assert found["low"] > 0.3
    assert "Same task" in Path(found["page"]).read_text()


def test_the_page_is_private_keeps_text_as_text_and_goes_with_an_erasure(home, copy_of, visit):  # noqa: F811
    workspace = copy_of(home)
    printed = ask("why", workspace)
    [file] = workspace.private.iterdir()
    assert "terraform fails more often with atlas-2 in refactor tasks" in printed
    assert str(file) in printed
    assert file.stat().st_mode & 0o077 == 0
    page = visit(file, viewport={"width": 375, "height": 700})
    assert page.inner_text(".badge") == "Private"
    assert "Same person, project, kind of task" in page.inner_text("details[open] summary")
    old, new = page.locator("details[open] .transcript").all_inner_texts()
    assert all(REQUESTS["refactor"] in text and MARKUP in text for text in (old, new))
    marked = page.locator("details[open] .step", has_text="shell error").all_inner_texts()
    assert "terraform apply" in marked[0]
    assert "ann@example.com" not in file.read_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert netlift("forget", "--user", "person7", "--home", workspace.root).returncode == 0
    assert not file.exists()


def test_the_report_has_the_aggregates_and_a_public_one_withholds_what_few_users_met(home, copy_of, visit):  # noqa: F811
    shown, rare = copy_of(home), "update explanations set n_users = 9 where n_users between 1 and 18"
    with duckdb.connect(shown.warehouse) as database:
        assert database.execute(rare + " returning 1").fetchall()
    assert netlift("report", "--public", "--home", shown.root).returncode == 0
    own, public = (visit(w.reports / "latest/index.html").inner_text("#why") for w in (home, shown))
    assert all("terraform fails more often with atlas-2 in refactor tasks" in text for text in (own, public))
    for words in ("an unlisted program fails more often", "command not found errors"):
        assert words in own
        assert words not in public
    for file in home.reports.rglob("*.*"):
        assert not any(word.encode() in file.read_bytes() for word in (SCRIPT, *PROJECTS, "billing module"))


def test_without_text_the_kind_is_still_named_and_the_old_page_is_deleted(home, copy_of):
    workspace = copy_of(home)
    before = ask("why", workspace, "--json")
    assert (SCRIPT, None) in causes(before)
    workspace.settings.write_text(workspace.settings.read_text() + "privacy: {keep_text: false}\n")
    assert netlift("run", "--date", "2026-06-20", "--home", workspace.root).returncode == 0
    assert not Path(before["page"]).exists()
    found = ask("why", workspace, "--json")
    assert found["effect"] == pytest.approx(before["effect"])
    assert causes(found) >= {(None, "refactor"), ("unclassified", "refactor"), ("command_not_found", None)}
    assert "program" not in {cause["measure"] for cause in found["causes"]}
    page = Path(found["page"]).read_text()
    assert "shell error" in page
    assert not any(words in page for words in ("billing", "terraform", "[TEXT]"))


def test_new_settings_are_noticed_and_a_new_pattern_deletes_the_page(home, copy_of):
    workspace = copy_of(home)
    workspace.settings.write_text(
        "privacy: {patterns: [billing]}\n"
        "estimation: {permutations: 0, weights: {overall: {coding: {shell_reliability: 1}}}}"
    )
    assert "The published gap is" in ask("why", workspace)
    [page] = workspace.private.iterdir()
    assert "billing" in page.read_text()
    perform(workspace, ["land"])
    assert not page.exists()


def test_a_mistaken_name_gets_one_line_and_an_earlier_warehouse_still_gets_its_report(home, copy_of):
    workspace = copy_of(home)
    done = netlift("why", "--baseline", "atlas-1", "--candidate", "atlsa-2", "--home", workspace.root)
    assert (done.returncode, "Did you mean 'atlas-2'?" in done.stderr) == (2, True)
    with duckdb.connect(workspace.warehouse) as database:
        database.execute("drop table explanations; alter table tool_calls drop column program")
    assert netlift("report", "--home", workspace.root).returncode == 0
    assert (None, "refactor") in causes(ask("why", workspace, "--json", "--no-page"))
