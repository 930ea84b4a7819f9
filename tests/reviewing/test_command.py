"""`netlift review`, from the draw to the report, on logs whose true labels are known."""

import io
import json
from random import Random
from unittest.mock import patch

import pytest

from netlift import steps
from netlift.lake import open_lake
from netlift.reviewing.store import read_reviews
from netlift.steps import review
from tests.coding import CORRECTION, REQUEST, turn
from tests.labeling.test_llm import server  # noqa: F401
from tests.logs import perform, published, write_log
from tests.processes import netlift

pytestmark = pytest.mark.long

PER_ARM = 150
PLAIN, MISSED = "Now add a section to the readme", "Now add the zebra to the readme"
# The classifier flags this, and the reviewer knows better.
MISREAD = "No, that's wrong. I asked for the zebra"
SETTINGS = {
    "estimation": {"permutations": 200, "method_comparison_sessions": 0},
    "experiments": [{"baseline": "atlas", "candidate": "boreas", "metric": "correction"}],
}


def records():
    """A fifth of atlas's sessions have a true correction, and two fifths of boreas's, half unflagged."""
    random = Random(0)
    for model in ("atlas", "boreas"):
        for n in range(PER_ARM):
            said = [PLAIN, MISREAD if random.random() < (0.5 if model == "atlas" else 0.1) else PLAIN]
            said += [CORRECTION] * (n % 5 == 0) + [MISSED] * (n % 5 == 1 and model == "boreas")
            reply = f"{model.title()} here: done."
            yield {
                "session_id": f"{model}-{n}",
                "user_id": f"user-{model}-{n}",
                "started_at": "2026-06-01T09:00:00Z",
                "model": model,
                "assignment": {"arm": model, "unit": "session", "split": {"atlas": 0.5, "boreas": 0.5}},
                "success": n % 3 > 0,
                "turns": [turn(text, reply=reply) for text in [REQUEST, *said * (n % 10 != 9)]],
            }


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def filled(rows):
    return [row | {"labels": ["correction"] * (row["text"] in (CORRECTION, MISSED))} for row in rows]


def command(workspace, *arguments, typed=""):
    with patch("sys.stdin", io.StringIO(typed)):
        return netlift("review", *arguments, "--home", workspace.root)


@pytest.fixture(scope="module")
def unreviewed(build_once):
    def fill(workspace):
        workspace.settings.write_text(json.dumps(SETTINGS))
        write_log(workspace.inbox / "a.jsonl", *records())
        steps.run(workspace)

    return build_once("unreviewed", fill)


def test_reviewing_every_session_gives_the_true_effect_and_erasure_takes_its_reviews(unreviewed, copy_of):
    workspace = copy_of(unreviewed)
    file = workspace.root.parent / "review.jsonl"
    assert command(workspace, "--size", 1000, "--export", file).returncode == 0
    assert "atlas" not in file.read_text().lower()
    assert {(*row, row["labels"]) for row in rows_of(file)} == {
        ("id", "text", "context", "previous", "labels", None)
    }
    write_log(file, *filled(rows_of(file)))
    assert "Sessions reviewed: 270. Unfinished: 0." in command(workspace, "--import", file).stdout
    steps.run(workspace)

    effect = """select net_improvement, corrected_by from leaderboard
        where scope = 'all' and level = 'boreas' and metric = '{}'"""
    assert published(unreviewed, effect.format("correction"))[0][0] > 0
    assert published(workspace, effect.format("correction")) == [(pytest.approx(-0.1), "reviews")]
    # Two thirds of the 30 sessions succeed and lose half their credit, which has 3 of the 10 weights.
    assert published(workspace, effect.format("overall")) == [(pytest.approx(-0.2 / 3 * 0.3 / 2), "reviews")]
    assert published(workspace, "select effect from verdicts") == [(pytest.approx(-0.2),)]
    summary = next(workspace.reports.rglob("summary.md")).read_text()
    flagged = sum(row["text"] in (CORRECTION, MISREAD) for row in rows_of(file))
    assert f"correction {60 / flagged:.2f} and {60 / 90:.2f}" in summary
    assert "Corrected by the reviews: the effects on overall" in summary
    assert "in 270 reviewed sessions" in next(workspace.reports.rglob("index.html")).read_text()

    assert netlift("forget", "--user", "user-atlas-0", "--home", workspace.root).returncode == 0
    lake = open_lake(workspace)
    for table in ("reviews", "scored_reviews/reviews", "scored_reviews/reviewed_metrics"):
        assert lake.read(lake.parts(table))["session_id"].n_unique() == 269
    assert published(workspace, "select count(distinct session_id) from reviews") == [(269,)]
    assert "erased: 3." in command(workspace, "--import", file).stdout
    assert read_reviews(open_lake(workspace))["session_id"].n_unique() == 269

    # A session that goes on keeps its review, and its later message has the classifier's label.
    grown = next(record for record in records() if record["session_id"] == "atlas-2")
    grown["turns"].append(turn(CORRECTION))
    write_log(workspace.inbox / "b.jsonl", grown)
    perform(workspace, ["land", "label", "transform"])
    lake = open_lake(workspace)
    scored = lake.read(lake.parts("scored_reviews/reviewed_metrics"))
    assert scored.filter(session_id="atlas-2", metric="correction_count")["value"].to_list() == [1]
    assert scored["session_id"].n_unique() == 269


def test_a_review_in_the_terminal_can_be_stopped_and_resumed(unreviewed, copy_of):
    workspace = copy_of(unreviewed)
    first = command(workspace, "--size", 5, typed="what\nc\nb\nCX\n\n\nq\n")
    assert first.stdout.count("[model] here: done.") == first.stdout.count("here: done.") > 0
    drawn = read_reviews(open_lake(workspace))
    assert drawn["labels"].to_list()[:4] == [["complaint", "correction"], [], [], None]
    assert "Sessions reviewed: 5. Unfinished: 0." in command(workspace, "--size", 5, typed="\n" * 99).stdout
    done = read_reviews(open_lake(workspace))
    assert done["id"].equals(drawn["id"])
    assert done["labels"][0].to_list() == ["complaint", "correction"]


def test_filling_in_only_the_rows_with_a_label_counts_for_nothing(unreviewed, copy_of):
    workspace = copy_of(unreviewed)
    file = workspace.root.parent / "review.jsonl"
    command(workspace, "--size", 100, "--export", file)
    assert 'has "labels" filled in' in command(workspace, "--import", file).stderr
    write_log(file, *(row for row in filled(rows_of(file)) if row["labels"]))
    assert "not imported" in command(workspace, "--export", file).stderr
    assert "Sessions reviewed: 0." in command(workspace, "--import", file).stdout


def test_a_language_models_labels_are_recorded_as_its_own(unreviewed, copy_of, server):  # noqa: F811
    workspace = copy_of(unreviewed)
    assert "needs an endpoint" in command(workspace, "--llm").stderr
    workspace.settings.write_text(json.dumps({"labeling": {"llm": {"url": server.url, "model": "m"}}}))
    assert command(workspace, "--llm", "--size", 40).returncode == 0
    assert review.standing(workspace) == review.Standing(40, 0, 0)
    reviews = read_reviews(open_lake(workspace))
    assert reviews["reviewer"].str.starts_with("llm-m-").all()
    assert reviews["labels"].list.contains("praise").any()
