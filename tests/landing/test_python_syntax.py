import warnings

import pytest

from netlift.landing.python_syntax import has_syntax_error
from netlift.records import Call


def has_error(**fields):
    return has_syntax_error(Call(key="k", rank=0, position=0, tool="tool", **fields))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", False),
        ("\ufeffx = '\\d' is 1\r\n", False),
        ("def f(:\n", True),
        ("if x:\ny = 1\n", True),
        ("print 'old'\n", True),
        ("x = 1\n" * 100_000, None),
    ],
    ids=range(6),
)
def test_a_whole_python_file_is_judged_without_warnings(source, expected):
    with warnings.catch_warnings(record=True, action="always") as raised:
        assert has_error(path="a.py", content=source) is expected
    assert raised == []
    assert has_error(path="a.txt", content=source) is None


@pytest.mark.parametrize(
    "source",
    [
        "type Pair = tuple[int, int]",
        "def first[T = int](items: list[T]) -> T: ...",
        'x = f"{row["a"]}"',
        'x = f"{\n1}"',
        'x = t"{name}"',
        "try: pass\nexcept A, B: pass",
        "(" * 5000 + ")" * 5000,
        "-" * 100_000 + "1",
        "x" + ".y" * 100_000,
    ],
    ids=range(9),
)
def test_newer_syntax_and_deep_nesting_are_never_called_errors(source):
    assert has_error(path="a.py", content=source) is not True


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd x && cat > a.py << 'EOF'\nx = 1\nEOF\npython a.py", False),
        ('cat <<"END" > a.py\nx = (\nEND', True),
        ("cat > a.py <<EOF\nx = $VALUE\nEOF", None),
        ("cat >> a.py <<'EOF'\n    x = 1\nEOF", None),
    ],
)
def test_a_here_document_is_judged_when_it_is_the_whole_file_as_written(command, expected):
    assert has_error(command=command) is expected
