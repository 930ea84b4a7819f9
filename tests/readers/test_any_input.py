"""No input crashes a reader, and whatever comes out can be stored."""

import copy
import json
import math
import random

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from netlift.readers import FORMATS
from netlift.records import Session
from tests.readers import test_atif as atif
from tests.readers import test_claude_code as claude
from tests.readers import test_cline as cline
from tests.readers import test_codex as codex
from tests.readers import test_copilot_chat as copilot_chat
from tests.readers import test_copilot_cli as copilot_cli
from tests.readers import test_gemini_cli as gemini
from tests.readers import test_inspect_ai as inspect_ai
from tests.readers import test_langfuse as langfuse
from tests.readers import test_messages as messages
from tests.readers import test_mini_swe_agent as mini
from tests.readers import test_opencode as opencode
from tests.readers import test_otlp as otlp
from tests.readers import test_pi as pi
from tests.readers import test_qwen_code as qwen_code
from tests.readers.reading import lines, read_bytes
from tests.readers.test_native import FULL, TURNS

SIGNAL = {
    "type": "praise",
    "turn": 1,
    "ts": 1780000000,
    "polarity": 1,
    "exit_code": 0,
    "tool": "t",
    "summary": "s",
}
SAMPLES = [
    [FULL, {"session_id": "s", "turns": 2, "first_turn": 1, "tool_calls": 1, "signals": [SIGNAL]}],
    TURNS,
    [*claude.sub_agent(), *map(claude.nested, claude.sub_agent())],
]
OTHER_SAMPLES = [
    codex.rollout(codex.meta(codex.CHILD, codex.SPAWNED, forked_from_id=codex.PARENT), *codex.OWN),
    [gemini.HEADER, *gemini.MESSAGES, {"$rewindTo": "m4"}],
    [atif.trajectory(atif.TASK, atif.WORK)],
    [mini.FIRST, mini.SECOND],
    [otlp.export(*otlp.genai()[1:4])],
    [otlp.export(*otlp.openinference())],
    [langfuse.DOWNLOAD["trace"]],
    [{"task_id": 1, "reward": 1, "messages": messages.conversation()}],
    messages.CAPTURES[:2],
    messages.conversation(messages.responses_round),
    cline.TASK,
    [cline.CORE],
    copilot_chat.CHANGES,
    copilot_cli.SESSION,
    [inspect_ai.LOG],
    [opencode.export(*opencode.MESSAGES, *opencode.NEWER)],
    pi.SESSION,
    qwen_code.SESSION,
]
MAPPED = {
    "fields": {"session": "id", "outcome": "reward", "time": "timestamp", "user": "messages.0.role"},
    "missing_outcome": "failure",
}
ODD_VALUES = [
    *(
        None,
        True,
        0,
        -1,
        2**63,
        10**400,
        1e308,
        math.nan,
        math.inf,
        "",
        " ",
        "nan",
        "1e999",
        "\ud800",
        "٣",
        "{",
    ),
    *(
        "9999-12-31T23:59:59-23:00",
        "0001-01-01",
        "2026 " + "9" * 30,
        [],
        [None],
        [[]],
        {},
        {"type": {}},
        {"a": 1},
    ),
]


def leaves(value):
    if isinstance(value, dict | list | tuple):
        for child in value.values() if isinstance(value, dict) else value:
            yield from leaves(child)
    else:
        yield value


def check(data, **source):
    sessions, account = read_bytes(data, **source)
    msgspec.json.encode(account)
    for session in sessions:
        assert msgspec.json.decode(msgspec.json.encode(session), type=Session) == session
        assert all(
            abs(leaf) < 2**63 for leaf in leaves(msgspec.to_builtins(session)) if isinstance(leaf, int)
        )
        assert session.session_id


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_any_field_may_hold_any_value():
    for records in copy.deepcopy(SAMPLES):
        for holder, key in places(records):
            original = holder[key]
            for holder[key] in ODD_VALUES:
                check(lines(*records))
            holder[key] = original


def test_any_field_of_the_other_formats_may_hold_any_value():
    choose = random.Random(0)
    for records in json.loads(json.dumps(OTHER_SAMPLES)):
        # A reader refuses a source that maps fields which it cannot use.
        name = read_bytes(lines(*records))[1].source_format
        usable = next(each.fields for each in FORMATS if each.name == name)
        mapped = MAPPED | {"fields": {key: path for key, path in MAPPED["fields"].items() if key in usable}}
        for holder, key in places(records):
            original = holder[key]
            for holder[key] in choose.sample(ODD_VALUES, 3):
                data = lines(*records)
                check(data)
                # A damaged record may be taken for another format's.
                if choose.random() < 0.5 and read_bytes(data)[1].source_format == name:
                    check(data, **mapped)
            holder[key] = original


@settings(max_examples=400)
@given(
    sample=st.sampled_from(
        [
            each
            for records in SAMPLES + OTHER_SAMPLES
            for each in (lines(*records), json.dumps(records, indent=1).encode())
        ]
    ),
    edits=st.lists(
        st.tuples(
            st.integers(0, 5000),
            st.integers(0, 60),
            st.binary(max_size=4)
            | st.sampled_from([b"\n", b"{", b"[", b"]", b'"', b"\\", rb"\ud800", b"1e999"]),
        ),
        max_size=5,
    ),
)
def test_no_edit_to_the_bytes_crashes_a_reader(sample, edits):
    for place, length, inserted in edits:
        start = place % (len(sample) + 1)
        sample = sample[:start] + inserted + sample[start + length :]
    check(sample)


@given(st.binary())
def test_no_bytes_crash_a_reader(data):
    check(data)
