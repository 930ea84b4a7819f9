"""One run over simulated logs: prices against the library's sums, and Codex versions that change format."""

import logging
from datetime import datetime

import pytest
from genai_prices import Usage, calc_price

from netlift import steps
from netlift.workspace import Workspace
from tests.logs import perform, published, write_log
from tests.readers import test_codex as codex

# Model, time, the speed asked for, and tokens: fresh, read, written for five minutes, written for an hour.
CALLS = [
    ("claude-opus-4-6", "2026-03-12T23:59:00", None, 1000, 150_000, 20_000, 29_001),
    ("claude-opus-4-6", "2026-03-12T23:59:00", None, 1000, 150_000, 20_000, 29_000),
    ("claude-opus-4-6", "2026-03-13T00:00:00", None, 1000, 150_000, 20_000, 29_001),
    ("claude-opus-5", "2026-12-01T09:00:00", "fast", 1000, 5000, 0, 700),
    ("gpt-5.6-sol", "2026-09-01T09:00:00", None, 300_000, 0, 500, 0),
    ("gemini-2.5-pro", "2026-06-01T09:00:00", None, 250_000, 100, 0, 0),
    ("deepseek-chat", "2026-06-01T09:00:00", None, 1000, 100, 0, 0),
    ("deepseek-chat", "2026-06-01T20:00:00", None, 1000, 100, 0, 0),
    ("gpt-oss-120b", "2026-06-01T09:00:00", None, 1000, 100, 0, 0),
]


def reply(session_id, model, time, speed=None, fresh=1000, read=0, brief=0, hour=0, content="Done."):
    usage = {
        "input_tokens": fresh, "output_tokens": 300, "cache_read_input_tokens": read, "speed": speed,
        "cache_creation_input_tokens": brief + hour, "cache_creation": {"ephemeral_1h_input_tokens": hour},
    }  # fmt: skip
    body = {"model": model, "content": content, "usage": usage}
    return {
        "type": "assistant",
        "sessionId": session_id,
        "uuid": session_id,
        "timestamp": time,
        "message": body,
    }


def delegating(session_id, *, with_transcript, model="claude-haiku-4-5", fresh=1000):
    use = [{"type": "tool_use", "id": "t", "name": "Agent", "input": {}}]
    asked = reply(session_id, model, "2026-06-01T09:00:00", fresh=fresh, content=use)
    body = {"content": [{"type": "tool_result", "tool_use_id": "t", "content": "Found it."}]}
    answer = asked | {
        "type": "user",
        "uuid": f"{session_id}2",
        "message": body,
        "toolUseResult": {"agentId": "a"},
    }
    child = reply(session_id, "claude-haiku-4-5", "2026-06-01T09:00:00") | {"uuid": "child", "agentId": "a"}
    return [asked, answer, *[child] * with_transcript]


READABLE = codex.call(codex.state("exited with code 1"))
VERSIONS = {
    "0.9.0": READABLE,
    "0.10.0": [*READABLE * 4, ("event_msg", {"type": "weather_report"})],
    "0.11.0": [],
    "0.12.0": [],
    "0.13.0": codex.call("status=1"),
    "0.14.0": [*READABLE, *[("response_item", {"type": "sandbox_run"})] * 3],
    "0.15.0": READABLE,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("changes") / "home")
    workspace.create()
    workspace.settings.write_text("estimation: {permutations: 0}")
    write_log(workspace.seeds / "models.csv", "model,input_price", "claude-sonnet-4-5,1")
    write_log(
        workspace.inbox / "claude.jsonl",
        *(reply(f"call{n}", *call) for n, call in enumerate(CALLS)),
        reply("overridden", "claude-sonnet-4-5-20250929", "2026-06-01T09:00:00"),
        *delegating("whole", with_transcript=True),
        *delegating("partial", with_transcript=False),
        *(reply(f"cheap{n}", "claude-opus-4-7", "2026-06-01T09:00:00") for n in range(2)),
        *(
            line
            for n in range(8)
            for line in delegating(f"dear{n}", with_transcript=False, model="claude-opus-4-7", fresh=9000)
        ),
    )
    write_log(workspace.inbox / "notes.txt", "not a log")
    for version, records in VERSIONS.items():
        for n in range(8):
            header = codex.meta(f"{version}-{n}", cli_version=version)
            turn = (
                codex.context(f"model-{version}"),
                *codex.prompt("Fix it"),
                *records,
                codex.message("assistant", "Done."),
            )
            write_log(workspace.inbox / f"{version}-{n}.jsonl", *codex.rollout(header, *turn))
    # The run below is thus the second to meet these files.
    perform(workspace, ["land"])
    warnings = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: warnings.append(record.getMessage())
    logging.getLogger("netlift").addHandler(handler)
    try:
        steps.run(workspace, window="all")
    finally:
        logging.getLogger("netlift").removeHandler(handler)
    return workspace, "\n".join(warnings)


