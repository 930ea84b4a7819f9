"""Sessions become the lake's rows in order, whatever kinds of event they mix."""

import math

import polars as pl

from netlift.landing.batch import Batch
from netlift.records import Call, Mark, Message, Session
from tests.privacy.test_redaction import REDACTOR


def test_events_keep_their_session_and_order_and_a_cost_that_is_no_number_is_unknown():
    def reply(cost):
        return Message(key="m", rank=1, position=0, author="agent", cost_usd=cost)

    call = Call(key="c", rank=1, position=1, tool="read", output="x " * 5000)
    mark = Mark(key="i", rank=1, position=2, mark="interruption")
    sessions = {
        "a": (call, reply(0.5), mark),
        "empty": (),
        "left": (mark,),
        "b": (reply(math.nan), reply(math.inf)),
    }
    batch = Batch(REDACTOR)
    for name, events in sessions.items():
        batch.add(Session(session_id=name, source_format="test", events=events), "default", "file")
    rows = batch.events(batch.fragments(), pl.Series([True, True, False, True]))
    assert rows.select("session_id", "ordinal", "kind", "output_length", "cost_usd").rows() == [
        ("a", 0, "call", 10_000, None),
        ("a", 1, "message", None, 0.5),
        ("a", 2, "mark", None, None),
        ("b", 0, "message", None, None),
        ("b", 1, "message", None, None),
    ]
