"""The report in a real browser."""

import re

import polars as pl
import pytest

from netlift.reporting import export
from netlift.warehouse.publish import open_warehouse
from tests.logs import published as rows_of
from tests.processes import netlift
from tests.reporting.conftest import FORMULA, MARKUP, PRIVATE, SECRET_WORDS, ranked

PHONE = {"width": 360, "height": 740}
MAIN = "(population, component, scope) = ('live', 'model', 'all')"


def cells(page, table):
    return page.locator(f"{table} tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
    )


def numbers(*texts):
    return [float(number) for number in re.findall(r"[-+]?[\d.]+", " ".join(texts).replace(",", ""))]


def choose(page, **choices):
    for name, value in choices.items():
        if page.input_value(f"#{name}") != value:
            page.select_option(f"#{name}", value)


def test_every_position_of_the_switches_shows_the_warehouses_numbers(visit, index, finished):
    page = visit(index)
    boards = rows_of(
        finished,
        """select population, component, scope, metric,
            list((level, rank_best, rank_worst, n, net_improvement, ci_low, ci_high) order by rank)
        from leaderboard where status = 'ok' and metric in ('overall', 'task_success', 'complaint')
        group by all order by all""",
    )
    assert {board[:2] for board in boards} == {("live", "model"), ("live", "harness"), ("benchmark", "model")}
    assert {board[2] for board in boards} >= {"all", "coding", "work", "chat"}
    for population, component, scope, metric, rows in boards:
        choose(page, population=population, component=component, scope=scope, metric=metric)
        shown = [row for row in cells(page, ".board") if row[0] != "–"]
        assert [row[1] for row in shown] == [row[0] for row in rows]
        for row, (_, best, worst, n, *effects) in zip(shown, rows, strict=True):
            assert (set(numbers(row[0])), numbers(row[6])) == ({best, worst}, [n])
            assert numbers(row[2], row[4]) == pytest.approx([100 * e for e in effects], abs=0.051)


def test_the_plot_draws_intervals_to_the_scale_of_its_ruler(visit, index, finished):
    page = visit(index)
    ticks = page.locator(".board thead text").evaluate_all(
        "all => all.map(tick => [+tick.textContent, parseFloat(tick.getAttribute('x'))])"
    )
    ends = page.locator(".board .whisker").evaluate_all(
        "all => all.flatMap(line => ['x1', 'x2'].map(end => parseFloat(line.getAttribute(end))))"
    )
    (low, left), (high, right) = ticks[0], ticks[-1]
    query = f"select ci_low, ci_high from leaderboard where {MAIN} and metric = 'overall' and rank > 0"
    expected = [100 * end for row in rows_of(finished, f"{query} order by rank") for end in row]
    assert [low + (x - left) * (high - low) / (right - left) for x in ends] == pytest.approx(
        expected, abs=0.02
    )


def test_the_heat_map_the_adjustment_and_the_frontier_follow_the_simulated_world(visit, index, finished):
    page = visit(index)
    assert "atlas-2 on praise" in page.inner_text("#heat")
    assert f"cheapest first: {FORMULA}, atlas-2, {MARKUP}." in page.inner_text("#cost")
    query = f"select level, rate, adjusted_rate from leaderboard where {MAIN} and metric = 'task_success'"
    shown = {row[0]: numbers(*row[1:3]) for row in cells(page, ".adjusted")}
    for level, *rates in rows_of(finished, query):
        assert shown[level] == pytest.approx([100 * rate for rate in rates if rate is not None], abs=0.051)


def test_the_keyboard_opens_a_model_in_detail(visit, index, finished):
    page = visit(index)
    page.focus("nav a:last-child")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    [(failed,)] = rows_of(
        finished,
        "select count(*) from tool_calls where model = 'atlas-2'"
        " and is_shell and outcome in ('failed', 'timeout')",
    )
    detail = page.inner_text("#detail .drawn")
    assert detail.startswith("atlas-2 has rank")
    assert f"{failed:,} commands failed" in detail
    assert "500 permutations" in detail
    assert "atlas-1 → atlas-2" in detail
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#detail .drawn").startswith("atlas-1 has rank")


def test_names_with_markup_or_a_formula_stay_text(visit, index):
    page = visit(index)
    assert page.inner_text("h1").startswith(f"{MARKUP} ")
    assert {MARKUP, FORMULA} <= set(page.locator(".board button").all_inner_texts())
    assert page.locator("img").count() == 0


def test_without_scripts_the_answer_and_the_leaderboard_are_the_same(visit, index):
    still, live = visit(index, java_script_enabled=False), visit(index)
    assert still.text_content("header") == live.text_content("header")
    drawn = [[row[place] for place in (0, 1, 2, 4, 5, 6)] for row in cells(live, ".board")]
    assert cells(still, ".board:first-of-type") == drawn
    assert not still.is_visible("#switches")


