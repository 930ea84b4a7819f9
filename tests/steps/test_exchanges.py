"""What the classifiers are told of the agent's last turn."""

import hashlib

import duckdb

from netlift.assembly.merge import run_script

# A person's words, the agent's words after `>`, or the name of a tool after `!`.
SESSIONS = {
    "coding": "start !Read !Edit >done edited !TodoWrite >ok talked !Write !ExitPlanMode planned again",
    "chat": "start >hello unknown",
    "opened by a command": "!apply_patch interrupted",
}


def exchanges():
    database = duckdb.connect()
    database.execute("create schema landed")
    database.execute("""
        create table landed.events (
            session_id varchar, seq int, key varchar, turn int, thread varchar default 'main', kind varchar,
            author varchar, text varchar, tool varchar, arguments varchar, path varchar
        )
    """)
    for session_id, steps in SESSIONS.items():
        turn = 0
        for seq, step in enumerate(steps.split()):
            turn += step.isalpha()
            said = (
                ("message", "human", step, None) if step.isalpha() else ("message", "agent", step[1:], None)
            )
            row = ("call", None, None, step[1:]) if step[0] == "!" else said
            insert = "insert into landed.events values (?, ?, 'k', ?, 'main', ?, ?, ?, ?, null, null)"
            database.execute(insert, [session_id, seq, max(turn, 1), *row])
    run_script(database, "find_exchanges")
    return database.sql("from exchanges where not is_first").pl()


def test_the_action_is_the_last_edit_or_plan_since_the_person_spoke():
    assert dict(exchanges().select("text", "action").rows()) == {
        "edited": "edit",
        "talked": "reply",
        "planned": "plan",
        "again": "reply",
        "unknown": "",
        "interrupted": "edit",
    }


def test_paid_labels_are_filed_under_the_digest_that_the_first_release_used():
    seen = "\x1f".join(["false", "edited", "done", "start"])
    assert exchanges().filter(text="edited")["llm_digest"].item() == hashlib.md5(seen.encode()).hexdigest()
