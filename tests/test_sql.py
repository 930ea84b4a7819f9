import pytest
from jinja2 import UndefinedError

from netlift.sql import load_sql


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / tmp_path.name / "sql").mkdir(parents=True)
    query = "select {{ columns | join(', ') }} from {{ name }} where day < $day\n"
    (tmp_path / tmp_path.name / "sql" / "query.sql").write_text(query)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path.name


def test_identifiers_are_filled_in_and_parameters_are_left_to_duckdb(package):
    assert load_sql(package, "query", columns=["a", "b"], name="t") == "select a, b from t where day < $day\n"


def test_a_missing_value_is_an_error(package):
    with pytest.raises(UndefinedError):
        load_sql(package, "query", columns=["a"])
