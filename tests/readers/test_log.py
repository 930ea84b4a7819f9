"""Layouts, damage and limits, which are the same for every format."""

import io
import json

import pytest
from msgspec.structs import replace

from netlift.config.sources import Source
from netlift.readers import read
from netlift.readers.decoding import framing
from netlift.records import Account
from tests.readers.reading import Pipe, lines, read_bytes


def record(name, text="Sort the list"):
    return {"session_id": name, "turns": [{"user_input": text, "agent_output": "Sorted."}]}


RECORDS = [record(name) for name in "abcde"]
A, B, C = (json.dumps(each).encode() for each in RECORDS[:3])


def ids(sessions):
    return "".join(session.session_id for session in sessions)


LAYOUTS = {
    "crlf": lambda records: lines(*records).replace(b"\n", b"\r\n"),
    "cr": lambda records: lines(*records).replace(b"\n", b"\r"),
    "bom": lambda records: b"\xef\xbb\xbf" + lines(*records),
    "joined files with boms": lambda records: b"".join(b"\xef\xbb\xbf" + lines(each) for each in records),
    "blank lines": lambda records: b"\n \n" + lines(*records).replace(b"\n", b"\n\n"),
    "no last newline": lambda records: lines(*records).rstrip(),
    "commas": lambda records: lines(*records).replace(b"\n", b",\n"),
    "array": lambda records: json.dumps(records).encode(),
    "printed array": lambda records: b"\xef\xbb\xbf\r\n" + json.dumps(records, indent=2).encode(),
    "array of lines": lambda records: b"[" + b",\n".join(lines(*records).splitlines()) + b"]\n",
    "array with a last comma": lambda records: b"[\n" + lines(*records).replace(b"\n", b",\n") + b"]\n",
    "printed objects": lambda records: "\n".join(json.dumps(each, indent=1) for each in records).encode(),
    "turns on lines": lambda records: lines(*records).replace(b"[", b"[\n").replace(b"]", b"\n]"),
}


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_sessions(layout, count):
    expected, _ = read_bytes(lines(*RECORDS[:count]))
    sessions, account = read_bytes(LAYOUTS[layout](RECORDS[:count]))
    assert [replace(each, line=0) for each in sessions] == [replace(each, line=0) for each in expected]
    assert account == Account(source_format="native", records=count)


def test_every_whole_record_survives_the_damage_around_it():
    separator = json.dumps(record("b", "one\u2028two"), ensure_ascii=False).encode()
    torn = b'{"session_id": "x", "turns": [{"user_input": "private wor'
    sessions, account = read_bytes(b"\n".join([A, b"\0" * 500, torn, separator, C + A, torn + B, b""]))
    assert ids(sessions) == "abcab"
    assert sessions[1].events[0].text == "one\u2028two"
    assert [reject.line for reject in account.rejects] == [2, 3, 6]
    assert "private" not in repr(account)
    assert account.records == len(sessions) + len(account.rejects)


@pytest.mark.parametrize("following", [1, 2, 5])
@pytest.mark.parametrize(
    "first", [b"Export of June", b"[info] started", b"{", b'{"session_id": "x", "turns": [', A[9:]]
)
def test_a_damaged_first_line_costs_only_itself(first, following):
    sessions, account = read_bytes(first + b"\n" + lines(*RECORDS[:following]))
    assert ids(sessions) == "abcde"[:following]
    assert [reject.line for reject in account.rejects] == [1]


def test_a_half_written_last_line_is_pending_wherever_it_is_cut():
    last = json.dumps({**record("b", "é\n😀"), "success": False, "cost_usd": 1.5e-9}).encode()
    for cut in range(1, len(last)):
        sessions, account = read_bytes(A + b"\n" + last[:cut])
        assert (ids(sessions), account.pending, account.rejects) == ("a", 1, []), cut


def test_a_half_written_array_keeps_its_whole_elements():
    sessions, account = read_bytes(json.dumps(RECORDS, indent=2).encode()[:-30])
    assert (ids(sessions), account.pending, account.rejects) == ("abcd", 1, [])


