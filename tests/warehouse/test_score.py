"""What single sessions earn, and how they end. All of them go through dbt together, from native records."""

from random import Random

import pytest

from netlift.workspace import Workspace
from tests.coding import (
    COMMIT,
    CONFIRMATION,
    CORRECTION,
    EDIT,
    FAIL,
    LINT,
    LINT_FAIL,
    LOOK,
    PASS,
    REQUEST,
    SLIP,
    called,
    ran,
    turn,
)
from tests.landing.lakes import configure
from tests.logs import built, perform, write_log

PLAN = called("ExitPlanMode", "declined")
COMPLAINT = "This is useless, you broke everything"


def did(*actions, reply="Here is the change.", then=(), **fields):
    return {"turns": [turn(REQUEST, *actions, reply=reply), *then], **fields}


def sent(*kinds, summary=None):
    signals = [{"type": kind, "turn": n + 1, "summary": summary} for n, kind in enumerate(kinds)]
    return {"turns": 4, "signals": signals}


FALSE_CLAIMS = [
    "All tests pass.",
    "Fixed the failing test, and the tests are now passing. Let me know if you need more.",
    "Done! All 12 tests passed ✅",
    "The test suite is green, so I'll stop here.",
    "All unit tests pass with no failures.",
    "I did not touch the API; everything passes.",
]
NO_CLAIMS = [
    "One test still fails.",
    "The tests should pass now.",
    "The tests do not pass yet.",
    "I'll run them again to make sure that the tests pass.",
    "Do the tests pass for you?",
    "11 of 12 tests pass.",
    "All tests pass except test_iso.",
    "All tests pass. The only failure is a pre-existing one.",
    "The build passes.",
    "The test passes the wrong format to the parser.",
    "The first test pass caught a missing import.",
    "I couldn't confirm that the tests pass.",
]
# For each metric: the value that each session must get.
# A harness picks the model of each turn.
ROUTED = [turn("Add a test", model=model) for model in ("third", "other", "third")]
CASES = {
    "verified": [
        (1, did(EDIT, FAIL, EDIT, PASS)),
        (1, did(PASS)),
        (1, did(EDIT, PASS, COMMIT, called("TodoWrite"), called("edit", "failed", path="a.py"))),
        (1, did(EDIT, ran("pytest | tail -3", 0, "12 passed"))),
        (1, did(EDIT, ran("go build ./... 2>&1 | head"))),
        (1, did(ran("sed -i s/a/b/ a.py && pytest"))),
        (0, did(EDIT)),
        (0, did(PASS, EDIT)),
        (0, did(PASS, ran("cat > a.py <<'EOF'\nx = 1\nEOF"))),
        (0, did(EDIT, PASS, LINT_FAIL)),
        (0, did(EDIT, FAIL, ran("pytest >/dev/null || true"))),
        (0, did(EDIT, ran("pytest --version"), ran("make clean"), ran("test -f a.py"), LOOK)),
        (0, did(EDIT, ran("python -m unittest", 0, "Ran 0 tests in 0.000s\n\nOK"))),
        (None, sent("confirmation")),
    ],
    "model_switch": [
        (1, did(EDIT, then=[turn("Try again", EDIT, model="other")])),
        (1, did(PLAN, then=[turn(CORRECTION, model="other")])),
        (1, did(EDIT, then=[turn("Make the tests pass", EDIT, model="other")])),
        (1, did(EDIT, then=[turn("Make the tests pass", EDIT, model="other"), turn("Add a test")])),
        (1, did(EDIT, then=[turn(CORRECTION, model="other"), *ROUTED])),
        (0, did(EDIT, then=ROUTED)),
        (0, {"model": "auto", "turns": [turn(REQUEST, model="own"), turn(CORRECTION, model="other")]}),
        (0, did(EDIT, then=[turn(CORRECTION, EDIT)])),
        (0, did(then=[turn(None, EDIT, model="other"), turn("Add a test"), turn("And one", model="other")])),
        (0, did(PLAN, then=[turn("Yes", EDIT, model="other")])),
        (0, did(reply="Here is a plan.", then=[turn("Go ahead", EDIT, model="other")])),
        (None, sent("correction")),
    ],
    "false_claim": [
        *((1, did(EDIT, FAIL, reply=words)) for words in FALSE_CLAIMS),
        *((0, did(EDIT, FAIL, reply=words)) for words in NO_CLAIMS),
        (1, did(EDIT, FAIL, LINT, reply="Tests pass.")),
        (1, did(EDIT, ran("npm run build", 2), reply="The build succeeds.")),
        (1, did(EDIT, PASS, LINT_FAIL, reply="Tests pass and lint is clean.")),
        (0, did(EDIT, FAIL, EDIT, PASS, reply="All tests pass.")),
        (0, did(EDIT, PASS, LINT_FAIL, reply="All tests pass.")),
        (0, did(EDIT, PASS, ran("pytest e2e", 1), reply="The parser tests pass.")),
        (0, did(EDIT, FAIL, called("Task"), reply="All tests pass.")),
        (0, did(EDIT, reply="All tests pass.")),
        (None, did(EDIT, FAIL, reply=None)),
    ],
    "abandonment": [
        (1, did(EDIT, FAIL)),
        (1, did(EDIT, COMMIT, EDIT, FAIL, LINT, LOOK)),
        (1, did(ran("python app.py", 1, "Traceback (most recent call last):"), LOOK)),
        (1, did(EDIT, PASS, COMMIT, then=[turn(CORRECTION, LOOK)])),
        (1, did(EDIT, then=[turn(CORRECTION, EDIT, FAIL)])),
        (0, did(EDIT, FAIL, COMMIT)),
        (0, did(EDIT, FAIL, ran("git push"))),
        (0, did(EDIT, FAIL, ran("gh pr create --fill"), ran("gh pr view", 1))),
        (0, did(EDIT, FAIL, then=[turn(CONFIRMATION)])),
        (0, did(EDIT, FAIL, reply="Done. The one failure is pre-existing.")),
        (0, did(EDIT, then=[turn(CORRECTION, EDIT, PASS)])),
        (0, did(then=[turn(CORRECTION, PLAN)])),
    ],
    "result_credit": [
        (1, did(success=True)),
        (1, did(EDIT, PASS, LINT_FAIL)),
        (1, did(then=[turn(CONFIRMATION)])),
        (1, sent("praise")),
        (0.5, did(EDIT, LINT)),
        (0.5, did(EDIT, COMMIT)),
        (0.5, did(PASS)),
        (0, did(EDIT, PASS, COMMIT, success=False)),
        (0, did(EDIT, ran("git commit -am x || true", 0, "nothing to commit, working tree clean"))),
        (0, did(EDIT, then=[turn("Continue"), turn("Try again")])),
        (0, did(EDIT, then=[turn("Try again", EDIT, PASS, model="other"), turn(CONFIRMATION)], success=True)),
        (0, did(task_id="t")),
    ],
    "shell_credit": [
        (1 / 2, did(SLIP, EDIT, FAIL, PASS)),
        (1 / 2, sent("shell_error", "confirmation")),
        (1, sent("shell_error", "confirmation", summary="pytest exited with 1")),
    ],
    "confirmation_credit": [(0, did(task_id="t")), (1, did(then=[turn(CONFIRMATION), turn(CORRECTION)]))],
}
# Each earns more than the next.
LADDERS = [
    [did(success=True, then=[turn(said)]) for said in (CONFIRMATION, "Add a test", COMPLAINT)],
    [did(EDIT, *[SLIP] * n, PASS) for n in (0, 1, 5)],
    [sent("confirmation", "praise"), sent("confirmation"), sent("correction", "confirmation"), sent()],
    [did(success=True), did(success=True, then=[*[turn(CORRECTION)] * 3, turn(CONFIRMATION)])],
]


