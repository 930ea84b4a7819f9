import pytest
from hypothesis import given
from hypothesis import strategies as st

from netlift.parsing.fields import FieldError
from netlift.parsing.numbers import parse_number


@pytest.mark.parametrize(
    ("text", "number"),
    [("0,125", 0.125), ("1,5", 1.5), ("1,234.5", 1234.5), ("10 000", 10_000), (" 25 %", 0.25), ("$3", 3)],
)
def test_a_number_is_read_as_people_type_it(text, number):
    assert parse_number(text) == number


@given(st.integers(-(10**12), 10**12))
def test_cents_survive_both_conventions(cents):
    amount = cents / 100
    assert parse_number(f"{amount:,.2f}".translate(str.maketrans(",.", ".,"))) == amount
    assert parse_number(f"{amount:,.2f}") == parse_number(f"{amount:.2f}".replace(".", ",")) == amount


def test_an_ambiguous_comma_is_refused_unless_the_caller_knows_its_meaning():
    with pytest.raises(FieldError, match="thousands or decimals"):
        parse_number("1,250")
    assert (parse_number("1,250", "."), parse_number("1,250", ",")) == (1250, 1.25)


@pytest.mark.parametrize("value", ["", "nan", "inf", "1e999", "ten", True, None, [1], 10**400])
def test_anything_but_a_finite_number_is_refused(value):
    with pytest.raises(FieldError, match="must be a number"):
        parse_number(value)
