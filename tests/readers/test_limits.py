import gzip
import json
import resource
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netlift.readers.decoding import limits
from tests.readers.reading import endings, lines, only_session, read_bytes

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
    levels = limits.MAX_DEPTH + over - depth(value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "_BLOCK_BYTES", block)
        assert limits.too_deep(b"[" * levels + json.dumps(value).encode() + b"]" * levels) == bool(over)


@pytest.mark.parametrize("oddity", [b"", b'"Model": "a",', b'"model": "\\ud800",'])
def test_one_level_too_many_is_refused_on_every_path(oddity):
    records = (
        b'{"session_id": "s", "turns": [], %s "x": %s}\n' % (oddity, b"[" * n + b"]" * n) for n in (499, 500)
    )
    sessions, account = read_bytes(b"".join(records))
    assert (len(sessions), [(each.line, each.reason) for each in account.rejects]) == (
        1,
        [(2, limits.TOO_DEEP)],
    )


def test_brackets_and_commas_in_text_are_no_values():
    text = "{[," * limits.MAX_OBJECTS
    assert only_session({"session_id": "s", "turns": [{"user_input": text}]}).events[0].text == text


def test_a_session_of_50000_calls_is_read():
    action = {"type": "shell", "command": "make", "result": {"return_code": 0, "output": "ok"}}
    session = only_session({"session_id": "s", "turns": [{"agent_actions": [action]}] * 50_000})
    assert endings(session) == [(None, 0)] * 50_000


GOOD = lines({"session_id": "good", "turns": [{"user_input": "Hi"}]})
TURN = b'{"user_input":"a"}'
FLOODS = {
    "turns in a record": (
        lambda: GOOD + b'{"session_id":"s","turns":[' + (TURN + b",") * 12_000_000 + b"{}]}\n",
        "objects",
    ),
    "fewer turns": (
        lambda: GOOD + b'{"session_id":"s","turns":[' + (TURN + b",") * 1_900_000 + b"{}]}\n",
        "500,000 turns",
    ),
    "an array of turns": (lambda: b"[" + (TURN + b",") * 12_000_000 + b"{}]", "objects"),
    "lines of turns": (lambda: (TURN + b"\n") * 12_000_000, "500,000 turns"),
    "junk lines": (lambda: GOOD + b"x\n" * 120_000_000, "100,000 records were rejected"),
    "blank lines": (lambda: GOOD + b"\n" * 240_000_000, "nearly empty"),
}


@pytest.mark.long
@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_is_refused_under_a_cap_on_memory_and_time(name, tmp_path):
    content, reason = FLOODS[name]
    (path := tmp_path / "flood.jsonl.gz").write_bytes(gzip.compress(content(), 6))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30 + 2**29,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (40, 40))

    report = (
        "atexit.register(lambda: print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]))"
    )
    code = f"import atexit, re, netlift.cli; {report}; netlift.cli.main()"
    command = [sys.executable, "-c", code, "inspect", path, "--home", tmp_path / "home"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert (done.returncode, reason in " ".join(done.stderr.split())) == (0, True), done.stderr
    assert ("good" in done.stdout) == content().startswith(GOOD)
    assert done.stderr.count("flood.jsonl.gz") <= 20
    assert int(done.stdout.split()[-1]) < 2**20