def test_nothing_is_wider_than_a_phone(visit, index):
    page = visit(index, viewport=PHONE, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_phone_keeps_the_section_links_every_name_and_the_labels_of_rows(visit, published, tmp_path):
    names = [f"provider/some-model-family-4-{n}-20260929-thinking" for n in range(4)]
    rows = [ranked(name, 0.03 - 0.02 * n, n + 1) for n, name in enumerate(names)]
    costs = [
        row | {"metric": "cost_usd", "rate": 2 - n / 9, "adjusted_rate": 2 - n / 9}
        for n, row in enumerate(rows)
    ]
    export(published(*rows, *costs), tmp_path)
    page = visit(tmp_path / "index.html", viewport=PHONE)
    named = " ".join(page.locator("#cost .tag, #cost .numbers").all_text_contents())
    assert all(name in named for name in names)
    page.click("nav >> text=Detail")
    page.click("#detail summary")
    page.locator("#detail .scroll").evaluate("node => node.scrollLeft = 300")
    assert page.locator("#detail .scroll tbody th").first.bounding_box()["x"] >= 0


def test_a_switch_moves_neither_the_page_nor_a_fold(visit, index):
    page = visit(index)
    page.click("#detail summary")
    page.click("nav >> text=Detail")
    place = page.locator("#detail").bounding_box()["y"]
    for switch, value in (("#scope", "coding"), ("#metric", "cost_usd"), ("#level", "atlas-1")):
        page.focus(switch)
        page.select_option(switch, value)
        assert page.locator("#detail").bounding_box()["y"] == pytest.approx(place, abs=1)
        assert page.is_visible("#detail details table")
    assert re.fullmatch(r".*all tasks\. The figures below are for: .*coding\.", page.inner_text(".about"))


def test_adjustment_and_versions_follow_the_metric_and_say_which_way_it_went(visit, index, finished):
    page = visit(index)
    choose(page, metric="cost_usd", level="atlas-2")
    query = f"select level, adjusted_rate from leaderboard where {MAIN} and metric = 'cost_usd' and rank > 0"
    costs, shown = dict(rows_of(finished, query)), {row[0]: row[2] for row in cells(page, ".adjusted")}
    assert numbers(*map(shown.get, costs)) == pytest.approx(list(costs.values()), rel=0.05)
    assert f"{1 - costs['atlas-2'] / costs['atlas-1']:.0%} less, better" in page.inner_text("#detail")
    (cost,) = (row for row in cells(page, "#detail details") if row[0] == "Cost")
    assert re.search(r"^\+.*lower, better|^-.*higher, worse", cost[1])
    assert not re.search(r"-0\.0(?!\d)", page.text_content("main"))
    assert "95% interval" in page.inner_text(".lead")
    choose(page, population="benchmark")
    assert "never ran" in page.inner_text("#adjustment")


def test_no_file_holds_a_users_words_key_or_session(index, finished):
    private = rows_of(finished, "select user_key from sessions union select session_id from sessions")
    assert rows_of(finished, f"from signals where contains(evidence, '{SECRET_WORDS}')")
    for file in index.parent.iterdir():
        text = pl.read_parquet(file).write_csv() if file.suffix == ".parquet" else file.read_text()
        assert not set(re.findall(r"[\w-]+", text)) & {SECRET_WORDS, *(value for (value,) in private)}


def test_a_public_run_withholds_the_model_that_two_people_use(visit, index, finished):
    assert PRIVATE in visit(index).inner_text("#leaderboard")
    for file in finished.reports.glob("*/*"):
        text = pl.read_parquet(file).write_csv() if file.suffix == ".parquet" else file.read_text()
        assert PRIVATE not in text
    shown = pl.read_parquet(finished.reports / "latest/leaderboard.parquet").filter(population="live")
    assert shown["n_users"].min() >= 10
    page = visit(finished.reports / "latest/index.html")
    assert "Withheld for having under 10 users: 1 score." in page.inner_text("#leaderboard")


def test_the_setting_makes_a_report_public(finished, workspace):
    workspace.create()
    workspace.warehouse.symlink_to(finished.warehouse)
    workspace.settings.write_text("report: {public: true}")
    stale = workspace.reports / "latest/stale.csv"
    stale.parent.mkdir(parents=True)
    stale.touch()
    assert netlift("report", "--home", workspace.root).returncode == 0
    assert not stale.exists()
    again, first = (home.reports / "latest/index.html" for home in (workspace, finished))
    assert again.read_text() == first.read_text()


@pytest.mark.parametrize(
    ("rows", "headline"),
    [
        ([], "There is nothing to show."),
        ([{"level": "a", "status": "single_level"}], "a is the only model here."),
        ([{"level": level, "n": 20} for level in "ab"], "No ranking yet."),
        ([ranked("a", 0, 1, ci_low=None, ci_high=None, baseline="a"), ranked("b", -0.1, 2)], "a leads."),
    ],
)
def test_thin_or_unusual_data_draws_without_error(visit, published, tmp_path, rows, headline):
    rates = [row | {"metric": "shell_reliability", "rate": 0.875} for row in rows]
    export(published(*rows, *rates, session_id="sim-1-20260601-00001"), tmp_path)
    page = visit(tmp_path / "index.html")
    assert page.inner_text("h1") == headline
    assert "live" not in page.inner_text("header").lower()
    assert page.inner_text("main").count("87.5%") >= len(rows)
    assert not re.search("NaN|undefined|null|Infinity", page.inner_text("body"))


def test_fifty_models_in_every_scope_stay_under_3_mb(visit, finished, tmp_path):
    with open_warehouse(finished) as database:
        query = "select table_name from duckdb_columns() where column_name = 'level'"
        for (table,) in database.execute(query).fetchall():
            # A temporary table hides the published one.
            database.execute(
                f"create temp table {table} as select t.* replace (level || repeat('+', copy) as level)"
                f" from warehouse.{table} as t, range(13) as copies (copy)"
            )
        export(database, tmp_path)
    page = visit(tmp_path / "index.html")
    assert len(cells(page, ".board")) >= 50
    assert (tmp_path / "index.html").stat().st_size < 3_000_000
