import json

import pytest

from netlift.records import Assignment, Call, Mark, Message
from tests.readers.reading import inspected, lines, of_kind, only_session, read_bytes

TURNS = [
    {
        "ts": "1980-01-01T00:00:00Z",
        "user_input": "Rename the module",
        "agent_output": "Renamed.",
        "agent_actions": [
            {"type": "shell_execution", "command": "make", "result": {"return_code": 2, "output": "no rule"}},
            {
                "type": "tool_call",
                "name": "write",
                "arguments": {"path": "a.py", "content": "x = 1"},
                "result": {"status": "ok"},
            },
        ],
    },
    {"user_input": "Good", "feedback": "up", "system_state": "SUCCESS", "model": "m2", "agent_output": "Bye"},
]
FULL = {
    "session_id": "17",
    "user_id": "4",
    "namespace": "shop",
    "model": "m1",
    "updated_at": "1980-01-02",
    "components": {"harness": "3"},
    "assignment": {"experiment": "e", "arm": "m1", "unit": "user", "split": {"m1": 0.9, "m2": 0.1}},
    "task_type": "coding",
    "complexity": "high",
    "features": {"files": 52, "paid": True, "python": "3.10"},
    "tools": ["bash", "write"],
    "success": False,
    "consent": True,
    "cost_usd": 0.25,
    "turns": TURNS,
}


def test_a_turn_is_button_then_words_then_calls_then_reply_then_state():
    events = only_session({**FULL, "first_turn": 4}).events
    told = [getattr(event, "author", None) or getattr(event, "mark", None) or event.tool for event in events]
    assert told == ["human", "shell", "write", "agent", "button", "human", "agent", "state"]
    assert [(event.key, event.rank, event.turn) for event in events] == [("4", 4, 4)] * 4 + [("5", 5, 5)] * 4
    assert sorted(events, key=lambda event: (event.rank, event.position)) == list(events)
    assert [event.model for event in events] == [None] * 6 + ["m2", None]


def test_declared_facts_are_kept():
    session = only_session(FULL)
    assert (session.user_id, session.success, session.consent, session.cost_usd) == ("4", False, True, 0.25)
    assert session.updated_at == (3652 + 1) * 86_400 * 10**6
    assert session.features == {"files": 52.0, "paid": True, "python": "3.10"}
    assert session.assignments == (
        Assignment(arm="m1", experiment="e", unit="user", split={"m1": 0.9, "m2": 0.1}),
    )
    shell, write = of_kind(session, Call)
    assert (shell.is_shell, shell.command, shell.exit_code, shell.output) == (True, "make", 2, "no rule")
    assert (write.is_shell, write.status, write.path, write.content) == (False, "ok", "a.py", "x = 1")
    assert (session.namespace, session.session_id) == ("shop", "17")


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('"17"', "17"),
        ('"4"', "4.0"),
        ('"3"', "3"),
        ('"m1"', '" m1 "'),
        ("true", '"TRUE"'),
        ("false", "0"),
        ('"high"', '"High "'),
        ('"up"', '"THUMBS_UP"'),
        ('"ok"', '"Success"'),
        ('"SUCCESS"', '" SUCCESS "'),
        ('"shell_execution"', '"Shell Execution"'),
        ("0.25", '"0,25"'),
        ("52", '"52"'),
        ('"return_code": 2', '"exitCode": "2"'),
        ('"session_id"', '"Session ID"'),
        ('"user_input"', '"USER_INPUT"'),
        ('"path": "a.py", "content": "x = 1"', '"content": "x = 1", "path": "a.py"'),
        ('"task_type"', '"task_id": "N/A", "task_type"'),
        ('"model"', '"model_version"'),
        ('"task_type"', '"task_domain"'),
        ('0.9, "m2": 0.1', '90, "m2": 10'),
        ('["bash", "write"]', '"bash, write"'),
        ('"complexity"', '"unheard_of": [1], "Complexity"'),
        ('{"path": "a.py", "content": "x = 1"}', json.dumps('{"path": "a.py", "content": "x = 1"}')),
    ],
)
def test_a_record_as_people_type_it_equals_the_clean_one(clean, typed):
    text = json.dumps(FULL)
    assert clean in text
    assert only_session(json.loads(text.replace(clean, typed))) == only_session(FULL)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"session_id": None}, "session_id is missing"),
        ({"session_id": " "}, "session_id is empty"),
        ({"turns": None}, "turns is missing"),
        ({"turns": "hush"}, "turns must"),
        ({"success": "hush"}, "success must"),
        ({"consent": "hush"}, "consent must"),
        ({"complexity": "hush"}, "complexity must be one of high, low, medium"),
        ({"assignment": {"split": {"a": None, "b": 0.1}}}, "assignment.split[…] must"),
        ({"cost_usd": "1,234"}, "cost_usd has a comma"),
        ({"first_turn": 10**30}, "first_turn must"),
        ({"started_at": "01/02/2026"}, "started_at is ambiguous"),
        ({"components": {"hush": []}}, "components[…] must"),
        ({"assignment": [{"arm": "a", "propensity": 0}]}, "assignment[0].propensity must"),
        ({"turns": [{}, {"ts": "hush 2026"}]}, "turns[1].ts is not"),
        (
            {"turns": [{"agent_actions": [{"result": {"status": "hush"}}]}]},
            "turns[0].agent_actions[0].result.status",
        ),
    ],
)
def test_a_reject_names_the_field_and_quotes_no_value(change, field):
    sessions, account = read_bytes(lines(FULL, FULL | change, FULL))
    (reject,) = account.rejects
    assert (len(sessions), reject.line) == (2, 2)
    assert reject.reason.startswith(field)
    assert "hush" not in reject.reason