@pytest.mark.parametrize("number", range(len(CALLS)))
def test_a_call_costs_what_the_library_says(run, number):
    model, time, speed, fresh, read, brief, hour = CALLS[number]
    usage = Usage(
        input_tokens=fresh + read + brief + hour, output_tokens=300, cache_read_tokens=read,
        cache_write_tokens=brief + hour, cache_write_1h_tokens=hour,
    )  # fmt: skip
    context = {"speed": speed} if speed else None
    price = calc_price(
        usage, model, genai_request_timestamp=datetime.fromisoformat(time), price_context=context
    )
    [(cost,)] = published(run[0], f"select cost_usd from sessions where session_id = 'call{number}'")
    assert cost == pytest.approx(float(price.total_price))


def test_a_workspaces_price_overrides_the_list_in_its_own_column(run):
    [(cost,)] = published(run[0], "select cost_usd from sessions where session_id = 'overridden'")
    assert cost == pytest.approx((1000 * 1 + 300 * 15) / 1e6)


def test_a_cost_without_a_sub_agents_log_is_marked_and_not_compared(run):
    costs = """
        select session_id, cost_usd, cost_is_partial, value
        from sessions join session_metrics using (session_id)
        where metric = 'cost_usd' and session_id in ('partial', 'whole') order by 1
    """
    assert published(run[0], costs) == [("partial", 0.0025, True, None), ("whole", 0.005, False, 0.005)]


def test_a_model_whose_dear_sessions_are_partial_does_not_pass_for_cheap(run):
    assert published(run[0], "select model, share from partial_costs") == [("claude-opus-4-7", 0.8)]
    values = "select value from session_metrics where session_id = 'cheap0' and metric = 'cost_usd'"
    assert published(run[0], values) == [(None,)]
    assert "The cost of claude-opus-4-7 is withheld" in run[1]


def test_each_changed_version_is_found_and_no_other(run):
    assert published(run[0], "select harness_version, symptom from format_changes order by 1") == [
        ("0.11.0", "no_commands"),
        ("0.12.0", "no_commands"),
        ("0.13.0", "unknown_outcomes"),
        ("0.14.0", "unknown_records"),
    ]


def test_only_the_falsified_metrics_are_withheld(run):
    def measured(metric):
        rates = f"select level from leaderboard where metric = '{metric}' and rate is not null"
        return {level.removeprefix("model-") for (level,) in published(run[0], rates)} & set(VERSIONS)

    assert measured("shell_error_count") == {"0.9.0", "0.10.0", "0.15.0"}
    assert measured("correction") == set(VERSIONS)


def test_the_run_and_the_report_name_the_version(run):
    workspace, warnings = run
    for text in (
        warnings,
        *(next(workspace.root.rglob(name)).read_text() for name in ("summary.md", "index.html")),
    ):
        assert "codex 0.11.0 seems to have changed" in text.replace("\\", "")


def test_an_unclaimed_file_is_still_counted_by_a_second_run(run):
    assert published(
        run[0], "select counts::json ->> 'files_unclaimed' from runs where status = 'published'"
    ) == [("1",)]
