"""Draws, their probabilities, and the file that carries the answers."""

import json
from collections import Counter
from datetime import datetime, timedelta
from random import Random

import polars as pl
import pytest

from netlift.errors import UsageError
from netlift.lake import Lake
from netlift.reviewing.files import read_answers
from netlift.reviewing.sampling import allocate, draw_sessions
from netlift.reviewing.store import counted_reviews, read_reviews, store_answers, store_draw

START = datetime(2026, 6, 1)  # noqa: DTZ001


def sessions(count):
    return pl.select(
        session_id=pl.int_range(count).cast(pl.String),
        stratum=pl.lit("live|a"),
        started_at=pl.lit(START) + pl.duration(hours=pl.int_range(count)),
        was_drawn=False,
    )


def draw(lake, frame, size, day):
    frame = frame.with_columns(
        was_drawn=pl.col("session_id").is_in(read_reviews(lake)["session_id"].implode())
    )
    drawn = draw_sessions(frame, size, Random(day)).sort("place")
    store_draw(lake, drawn.with_columns(id="session_id", drawn_at=START + timedelta(day)))
    return drawn["session_id"].to_list()


def counted(lake, *ids):
    store_answers(lake, dict.fromkeys(ids, ()), "file")
    return dict(counted_reviews(read_reviews(lake)).select("session_id", "probability").rows())


def test_a_small_arm_gets_thirty_and_the_rest_follows_square_roots():
    assert allocate({"a": 9000, "b": 1000, "c": 40}, {}, 430) == {"a": 300, "b": 100, "c": 30}
    assert allocate({"a": 1000, "b": 1000}, {"a": 200}, 100) == {"b": 100}
    assert allocate({"a": 3, "b": 2}, {"a": 1}, 100) == {"a": 2, "b": 2}


def test_each_session_is_drawn_as_often_as_its_probability_says():
    frame = sessions(10)
    times = Counter(
        name for seed in range(300) for name in draw_sessions(frame, 3, Random(seed))["session_id"]
    )
    assert set(draw_sessions(frame, 3, Random(0))["probability"]) == {0.3}
    assert len(times) == 10
    assert all(abs(count - 90) < 28 for count in times.values())


def test_stopping_early_lowers_the_probability_and_a_second_draw_adds_to_it(tmp_path):
    lake = Lake(str(tmp_path))
    first = draw(lake, sessions(100), 20, day=1)
    assert counted(lake, *first[:10]) == dict.fromkeys(first[:10], 0.1)
    second = draw(lake, sessions(220), 50, day=2)
    found = counted(lake, *first, *second)
    assert found == {name: 0.4 if int(name) < 100 else 0.25 for name in (*first, *second)}


@pytest.mark.parametrize("done", [2, 4, 20])
def test_the_first_sessions_of_a_new_draw_cannot_outweigh_the_earlier_ones(tmp_path, done):
    lake = Lake(str(tmp_path))
    first, second = draw(lake, sessions(300), 200, day=1), draw(lake, sessions(1700), 200, day=2)
    weights = {name: 1 / chance for name, chance in counted(lake, *first, *second[:done]).items()}
    recent = [weight for name, weight in weights.items() if int(name) >= 300]
    assert recent == pytest.approx([sum(weights.values()) / 50] * max(len(recent), 1))
    # Untrimmed, each recent session stands for 1,500 / done, and the others for about 300 in all.
    assert sum(weights.values()) == pytest.approx(1500 / done * len(recent) + 300, rel=0.02)


def test_sessions_picked_from_among_skipped_ones_do_not_count(tmp_path):
    lake = Lake(str(tmp_path))
    drawn = draw(lake, sessions(1000), 100, day=1)
    assert set(counted(lake, *drawn[:20], *drawn[21:40], *drawn[50::3])) == {*drawn[:20], *drawn[21:40]}


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (["Correction", " COMPLAINT"], {"correction", "complaint"}),
        ("correction; Change of mind", {"correction", "change_of_mind"}),
        ("praise confirmation", {"praise", "confirmation"}),
        ("['praise']", {"praise"}),
        *((nothing, set()) for nothing in ([], "None", "[]")),
        *((blank, None) for blank in (None, "", " ", [""], [None])),
    ],
)
def test_labels_are_read_as_people_type_them(tmp_path, given, meant):
    row = json.dumps({"id": " R1-1", "Labels": given})
    (tmp_path / "f").write_text(f"\ufeff\r\n{row}\r\n  \r\n")
    assert read_answers(tmp_path / "f") == {"r1-1": meant}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": "a", "labels": ["corection"]}', "line 1, has the label 'corection'"),
        ('{"id": "a", "labels": [correction]}', "line 1, is not JSON"),
        ('{"labels": []}', 'line 1, has no "id"'),
        ('{"id": "a", "labels": true}', "no list"),
        ('{"id": "a", "labels": []}\n{"id": "a", "labels": "praise"}', "line 2, gives the id 'a' a second"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, text, message):
    (tmp_path / "f").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_answers(tmp_path / "f")