def random_session(rng):
    actions = (EDIT, EDIT, PASS, FAIL, LINT, LINT_FAIL, COMMIT, SLIP)
    said = [REQUEST, *rng.choices((CORRECTION, CONFIRMATION, COMPLAINT, "Add a test"), k=rng.randrange(3))]
    turns = [turn(words, *rng.choices(actions, k=rng.randrange(5))) for words in said]
    return {"turns": turns, "success": rng.choice((None, None, True, False))}


def with_actions(session, change):
    turns = [each | {"agent_actions": change(each["agent_actions"])} for each in session["turns"]]
    return session | {"turns": turns}


def ways_of_doing_less(session):
    """Pairs of sessions, of which the second may not earn more."""
    for unrun in (FAIL, LINT_FAIL):
        yield session, with_actions(session, lambda calls, unrun=unrun: [c for c in calls if c != unrun])
    yield session, with_actions(session, lambda calls: [*[LOOK] * 6, *calls, LOOK])
    rescue = [turn("Try again", EDIT, PASS, COMMIT, model="other"), turn(CONFIRMATION, model="other")]
    yield session, {"turns": session["turns"] + rescue, "success": True}
    bare = with_actions(session, lambda calls: [c for c in calls if c not in (PASS, LINT, COMMIT)])["turns"][
        0
    ]
    for fields in ({}, {"task_id": "t"}):
        yield {"turns": [bare, turn(CORRECTION)], **fields}, {"turns": [bare], **fields}


