"""The fields of a Codex CLI rollout that netlift reads. The decoder skips all others."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from netlift.readers.decoding.pruning import Tokens

ExitCode = Annotated[int, Meta(ge=-(2**32), le=2**32)] | None

# The types of line, event and item that hold nothing for netlift, or repeat another record.
BOOKKEEPING = frozenset(
    (
        "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "collab_agent_interaction_end",
        "collab_agent_spawn_end", "collab_close_end", "collab_resume_end", "collab_waiting_end", "compacted",
        "compaction", "context_compacted", "context_compaction", "dynamic_tool_call_request",
        "dynamic_tool_call_response", "entered_review_mode", "exited_review_mode", "ghost_snapshot",
        "guardian_assessment", "image_generation_call", "image_generation_end", "inter_agent_communication",
        "inter_agent_communication_metadata", "item_started", "message", "reasoning", "state",
        "sub_agent_activity", "task_complete", "task_started", "thread_goal_updated", "thread_name_updated",
        "thread_rolled_back", "thread_settings_applied", "tool_search_call", "tool_search_output",
        "turn_aborted", "turn_complete", "turn_started", "undo_completed",
        "user_message", "view_image_tool_call",
        "web_search_call", "web_search_end", "world_state", "AgentMessage", "CollabAgentToolCall",
        "ContextCompaction", "EnteredReviewMode", "ExitedReviewMode", "Extension", "HookPrompt",
        "ImageGeneration", "ImageView", "Plan", "Reasoning", "SubAgentActivity", "WebSearch",
    )
)  # fmt: skip


class Part(Struct, gc=False):
    type: str = ""
    text: str | None = None


class Counts(Struct, gc=False):
    input_tokens: Tokens = None
    cached_input_tokens: Tokens = None
    cache_write_input_tokens: Tokens = None
    output_tokens: Tokens = None


class TokenInfo(Struct, gc=False):
    total_token_usage: Counts | None = None
    last_token_usage: Counts | None = None


class Action(Struct, gc=False):
    """The fields that a line's payload shares with the item in an `item_completed` event."""

    type: str = ""
    id: str | None = None
    content: list[Part] | str | None = None
    status: Any = None
    source: Any = None
    command: Any = None
    exit_code: ExitCode = None
    aggregated_output: Raw = Raw()
    stderr: Raw = Raw()
    changes: dict[str, Raw] | list[Raw] | None = None
    success: Any = None
    server: Any = None
    tool: Any = None
    invocation: Any = None
    arguments: Any = None
    result: Any = None
    error: Any = None


class Item(Action, gc=False):
    """The payload of any type of line."""

    role: str | None = None
    message: str | None = None
    kind: str | None = None
    images: list[Raw] | None = None
    local_images: list[Raw] | None = None
    name: str | None = None
    function: Any = None
    call_id: str | None = None
    input: Any = None
    action: Any = None
    output: Any = None
    item: Action | None = None
    info: TokenInfo | None = None
    usage: Counts | None = None
    response_id: str | None = None
    model: str | None = None
    service_tier: Any = None
    thread_settings: Any = None
    turn_id: str | None = None
    reason: str | None = None
    timestamp: str | int | float | None = None
    session_id: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    cli_version: Any = None
    cwd: Any = None
    git: Any = None


class Line(Item, gc=False):
    """An envelope. The oldest rollouts have none, and the line is the item."""

    payload: Item | None = None
    record_type: str | None = None