def test_null_words_mean_nobody_spoke_and_absent_words_were_not_captured():
    session = only_session(
        {"session_id": "s", "turns": [{"agent_actions": [{"command": "ls"}]}, {"user_input": None}]}
    )
    assert [(each.author, each.text) for each in of_kind(session, Message)] == [
        ("human", None),
        ("agent", None),
    ]


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"turns": [{"user_input": "Go"}]}, True),
        ({"turns": [{"agent_output": "Done"}]}, False),
        ({"turns": [{"agent_output": "Done"}, {"feedback": "down"}]}, True),
        ({"task_id": "t", "turns": [{"user_input": "Go"}, {"user_input": None}]}, False),
        ({"task_id": "t", "turns": [{"user_input": "Go"}, {"user_input": "No"}]}, True),
        ({"task_id": "t", "first_turn": 2, "turns": [{"user_input": "No"}]}, True),
        ({"turns": 3}, True),
    ],
)
def test_feedback_is_shown_only_where_someone_could_give_it(fields, shown):
    assert only_session({"session_id": "s", **fields}).shows_feedback is shown


@pytest.mark.parametrize("data", [lines(*TURNS), json.dumps(TURNS, indent=2).encode()])
def test_a_bare_list_of_turns_is_one_session_named_after_the_file(data):
    (session,), _ = read_bytes(data, "chat.7.json")
    assert (session.session_id, session.events) == ("chat.7", only_session(FULL).events)


def test_bare_turns_that_name_their_session_stay_apart():
    sessions, _ = read_bytes(lines(*({"session_id": name, "user_input": "Hi"} for name in "aba")))
    assert [(session.session_id, len(session.events)) for session in sessions] == [("a", 2), ("b", 1)]


def test_a_rejected_bare_turn_cannot_hide_a_refusal_of_consent():
    (session,), account = read_bytes(lines({"user_input": "Hi", "consent": False, "feedback": "meh"}, *TURNS))
    assert (session.consent, len(account.rejects)) == (False, 1)
    assert {event.turn for event in session.events} == {2, 3}


@pytest.mark.parametrize(
    "rest",
    [
        {},
        {"turns": [], "complexity": "huge"},
        {"turns": [{"ts": "soon"}]},
        {"turns": 1, "started_at": "soon"},
    ],
)
def test_a_refusal_of_consent_stands_whatever_else_the_record_lacks(rest):
    session = only_session({"session_id": "s", "namespace": "n", "consent": False} | rest)
    assert (session.namespace, session.session_id, session.consent) == ("n", "s", False)


def test_a_refusal_in_one_turn_stands_for_its_session():
    session = only_session({"session_id": "s", "consent": True, "turns": [*TURNS, {"consent": False}]})
    assert (session.consent, session.events) == (False, ())


def test_sent_signals_are_normalised_and_their_copies_share_keys(tmp_path):
    error = {"type": "tool_error", "tool": "shell", "exit_code": 1, "ts": "2026-01-01"}
    signals = [
        {"type": "Explicit_Confirm", "turn": 2, "polarity": "positive"},
        error,
        error,
        {"type": "sigh"},
    ]
    record = {"session_id": "s", "turns": 5, "shell_calls": 9, "signals": signals}
    (session, copy), account = read_bytes(lines(record, record | {"signals": signals[::-1]}))
    marks = of_kind(session, Mark)
    assert [(mark.value, mark.turn, mark.polarity) for mark in marks] == [
        ("confirmation", 2, 1),
        *[("shell_error", None, None)] * 2,
    ]
    assert len({mark.key for mark in marks}) == 3
    assert {mark.key for mark in marks} == {mark.key for mark in copy.events}
    assert account.ignored == {"signal:sigh": 2}
    (tmp_path / "log").write_bytes(lines(record))
    summary = inspected(tmp_path)["s"]
    assert (summary.human_turns, summary.tool_calls, summary.shell_calls, summary.shell_nonzero) == (
        5,
        None,
        9,
        2,
    )


def test_the_benchmark_logs_give_their_published_success_rate(shared):
    sessions = [
        session
        for path in (shared / "logs/intercode-bash").iterdir()
        for session in read_bytes(path.read_bytes())[0]
    ]
    outcomes = [session.success for session in sessions if session.model == "gpt-4"]
    assert (len(sessions), len(outcomes), sum(outcomes)) == (1342, 200, 97)
    assert not any(session.shows_feedback for session in sessions)


def test_a_teams_own_keys_change_nothing_and_hide_no_respelled_one():
    turn = {"user_input": "Hi", "agent_actions": [{"command": "ls", "result": {"return_code": 1}}]}
    own = {
        "user_input": "Hi",
        "x": 1,
        "agent_actions": [{"command": "ls", "result": {"return_code": 1, "ms": 2}}],
    }
    extended = {"session_id": "s", "team": "a", "turns": [own]}
    sessions, _ = read_bytes(
        lines({"session_id": "s", "turns": [turn]}, extended, extended, extended | {"User ID": "u"})
    )
    assert len({session.events for session in sessions}) == 1
    assert [session.user_id for session in sessions] == [None, None, None, "u"]
