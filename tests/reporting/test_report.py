import csv
import io
import json
import re
from html.parser import HTMLParser

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from netlift.reporting import escaping, export
from netlift.reporting.terminal import print_leaderboard
from netlift.simulation import DEMO, sessions
from tests.reporting.conftest import DEFAULTS, ranked

NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "=1+1",
    "@team",
    "[link](https://example.com)",
    "a|b\\|c",
    "[bold red]x[/]",
    "[/oops]",
    "**x** `y` :smile:",
    "{{ 7 * 7 }}",
    "模型-甲",
]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag in ("script", "style"):
            return
        self.texts.append(data.replace("\u200b", ""))


def printed(database, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_leaderboard(database, console)
    return console.file.getvalue()


def rendered(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


@pytest.fixture
def views(tmp_path):
    """The words of the page, the summary and the terminal."""

    def show(database):
        export(database, tmp_path)
        pages = Page((tmp_path / "index.html").read_text()), rendered((tmp_path / "summary.md").read_text())
        texts = [" ".join(page.texts) for page in pages] + [printed(database)]
        return [" ".join(text.split()) for text in texts]

    return show


def test_every_view_says_which_comparison_was_made_and_what_would_tell(published, views):
    made = {"design": "before_after", "comparison": "before and after a switch", "adjusted_for": "person"}
    database = published(
        ranked("zenith", 0.051, 1, **made),
        ranked("apex", -0.051, 2, missed_work="high complexity", **made),
        {"level": "rare", "next_step": "rare needs 7 more sessions to be ranked."} | made,
    )
    for text in views(database):
        assert "For apex this covers the shared work only. Compared before and after a switch." in text
        assert "The interval allows for drift. Held equal: person." in text
        assert "rare needs 7 more sessions to be ranked." in text


def test_the_self_checks_and_the_kinds_of_task_get_a_line_each(published, tmp_path):
    board = {"population": "live", "component": "model", "scope": "all", "level": "zenith"}
    checks = [
        ("placebo", "date", "passed", 0.01),
        ("placebo", "person", "not_tested", None),
        ("leave_out", "person", "passed", 0.11),
        ("leave_out", "person", "failed", 0.004),
    ]
    estimated = {"status": "ok", "n_users": 20, "ci_low": -0.01, "ci_high": 0.09}
    database = published(
        ranked("zenith", 0.051, 1, worst=2, leader_veto="Its lead rests on one person."),
        ranked("apex", -0.051, 2, best=1),
        self_checks=[
            board | dict(zip(("kind", "split_by", "status", "effect"), c, strict=True)) for c in checks
        ],
        kind_effects=[
            board | estimated | {"task_kind": kind, "n": n, "net_improvement": 0.04}
            for kind, n in (("docs", 40), ("bug_fix", 90))
        ],
    )
    texts = []
    for public in (False, True):
        export(database, tmp_path, public=public)
        texts.append(" ".join(rendered((tmp_path / "summary.md").read_text()).texts))
    assert "No leader is named. Its lead rests on one person." in texts[0]
    assert "Split by date, zenith rightly shows no difference." in texts[0]
    assert "2 large people in turn, the lead is +0.4 to +11.0: it rests on one person." in texts[0]
    assert "bug fix +4.0 (-1.0 to +9.0) and docs" in texts[0]
    assert ("it rests on one person" in texts[1], "+11.0" in texts[1]) == (True, False)


def test_every_view_shows_points_intervals_and_the_raw_success_rate_best_first(published, views):
    database = published(
        ranked("apex", -0.051, 2),
        ranked("zenith", 0.051, 1),
        {"level": "zenith", "metric": "task_success", "rate": 0.634},
    )
    for text in views(database):
        assert "+5.1 +3.1 to +7.1" in text
        assert "63.4%" in text
        assert "zenith leads." in text
        assert "Not randomised" in text
        assert text.index("+3.1 to") < text.index("-7.1 to")


def test_no_leader_is_named_when_the_intervals_allow_another(published, views):
    database = published(ranked("a", 0.04, 1, 1, 2), ranked("b", 0.03, 2, 1, 2), ranked("c", -0.07, 3))
    for text in views(database):
        assert "a and b are too close to call" in text
        assert "1–2" in text
        assert "leads" not in text


def test_levels_without_an_estimate_show_a_measured_raw_rate_and_their_status(published, views):
    database = published(
        {"level": "a"},
        {"level": "a", "metric": "task_success", "n": 0, "rate": None},
        {"level": "a", "metric": "shell_reliability", "rate": 0.875},
    )
    for text in views(database):
        assert "87.5%" in text
        assert "too little data" in text
        assert "a is the only model" in text


def test_an_empty_leaderboard_still_gives_every_file_and_says_why(published, views, tmp_path):
    for text in views(published()):
        assert "2026-06-20 (7-day window)" in text
        assert "nothing to compare" in text
    assert json.loads((tmp_path / "leaderboard.json").read_text()) == []
    assert (tmp_path / "leaderboard.csv").read_text().startswith("as_of,window_days,")


def test_simulated_data_is_called_simulated(published, views):
    session_id = next(sessions(DEMO))["session_id"]
    assert all("simulated" in text for text in views(published({"level": "a"}, session_id=session_id)))
    assert not any("simulated" in text for text in views(published({"level": "a"})))


def test_csv_json_and_parquet_hold_every_row_at_full_precision(published, tmp_path):
    export(published(ranked("a", -1 / 3, 1), {"level": "b", "scope": "chat", "window_days": None}), tmp_path)
    first, second = json.loads((tmp_path / "leaderboard.json").read_text())
    assert (first["as_of"], first["net_improvement"], second["net_improvement"]) == (
        "2026-06-14",
        -1 / 3,
        None,
    )
    with (tmp_path / "leaderboard.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["net_improvement"] for row in rows] == [repr(-1 / 3), ""]
    assert list(rows[0]) == list(first)
    stored = pl.read_parquet(tmp_path / "leaderboard.parquet")
    assert (stored.columns, stored["net_improvement"].to_list()) == (list(first), [-1 / 3, None])


@pytest.mark.parametrize("name", NAMES)
def test_a_name_from_the_logs_stays_text_everywhere(published, tmp_path, name):
    more = {"component": name, "baseline": name}
    database = published(ranked(name, 0.05, 1, **more), ranked("b", -0.05, 2, **more))
    export(database, tmp_path)

    page, summary = (
        Page((tmp_path / "index.html").read_text()),
        rendered((tmp_path / "summary.md").read_text()),
    )
    assert name in page.texts
    assert name in summary.texts
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "script"]
    assert not {tag for tag, _ in summary.tags} & {"script", "img", "a", "code", "em"}
    assert f"{name} leads." in printed(database)
    assert json.loads((tmp_path / "leaderboard.json").read_text())[0]["level"] == name
    with (tmp_path / "leaderboard.csv").open(newline="") as file:
        row = next(csv.DictReader(file))
    assert {row[key] for key in ("level", *more)} == {f"'{name}" if name[0] in "=@" else name}


def test_control_characters_do_not_reach_the_terminal(published):
    text = printed(published({"level": "a\x1b[2J\nb\u202e"}))
    assert r"a\x1b[2J\nb\u202e" in text


def test_a_long_name_folds_at_80_columns_and_costs_no_number(published):
    text = printed(published(ranked("q" * 70, 0.123, 1, 1, 2), ranked("b", -0.123, 2, 1, 2), {"level": "c"}))
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"1,200 +\+12\.3 +\+10\.3 to \+14\.3", text)
    assert "…" not in text


@given(st.text("ab_*`[]()<>&#;\\|!~:/@.-", min_size=1))
def test_markdown_renders_any_name_as_itself(name):
    page = rendered(f"| h |\n|---|\n| {escaping.markdown(name)} |")
    assert [text for text in page.texts if text.strip()] == ["h", name]


def test_the_answer_says_what_changed_since_the_last_report_with_the_same_window(published, views):
    def on(day, *rows, **more):
        return [DEFAULTS | row | {"as_of": day} | more for row in rows]

    history = [
        *on("2026-06-12", ranked("z", 0.3, 1), ranked("a", -0.3, 2)),
        *on("2026-06-13", ranked("b", 0.03, 1), ranked("a", -0.01, 2), ranked("old", -0.02, 3)),
        *on("2026-06-13", ranked("y", 0.3, 1), window_days=7),
    ]
    now = ranked("a", 0.06, 1), ranked("b", 0.0, 2), ranked("new", -0.06, 3)
    for text in views(published(*now, leaderboard_history=history))[:2]:
        assert "Against 2026-06-13: b led then. Newly ranked: new. No longer ranked: old." in text
        assert "The largest move is a's, +7.0 points (not tested" in text


def test_no_report_compares_overall_across_its_definitions(published, views):
    def since(version):
        rows = ranked("b", 0.03, 1), ranked("a", -0.03, 2)
        history = [DEFAULTS | row | {"as_of": "2026-06-13", "overall_version": version} for row in rows]
        now = [row | {"overall_version": 2} for row in (ranked("a", 0.06, 1), ranked("b", -0.06, 2))]
        return ["2026-06-13" in text for text in views(published(*now, leaderboard_history=history))[:2]]

    assert (since(1), since(2)) == ([False, False], [True, True])


def test_open_alerts_and_a_stop_come_before_the_other_findings(published, views):
    alert = {"kind": "regression", "subject": "a", "provisional": False}
    alerts = [
        alert | {"alert_id": 1, "status": "resolved", "message": "Long over."},
        alert | {"alert_id": 2, "status": "open", "message": "It fell."},
        alert | {"alert_id": 3, "status": "open", "kind": "gate_failed", "message": "Row /home/dana"},
    ]
    verdicts = [{"verdict": "stop", "candidate": "b", "baseline": "a", "reason": "It is worse."}]
    database = published(ranked("a", 0.05, 1), ranked("b", -0.05, 2), alerts=alerts, verdicts=verdicts)
    for text in views(database)[:2]:
        assert text.index("Stop b") < text.index("It fell.") < text.index("Not randomised")
        assert "Long over." not in text
        assert "dana" not in text


def test_unread_records_and_unequal_logs_are_said_at_the_top(published, views):
    key = {"population": "live", "component": "model", "scope": "all"}
    database = published(
        ranked("a", 0.05, 1),
        ranked("b", -0.05, 2),
        rejects=[{"line": 1}, {"line": 2}],
        metric_weights=[key | {"metric": "confirmation", "weight": 1, "score": "overall"}],
        signal_coverage=[
            key | {"level": "b", "metric": "confirmation", "flagged": True},
            key | {"level": "a", "metric": "shell_recovery", "flagged": True},
        ],
    )
    for text in views(database)[:2]:
        assert "2 records could not be read" in text
        assert "The logs of b measure" in text
        assert "Overall is confirmation alone." in text


def test_a_public_report_scores_among_the_levels_it_shows_and_names_no_leader(published, tmp_path):
    rows = ranked("dana-1", 0.2, 1, n_users=9), ranked("a", 0, 2, n_users=10), ranked("b", -0.2, 3)
    board = {"population": "live", "component": "model", "scope": "all", "metric": "overall", "status": "ok"}
    pairs = [
        board
        | {"level": level, "other": other, "net_improvement": gap, "se": 0.02, "significant": True}
        | {"ci_low": gap - 0.04, "ci_high": gap + 0.04}
        for level, other, gap in (
            ("a", "b", 0.2),
            ("b", "a", -0.2),
            ("a", "dana-1", -0.2),
            ("dana-1", "a", 0.2),
        )
    ]
    export(
        published(*(row | {"note": "Unlike dana-1."} for row in rows), comparisons=pairs),
        tmp_path,
        public=True,
    )
    shown = pl.read_parquet(tmp_path / "leaderboard.parquet").select(
        "net_improvement", "se", "ci_low", "rank"
    )
    assert shown.rows() == [pytest.approx((0.1, 0.01, 0.08, 1)), pytest.approx((-0.1, 0.01, -0.12, 2))]
    assert not any(b"dana" in file.read_bytes() for file in tmp_path.iterdir())
    assert pl.read_parquet(tmp_path / "leaderboard.parquet")["level"].to_list() == ["a", "b"]
    assert (tmp_path / "summary.md").read_text().startswith("# netlift: No leader is named")


def test_the_summary_of_fifty_models_fits_a_chat_message(published, tmp_path):
    export(published(*(ranked(f"model-{n}", 0.1 - n / 250, n, 1, 50) for n in range(1, 51))), tmp_path)
    summary = (tmp_path / "summary.md").read_text()
    assert len(summary) < 2000
    assert "40 more are in the full report" in summary


def test_a_benchmark_gives_the_answer_when_live_sessions_are_too_few(published, views):
    paired = {"population": "benchmark", "design": "paired"}
    database = published({"level": "c"}, ranked("a", 0.05, 1, **paired), ranked("b", -0.05, 2, **paired))
    summary = views(database)[1]
    assert summary.startswith("netlift: a leads.")
    assert "Live sessions: c is the only model here." in summary
