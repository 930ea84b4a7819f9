import json
from datetime import datetime

import msgspec
import openpyxl
import polars as pl
import pytest

from netlift.assembly.merge import finish_work
from netlift.config.side_tables import Columns, SideTable
from netlift.errors import UsageError
from netlift.landing.side_tables import read_assigned_units
from netlift.landing.side_tables.rows import read_side_rows
from netlift.steps.forget import forget
from netlift.warehouse.build import connect
from netlift.workspace import Workspace
from tests.landing.agent_logs import claude_code
from tests.landing.lakes import configure, lake_of, table
from tests.logs import built, perform, session, write_log

CLEAN = "session_id,arm,propensity,success\n007,a,0.25,true\n8,b,0.75,false\n"


def rows(tmp_path, text, **settings):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return read_side_rows(tmp_path / "t.csv", SideTable(path="t.csv", **settings))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsep=;\r\nJune, by session\r\n\r\nSession ID;Arm;Propensity;Success;\r\n"
        "007;a;0,25;WAHR;\r\n;;;;\r\n8;b;0,75;0;",
        'sessionId\tVariant\tpropensity\toutcome\tnote\n="007"\t a \t25%\tYes\tx\n'
        '8\t"b" \t.75\tfailed\n8\tb\t.75\tno\n',
    ],
    ids=["semicolons", "tabs"],
)
def test_a_table_as_a_spreadsheet_saves_it_equals_the_clean_one(tmp_path, text):
    assert rows(tmp_path, text) == rows(tmp_path, CLEAN)
    assert [
        (row["session_id"], row.get("propensity"), row.get("success")) for row in rows(tmp_path, text)
    ] == [*[("007", 0.25, None), ("007", None, True), ("8", 0.75, None), ("8", None, False)]]


def test_parquet_with_its_own_headings_and_float_ids_is_read(tmp_path):
    pl.DataFrame({"who": [7.0], "group": ["a"], "split": [{"a": 90, "b": 10}]}).write_parquet(tmp_path / "t")
    (row,) = read_side_rows(tmp_path / "t", SideTable(path="t", columns=Columns(user_id="who", arm="group")))
    assert (row["user_id"], row["unit"], json.loads(row["split"])) == ("7", "user", {"a": 0.9, "b": 0.1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,arm\n1,a", "session_id or user_id"),
        ("session_id,reward\n1,1", "no column arm or success"),
        ("session_id,success\n1,true\n1,false", "line 3: contradicts line 2"),
        ("session_id,success\n1,maybe", "line 2: success must be true or false"),
        ("session_id,success\n1.23457E+15,1", "rounded the id"),
        ('session_id,arm\n1,"a\n2,b\n', "quote is not closed"),
        ("session_id,arm\n1,a,b", "3 cells under 2"),
        ("session_id,user_id,arm\n1,2,a", "`unit`"),
        ("user_id,arm,assigned_at\n1,a,01/02/2026", "assigned_at is ambiguous"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        rows(tmp_path, text)


def test_tables_join_before_or_after_their_sessions_and_a_correction_replaces_them(workspace):
    tables = [{"path": "arms.csv", "experiment": "june", "split": {"a": 1, "b": 1}}, "outcomes.csv"]
    configure(workspace, side_tables=[*tables, {"path": "users.csv", "kind": "features"}])
    (workspace.root / "arms.csv").write_text(
        "user,arm,assigned_at\nu1,a,2026-06-01\nu2,b,2026-06-02\nu3,b,\n"
    )
    (workspace.root / "users.csv").write_text("user,seats,plan\nu1,12,pro\n")
    records = session("s1", user_id="u1", features={"lines": 5}, success=True), session("s2", user_id="u2")
    write_log(workspace.inbox / "a.jsonl", *records)
    query = "select session_id, assignments->>'$[0].arm', success, features from landed.sessions order by 1"
    for outcomes, expected in (("s1,no\ns2,yes", (False, True)), ("s2,false", (True, False))):
        perform(workspace, ["land", "label"])
        with connect(workspace) as database:
            finish_work(database)
        (workspace.root / "outcomes.csv").write_text(f"session,success\n{outcomes}\n")
        perform(workspace, ["land", "label"])
        first, second = built(workspace, query)
        assert (first[:3], second) == (("s1", "a", expected[0]), ("s2", None, expected[1], None))
        assert json.loads(first[3]) == {"lines": 5, "seats": 12, "plan": "pro"}
    units = read_assigned_units(lake_of(workspace))
    assert sorted(units.select("experiment", "arm", "has_session").rows()) == [
        *[("june", "a", True), ("june", "b", False), ("june", "b", True)]
    ]


def features(tmp_path, text):
    return [json.loads(row["features"]).get("x") for row in rows(tmp_path, text, kind="features")]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("user;x;y\nann;1.200;12,5", [1200]),
        ("user;x\na;1.200\nb;1.234,5\nc;3", [1200, 1234.5, 3]),
        ("user;x\na;1.200\nb;12.5", [1.2, 12.5]),
        ('user,x\na,"1,200"\nb,"1,200,000"', [1200, 1_200_000]),
        ("user,x\na,1.200\nb,3", [1.2, 3]),
        ("user,x\na,1 200\nb,#DIV/0!\nc,1\u202f300\nd,-\ne,1'400 €", [1200, None, 1300, None, 1400]),
        ("user,x\na,01234\nb,12345", ["01234", "12345"]),
        ("user,x\na,3.10\nb,3.10.1", ["3.10", "3.10.1"]),
        ("user,x\na,1\nb,3+\nc,none", ["1", "3+", "none"]),
    ],
)
def test_a_column_is_read_as_a_whole(tmp_path, text, values):
    assert features(tmp_path, text) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user;x\na;7\nb;1.200", "line 3: x is ambiguous"),
        ('user,x\na,"1,200"', "line 2: x has a comma"),
        ("user,x\na,ten\n" + "".join(f"u{n},{n}\n" for n in range(30)), "line 2: x holds numbers"),
        ("user,x\n#REF!,1", "line 2: user_id holds the error"),
    ],
)
def test_an_unclear_column_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        features(tmp_path, text)


