"""Results and token counts, in the wording of each agent and API."""

import json

import pytest

from netlift.readers.conversation.usage import parse_usage
from netlift.records import Call, Message
from tests.readers.reading import endings, of_kind, only_session

# Each is a call with 10 fresh tokens, 60 read from the cache and 30 written to it, and 25 of output.
USAGES = {
    "anthropic": {
        "input_tokens": 10,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 30,
        "output_tokens": 25,
    },
    "bedrock": {
        "inputTokens": 10,
        "cacheReadInputTokens": 60,
        "cacheWriteInputTokens": 30,
        "outputTokens": 25,
    },
    "litellm": {
        "prompt_tokens": 100,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 30,
        "completion_tokens": 25,
    },
    "openai": {
        "input_tokens": 100,
        "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
        "output_tokens": 25,
        "output_tokens_details": {"reasoning_tokens": 5},
    },
    "reasoning apart": {
        "prompt_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
        "completion_tokens": 20,
        "completion_tokens_details": {"reasoning_tokens": 5},
        "total_tokens": 125,
    },
    "langchain": {
        "input_tokens": 100,
        "input_token_details": {"cache_read": 60, "cache_creation": 30},
        "output_tokens": 25,
    },
    "ai sdk": {
        "inputTokens": 100,
        "outputTokens": 25,
        "inputTokenDetails": {"noCacheTokens": 10, "cacheReadTokens": 60, "cacheWriteTokens": 30},
    },
}


@pytest.mark.parametrize("given", USAGES.values(), ids=USAGES)
def test_every_token_counts_once(given):
    used = parse_usage(given)
    assert (used.input_tokens, used.cache_read_tokens, used.cache_write_tokens) == (10, 60, 30)
    assert used.output_tokens == 25


def test_an_advisors_tokens_are_its_own_models_in_a_captured_call():
    advice = {"type": "advisor_message", "model": "big", "input_tokens": 70, "output_tokens": 7}
    usage = {
        "input_tokens": 5,
        "output_tokens": 1,
        "iterations": [{"type": "message", "input_tokens": 5}, advice],
    }
    response = {"model": "small", "role": "assistant", "content": "Yes", "usage": usage}
    session = only_session(
        {"request": {"messages": [{"role": "user", "content": "Go"}]}, "response": response}
    )
    counted = [
        (each.model, each.thread, each.input_tokens)
        for each in of_kind(session, Message)
        if each.input_tokens
    ]
    assert counted == [("small", "main", 5), ("big", "advisor", 70)]


@pytest.mark.parametrize(
    ("tool", "output", "flag", "expected"),
    [
        ("Bash", "Exit code 1 is what it prints", False, ("ok", None)),
        ("Bash", "Command running in background with ID: b1", False, (None, None)),
        ("Bash", "Exit code 2\nno rule", True, ("failed", 2)),
        ("Bash", "Sibling tool call errored", True, ("cancelled", None)),
        ("Edit", "PreToolUse:Edit hook error", True, ("declined", None)),
        ("shell", "Exit code: 3\nWall time: 1 seconds\nOutput:\nno", None, ("failed", 3)),
        ("exec_command", "exec command rejected by user", None, ("declined", None)),
        ("apply_patch", "apply_patch verification failed: no such line", None, ("failed", None)),
        ("run_shell_command", "Output: no\nExit Code: 4\nProcess Group PGID: 9", None, ("failed", 4)),
        ("run_shell_command", json.dumps({"output": "Output: yes"}), None, ("ok", 0)),
        (
            "find",
            json.dumps({"error": "[Operation Cancelled] Reason: User denied execution."}),
            None,
            ("declined", None),
        ),
        ("find", json.dumps({"content": [], "isError": True}), None, ("failed", None)),
        ("find", "content=[TextContent(text='no')] isError=True", None, ("failed", None)),
        ("ask", "GraphInterrupt((Interrupt(value='Sure?'),))", True, ("cancelled", None)),
        ("transfer", "ParentCommand(Command(goto='billing'))", True, ("ok", None)),
    ],
)
def test_an_agents_wording_is_understood_in_other_formats(tool, output, flag, expected):
    asked = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": tool, "input": {}}]}
    answer = {"type": "tool_result", "tool_use_id": "1", "content": output, "is_error": flag}
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "1", "function_name": tool}],
        "observation": {"results": [{"source_call_id": "1", "content": output, "extra": {"is_error": flag}}]},
    }
    assert endings(only_session({"messages": [asked, {"role": "user", "content": [answer]}]})) == [expected]
    assert endings(only_session({"schema_version": "1", "agent": {}, "steps": [step]})) == [expected]


def test_each_command_of_a_shell_call_has_its_own_result():
    outputs = [{"outcome": {"type": "exit", "exit_code": 0}}, {"outcome": {"type": "timeout"}}]
    items = [
        {"type": "shell_call", "call_id": "c", "action": {"commands": ["a", "b"]}},
        {"type": "mcp_call", "id": "m", "name": "find", "output": "2 rows"},
        {"type": "function_call", "call_id": "f", "name": "book"},
        {"type": "shell_call_output", "call_id": "c", "output": outputs},
    ]
    found = of_kind(only_session({"messages": items}), Call)
    assert [(each.command or each.tool, each.status) for each in found] == [
        ("a", "ok"), ("b", "timeout"), ("find", "ok"), ("book", None),
    ]  # fmt: skip