def test_a_broken_last_line_is_not_pending():
    _, account = read_bytes(A + b'\n{"session_id": b, "turns": []}')
    assert (account.pending, [reject.line for reject in account.rejects]) == (0, [2])


def test_a_broken_element_of_an_array_is_rejected_with_its_own_line():
    text = json.dumps(RECORDS, indent=2)
    starts = [number for number, line in enumerate(text.splitlines(), 1) if line == "  {"]
    sessions, _ = read_bytes(b"\n\n" + text.encode())
    assert [session.line - 2 for session in sessions] == starts
    sessions, account = read_bytes(text.replace('"a",', '"a"').replace('"d",', "d,").encode())
    assert ids(sessions) == "bce"
    assert [reject.line for reject in account.rejects] == [starts[0], starts[3]]


def test_a_broken_object_says_where_and_its_turns_are_not_taken_for_a_session():
    sessions, account = read_bytes(json.dumps(RECORDS[0], indent=2).replace('"a",', '"a"').encode())
    assert (sessions, account.source_format) == ([], "native")
    assert "line 3" in account.rejects[0].reason


@pytest.mark.parametrize("damage", [rb"\ud83d", rb"\ude00", b"\xff"])
def test_a_broken_character_is_replaced(damage):
    (session,), _ = read_bytes(A.replace(b"Sort the", damage))
    assert session.events[0].text == "\ufffd list"


def test_nan_is_a_missing_value():
    (session,), _ = read_bytes(
        lines({**RECORDS[0], "cost_usd": float("nan"), "features": {"x": float("inf")}})
    )
    assert (session.cost_usd, session.features) == (None, {})


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_deep_nesting_is_refused_and_the_stated_depth_is_read(opening):
    allowed = B[:-1] + b', "extra": ' + b"[" * 499 + b"]" * 499 + b"}"
    sessions, account = read_bytes(A + b"\n" + opening * 200_000 + b"\n" + allowed)
    assert ids(sessions) == "ab"
    assert [(reject.line, "nested" in reject.reason) for reject in account.rejects] == [(2, True)]


def test_a_line_over_the_limit_is_refused_and_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(framing, "MAX_RECORD_BYTES", 1000)
    sessions, account = read_bytes(lines(record("x", "w" * 5000), *RECORDS[:2]))
    assert [(session.session_id, session.line) for session in sessions] == [("a", 2), ("b", 3)]
    assert [(reject.line, "is over" in reject.reason) for reject in account.rejects] == [(1, True)]


@pytest.mark.parametrize(
    "row", [b'{"level": "info", "message": "up"}\n', b"name,age\n", b"\x89PNG\x00\xff\n"]
)
def test_an_unknown_format_is_unclaimed_and_not_read_to_the_end(row):
    pipe, account = Pipe(row * 100_000), Account()
    assert list(read(io.BufferedReader(pipe), "x", Source(path="x"), account)) == []
    assert account == Account()
    assert pipe.rest.tell() < 100_000


@pytest.mark.parametrize("line", [A, A + b",", A[:-1] + b', "cost_usd": NaN}'])
def test_json_lines_are_streamed(line):
    pipe = Pipe((line + b"\n") * 100_000)
    assert next(read(io.BufferedReader(pipe), "x", Source(path="x"), Account())).session_id == "a"
    assert pipe.rest.tell() < 100_000


def test_a_title_above_a_document_costs_only_itself():
    sessions, account = read_bytes(b"// June\n\n" + json.dumps(RECORDS, indent=2).encode())
    assert (ids(sessions), sessions[0].line) == ("abcde", 4)
    assert [reject.line for reject in account.rejects] == [1]


def test_the_turns_of_a_broken_session_are_not_taken_for_a_bare_list():
    turns = lines({"user_input": "One"}, {"user_input": "Two"})
    sessions, account = read_bytes(b'{"session_id": "a", "consent": false, "turns": [\n' + turns + b"]}\n")
    assert (sessions, account.rejects[0].line) == ([], 1)