@pytest.mark.parametrize("spelling", ["{:%d/%m/%Y}", "{:%d.%m.%Y %H:%M}", "{:%m/%d/%Y}"])
def test_one_date_settles_the_order_of_its_column(tmp_path, spelling):
    def dated(spelling):
        days = [spelling.format(datetime.fromisoformat(f"2026-06-{day}")) for day in ("01", "13")]
        return rows(tmp_path, "user,arm,assigned_at\n1,a,{}\n2,b,{}".format(*days))

    assert dated(spelling) == dated("{:%Y-%m-%d}")


def test_a_workbook_equals_the_clean_table(tmp_path):
    book, day = openpyxl.Workbook(), datetime.fromisoformat("2026-06-01")
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet()
    for row in (
        ["June"],
        [],
        ["Session", "Arm", "Success", "Assigned at"],
        ["007", "a", True, day],
        [],
        [8.0, "b"],
    ):
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    expected = rows(tmp_path, "session_id,arm,success,assigned_at\n007,a,true,2026-06-01\n8,b,,")
    assert read_side_rows(path, SideTable(path="t")) == expected
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(UsageError, match="each hold a table"):
        read_side_rows(path, SideTable(path="t"))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(UsageError, match="damaged"):
        read_side_rows(path, SideTable(path="t"))


@pytest.fixture
def outside(workspace, tmp_path):
    """A table outside the workspace, named by its absolute path and landed once."""
    (path := tmp_path / "arms.csv").write_text("session,arm\ns,old\n")
    configure(workspace, side_tables=[str(path)])
    write_log(workspace.inbox / "a.jsonl", session("s"))
    perform(workspace, ["land"])
    return path


def test_an_edit_wins_after_the_workspace_has_moved(workspace, outside, tmp_path):
    (tmp_path / "deeper").mkdir()
    moved = Workspace(workspace.root.rename(tmp_path / "deeper" / "home"))
    outside.write_text("session,arm\ns,newer\n")
    perform(moved, ["land"])
    assert table(moved, "side_rows")["arm"].to_list() == ["newer"]


def test_the_copy_that_a_move_left_in_a_format_1_lake_is_dropped(workspace, outside):
    lake = lake_of(workspace)
    (part,) = lake.parts("side_rows")
    stale = lake.write("side_rows", lake.read([part]).with_columns(arm=pl.lit("stale")))
    lake.commit([msgspec.structs.replace(stale, tag=part.tag.split("/")[0] + "/elsewhere/stamp")])
    perform(workspace, ["land"])
    assert table(workspace, "side_rows")["arm"].to_list() == ["old"]


def test_a_table_that_lost_its_rows_stops_the_run_and_keeps_them(workspace, outside):
    outside.write_text("session,arm\n")
    with pytest.raises(UsageError, match="no rows now"):
        perform(workspace, ["land"])
    assert table(workspace, "side_rows")["arm"].to_list() == ["old"]


def test_an_account_or_an_address_matches_in_any_case_and_a_declared_id_only_as_typed(workspace):
    users = "JoAnn", "Ann@Acme.test", "Ada", "Bo@acme.test"
    arms = write_log(workspace.root / "arms.csv", "user_id,arm", *(f"{user},{user[:2]}" for user in users))
    configure(workspace, side_tables=["arms.csv"])
    declared = {"ann": "ann@acme.test", "ada": "ada", "bo": "bo@acme.test", "Bo": "Bo@acme.test"}
    for logs in (
        [session(name, user_id=user) for name, user in declared.items()],
        claude_code("jo", "/Users/JoAnn/shop"),
    ):
        write_log(workspace.inbox / f"{len(logs)}.jsonl", *logs)
        perform(workspace, ["land"])
    sides, fragments = table(workspace, "side_rows"), table(workspace, "fragments")
    joined = fragments.join(sides.select("user_key", "arm"), on="user_key")
    assert dict(joined.select("session_id", "arm").rows()) == {"jo": "Jo", "ann": "An", "Bo": "Bo"}
    assert forget(workspace, ["joann"]).side_rows == 1
    arms.touch()
    perform(workspace, ["land", "label"])
    assert sorted(table(workspace, "side_rows")["arm"]) == ["Ad", "An", "Bo"]
