"""The fields of a Codex CLI rollout that netlift reads. The decoder skips all others."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from netlift.readers.decoding.pruning import Tokens

ExitCode = Annotated[int, Meta(ge=-(2**32), le=2**32)] | None


class Part(Struct, gc=False):
    type: str = ""
    text: str | None = None


class Counts(Struct, gc=False):
    input_tokens: Tokens = None
    cached_input_tokens: Tokens = None
    output_tokens: Tokens = None


class TokenInfo(Struct, gc=False):
    total_token_usage: Counts | None = None
    last_token_usage: Counts | None = None


class Completed(Struct, gc=False):
    """What newer, paginated rollouts write in place of `user_message` and `exec_command_end`."""

    type: str = ""
    id: str | None = None
    content: list[Part] | str | None = None
    status: Any = None
    exit_code: ExitCode = None
    aggregated_output: Raw = Raw()


class Item(Struct, gc=False):
    """The payload of any type of line."""

    type: str = ""
    id: str | None = None
    role: str | None = None
    content: list[Part] | str | None = None
    message: str | None = None
    kind: str | None = None
    images: list[Raw] | None = None
    local_images: list[Raw] | None = None
    name: str | None = None
    function: Any = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    status: Any = None
    output: Any = None
    result: Any = None
    exit_code: ExitCode = None
    aggregated_output: Raw = Raw()
    item: Completed | None = None
    info: TokenInfo | None = None
    model: str | None = None
    turn_id: str | None = None
    reason: str | None = None
    session_id: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    cwd: Any = None
    git: Any = None


class Line(Item, gc=False):
    """An envelope. The oldest rollouts have none, and the line is the item."""

    timestamp: str | int | float | None = None
    payload: Item | None = None
    record_type: str | None = None
