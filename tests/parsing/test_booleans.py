import pytest

from netlift.config.side_tables import SideTable
from netlift.landing.side_tables.rows import read_side_rows
from netlift.parsing.booleans import parse_consent
from tests.readers.reading import only_session


@pytest.mark.parametrize(
    ("word", "success"), [("ok", True), ("WAHR", True), ("Solved", True), ("error", False), ("faux", False)]
)
def test_an_outcome_means_the_same_in_a_log_and_in_a_side_table(tmp_path, word, success):
    (tmp_path / "t.csv").write_text(f"session_id,success\ns,{word}\n")
    (row,) = read_side_rows(tmp_path / "t.csv", SideTable(path="t.csv"))
    session = only_session({"messages": [{"role": "user", "content": "Hi"}], "success": word})
    assert row["success"] is session.success is success


def test_only_a_clear_yes_is_consent():
    assert [parse_consent(word) for word in (" Yes", True, "no", "ok", "maybe")] == [True] * 2 + [False] * 3
