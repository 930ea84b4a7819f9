import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netlift.readers.decoding import nesting
from tests.readers.reading import read_bytes

TEXT = st.text('[]{}"\\a', max_size=8)
VALUES = st.recursive(
    TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3)
)


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(VALUES, st.integers(0, 1), st.sampled_from([97, 2**18]))
def test_the_limit_is_exact_whatever_the_strings_hold(value, over, block):
    levels = nesting.MAX_DEPTH + over - depth(value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nesting, "_BLOCK_BYTES", block)
        assert nesting.too_deep(b"[" * levels + json.dumps(value).encode() + b"]" * levels) == bool(over)


@pytest.mark.parametrize("oddity", [b"", b'"Model": "a",', b'"model": "\\ud800",'])
def test_one_level_too_many_is_refused_on_every_path(oddity):
    records = (
        b'{"session_id": "s", "turns": [], %s "x": %s}\n' % (oddity, b"[" * n + b"]" * n) for n in (499, 500)
    )
    sessions, account = read_bytes(b"".join(records))
    assert (len(sessions), [(each.line, each.reason) for each in account.rejects]) == (
        1,
        [(2, nesting.TOO_DEEP)],
    )
