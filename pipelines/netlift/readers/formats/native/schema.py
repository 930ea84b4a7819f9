"""The native format's records.

Unknown fields are forbidden only so that a record with a key in another spelling is passed to `coercion`,
which then skips the keys that are really unknown.
"""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from netlift.records import CallStatus, Complexity

Count = Annotated[int, Meta(ge=0, le=10**12)]
TurnNumber = Annotated[int, Meta(ge=1, le=10**9)]
ExitCode = Annotated[int, Meta(ge=-(2**32), le=2**32)]
Amount = Annotated[float, Meta(ge=0, le=10**12)]

SYNONYMS = {
    word: meaning
    for meaning, words in {
        "ok": "success succeeded successful completed passed done",
        "failed": "error errored failure fail",
        "timeout": "timedout",
        "declined": "denied rejected",
        "cancelled": "canceled aborted interrupted",
        "up": "thumbsup positive good like true 1 +1 👍",
        "down": "thumbsdown negative bad dislike false -1 👎",
        "medium": "med",
        "user": "userid users",
        "session": "sessionid sessions",
    }.items()
    for word in words.split()
}


class _Record(Struct, forbid_unknown_fields=True, gc=False):
    ALIASES: ClassVar[dict[str, str]] = {}


class Result(_Record):
    ALIASES: ClassVar = {"exit_code": "return_code", "exit_status": "return_code", "stdout": "output"}

    return_code: ExitCode | None = None
    status: Literal[CallStatus, "unknown"] | None = None
    output: Any = None
    stderr: str | None = None
    error: Any = None


class Action(_Record):
    ALIASES: ClassVar = {
        "tool": "name",
        "tool_name": "name",
        "args": "arguments",
        "input": "arguments",
        "parameters": "arguments",
        "cmd": "command",
        "timestamp": "ts",
        "exit_code": "return_code",
    }

    type: str | None = None
    name: str | None = None
    command: str | list[str] | None = None
    arguments: Any = None
    result: Result | str | None = None
    ts: Any = None
    # The result's fields, where they were written beside the call.
    return_code: ExitCode | None = None
    status: Literal[CallStatus, "unknown"] | None = None
    output: Any = None


class Turn(_Record):
    ALIASES: ClassVar = {"timestamp": "ts", "model_version": "model", "actions": "agent_actions"}

    ts: Any = None
    # Unset means that the text was not captured, and null that there was no user message.
    user_input: str | UnsetType | None = UNSET
    agent_output: str | None = None
    agent_actions: list[Action] | None = None
    feedback: Literal["up", "down"] | None = None
    system_state: str | None = None
    model: str | None = None
    consent: bool | None = None


class BareTurn(Turn):
    """A turn with no session around it, which may name its session and user."""

    session_id: str | None = None
    user_id: str | None = None
    project: Any = None


class Signal(_Record):
    ALIASES: ClassVar = {"signal_type": "type", "timestamp": "ts", "return_code": "exit_code"}

    type: str
    turn: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    ts: Any = None
    polarity: Any = None
    exit_code: ExitCode | None = None
    tool: str | None = None
    summary: str | None = None


class Arm(_Record):
    arm: str | None = None
    component: str | None = None
    experiment: str | None = None
    unit: Literal["user", "session"] | None = None
    split: dict[str, Amount] | None = None
    propensity: Annotated[float, Meta(gt=0, le=1)] | None = None


class Record(_Record):
    ALIASES: ClassVar = {
        "timestamp": "started_at",
        "ts": "started_at",
        "start_time": "started_at",
        "assignments": "assignment",
    }

    session_id: str
    turns: list[Turn] | Count | None = None
    first_turn: TurnNumber | None = None
    namespace: str | None = None
    user_id: str | None = None
    started_at: Any = None
    updated_at: Any = None
    model: str | None = None
    model_version: str | None = None
    components: dict[str, str | None] | None = None
    assignment: Arm | list[Arm] | None = None
    task_id: str | None = None
    project: Any = None
    task_type: str | None = None
    task_domain: str | None = None
    complexity: Complexity | None = None
    features: dict[str, Any] | None = None
    tools: list[Any] | str | None = None
    success: bool | None = None
    consent: bool | None = None
    cost_usd: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    signals: list[Signal] | None = None
    tool_calls: Count | None = None
    shell_calls: Count | None = None