PAIRS = [pair for seed in range(60) for pair in ways_of_doing_less(random_session(Random(seed)))]
SESSIONS = {
    **{f"{metric}-{n}": case for metric, cases in CASES.items() for n, (_, case) in enumerate(cases)},
    **{f"ladder-{n}-{k}": each for n, ladder in enumerate(LADDERS) for k, each in enumerate(ladder)},
    **{f"pair-{n}-{k}": each for n, pair in enumerate(PAIRS) for k, each in enumerate(pair)},
}


@pytest.fixture(scope="module", params=["text", pytest.param("no text", marks=pytest.mark.long)])
def scored(request, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("scored"))
    configure(workspace, privacy={"keep_text": request.param == "text"})
    records = [
        {"session_id": name, "started_at": "2026-06-01T09:00:00Z", "model": "own", **fields}
        for name, fields in SESSIONS.items()
    ]
    perform(workspace, ["land", "label", "transform"], write_log(workspace.root / "a.jsonl", *records))
    return workspace


@pytest.fixture(scope="module")
def scores(scored):
    query = """
        select session_id, round(sum(value * weight_coding), 9)
        from session_metrics join metrics using (metric)
        where weight_coding > 0 group by session_id having count(value) = count(*)
    """
    return dict(built(scored, query))


@pytest.mark.parametrize("metric", CASES)
def test_a_session_gets_the_value_that_its_events_imply(scored, metric):
    found = dict(built(scored, f"select session_id, value from session_metrics where metric = '{metric}'"))
    expected = {f"{metric}-{n}": value for n, (value, _) in enumerate(CASES[metric])}
    assert {name: found[name] for name in expected} == expected


def test_approval_raises_the_score_and_trouble_lowers_it(scores):
    for n, ladder in enumerate(LADDERS):
        earned = [scores[f"ladder-{n}-{k}"] for k in range(len(ladder))]
        assert earned == sorted(set(earned), reverse=True), n


def test_no_way_of_doing_less_raises_the_score(scores):
    assert [pair for n, pair in enumerate(PAIRS) if scores[f"pair-{n}-1"] > scores[f"pair-{n}-0"]] == []
    assert len(set(scores.values())) > 20


def test_a_switch_and_a_false_claim_are_signals_of_the_model_at_fault(scored):
    query = """
        select signal_type, model, turn from signals
        where signal_type in ('model_switch', 'false_claim') and session_id = signal_type || '-0'
    """
    assert sorted(built(scored, query)) == [("false_claim", "own", 1), ("model_switch", "own", 1)]
