"""The fields of a Claude Code transcript that netlift reads. The decoder skips all others."""

from typing import Any

from msgspec import Raw, Struct

from netlift.readers.decoding.pruning import Tokens


class Media(Struct, gc=False):
    media_type: str | None = None
    # A view of the line, so that megabytes of base64 are measured and never copied.
    data: Raw = Raw()


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: "str | list[Block | str] | Block | None" = None
    is_error: bool | None = None
    source: Media | str | None = None


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Tokens = None


class Usage(Struct, gc=False):
    input_tokens: Tokens = None
    output_tokens: Tokens = None
    cache_read_input_tokens: Tokens = None
    cache_creation_input_tokens: Tokens = None
    cache_creation: CacheWrites | None = None
    speed: Any = None
    service_tier: Any = None
    iterations: Any = None


class Body(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block | str] | None = None
    usage: Usage | None = None


class Origin(Struct, gc=False):
    kind: str | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: str | list[Block | str] | None = None
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: Origin | str | None = None


class Progress(Struct, rename="camel", gc=False):
    type: str = ""
    agent_id: str | None = None
    message: "Line | str | None" = None


class Line(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: str | int | float | None = None
    version: Any = None
    entrypoint: Any = None
    session_kind: Any = None
    prompt_source: Any = None
    tool_denial_kind: Any = None
    request_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Origin | str | None = None
    message: Body | None = None
    attachment: Attachment | None = None
    data: Progress | None = None
    # It repeats the result at length, so it is decoded only for shell commands and sub-agents.
    tool_use_result: Raw = Raw()


class Details(Struct, rename="camel", gc=False):
    return_code_interpretation: str | None = None
    background_task_id: str | None = None
    interrupted: bool | None = None
    agent_id: str | None = None
