"""Reads a span's attributes by the GenAI and OpenInference conventions, and their common dialects."""

import ast
import re
import warnings
from functools import lru_cache
from typing import Any

from netlift.parsing.booleans import parse_consent
from netlift.readers.conversation import chat, results
from netlift.readers.conversation.spans import Span
from netlift.readers.conversation.tool_parts import ToolRequest, ToolResult
from netlift.readers.conversation.usage import Usage, parse_usage
from netlift.readers.decoding.values import as_list, as_name, as_object, as_text, first, parse_embedded_json

_MODEL_OPERATIONS = ("chat", "text_completion", "completion", "generate_content", "call_llm")
# Where OpenLLMetry, the AI SDK and LangSmith put what an application says of a call.
_METADATA = ("traceloop.association.properties.", "ai.telemetry.metadata.", "langsmith.metadata.")
_FACTS = {
    "session_id": (
        "gen_ai.conversation.id",
        "session.id",
        "langfuse.session.id",
        "gcp.vertex.agent.session_id",
        *(
            prefix + name
            for prefix in _METADATA
            for name in ("session_id", "sessionId", "conversation_id", "thread_id")
        ),
    ),
    "user_id": (
        "user.id",
        "enduser.id",
        "enduser.pseudo.id",
        "langfuse.user.id",
        *(prefix + name for prefix in _METADATA for name in ("user_id", "userId")),
    ),
    "remote": ("vcs.repository.url.full",),
}
_MODELS = (
    "gen_ai.response.model",
    "ai.response.model",
    "llm.model_name",
    "gen_ai.request.model",
    "ai.model.id",
)
_COUNT = re.compile(r"(?:(?:gen_ai|llm|ai)\.usage|llm\.token_count)\.(.+)")
_COSTS = ("llm.cost.total", "gen_ai.cost.total_cost", "operation.cost")
_FLATTENED = re.compile(
    r"(llm\.(?:input_messages|output_messages|tools|request\.functions)|gen_ai\.(?:prompt|completion))"
    r"\.([0-9]{1,9}\..{1,200})"
)
_MAX_REPR = 10_000

Events = list[tuple[str, dict[str, Any]]]


def describe(span: Span, name: str, attributes: dict[str, Any], events: Events) -> None:
    """Fills in the span's kind, messages and session attributes."""
    span.facts = {
        fact: value for fact, keys in _FACTS.items() if (value := as_name(first(attributes, *keys)))
    }
    if (consent := attributes.get("consent")) is not None:
        span.facts["consent"] = parse_consent(consent)
    if span.error is None and (kind := attributes.get("error.type")):
        span.error = as_text(kind)
    if span.error == "":
        span.error = next((as_text(fields.get("exception.message")) for _, fields in events), None) or ""
    if span.error is not None:
        raised = [attributes.get("error.type"), *(fields.get("exception.type") for _, fields in events)]
        span.error = next((each for each in map(str, raised) if results.control_flow(each)), span.error)
    inference = str(attributes.get("openinference.span.kind", "")).upper()
    operation = first(attributes, "gen_ai.operation.name", "llm.request.type") or _sdk_operation(attributes)
    span.anonymous_calls = bool(inference)
    if inference == "TOOL" or operation == "execute_tool" or attributes.get("traceloop.span.kind") == "tool":
        _tool(span, name, attributes)
    elif (
        inference == "LLM"
        or operation in _MODEL_OPERATIONS
        or _is_unnamed_call(attributes, inference, operation)
    ):
        span.kind = "model"
        _exchange(span, attributes, events)
        span.usage = _usage(attributes)
    elif operation == "invoke_agent":
        # Its tokens are the sum of the calls inside it, which may be in another file.
        span.kind = "agent"
        _exchange(span, attributes, events)


def _sdk_operation(attributes: dict[str, Any]) -> str | None:
    """The GenAI conventions' name for a span of Vercel's AI SDK."""
    if (name := as_name(attributes.get("ai.operationId"))) is None:
        return None
    if name.endswith((".doGenerate", ".doStream")):
        return "chat"
    if name.startswith(("ai.generate", "ai.stream")):
        return "invoke_agent"
    return "execute_tool" if name == "ai.toolCall" else name


def _sdk_reply(attributes: dict[str, Any]) -> dict[str, Any] | None:
    text = first(attributes, "ai.response.text", "ai.response.object")
    given = parse_embedded_json(attributes.get("ai.response.toolCalls"))
    return {"role": "assistant", "content": text, "tool_calls": as_list(given)} if text or given else None


def _is_unnamed_call(attributes: dict[str, Any], inference: str, operation: Any) -> bool:
    return not inference and not operation and first(attributes, *_MODELS) is not None


def _tool(span: Span, name: str, attributes: dict[str, Any]) -> None:
    call_id = as_name(first(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"))
    tool = as_name(
        first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name", "ai.toolCall.name")
    )
    arguments = first(
        attributes, "gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args",
        "tool_arguments", "input.value", "traceloop.entity.input", "ai.toolCall.args",
        "ai.toolCall.input",
    )  # fmt: skip
    output = first(
        attributes, "gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response",
        "tool_response", "output.value", "traceloop.entity.output", "ai.toolCall.result",
        "ai.toolCall.output",
    )  # fmt: skip
    span.kind = "tool"
    span.request = ToolRequest(
        call_id, tool or name.removeprefix("execute_tool ") or "unknown", _literal(arguments)
    )
    span.result = ToolResult(call_id, tool, as_text(output), None)


def _literal(arguments: Any) -> Any:
    """LangChain writes a tool's arguments as Python prints them. They are not a model's broken JSON."""
    if type(arguments) is not str or not arguments.startswith("{'"):
        return arguments
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_embedded_json(as_text(ast.literal_eval(arguments[:_MAX_REPR])))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return {"input": arguments}


def _exchange(span: Span, attributes: dict[str, Any], events: Events) -> None:
    for _, fields in events:
        attributes = fields | attributes
    span.model = as_name(first(attributes, *_MODELS))
    span.response_id = as_name(attributes.get("gen_ai.response.id"))
    lists = _lists(attributes)
    sent = (
        attributes.get("gen_ai.input.messages")
        or _inner(lists.get("llm.input_messages"), "message")
        or lists.get("gen_ai.prompt")
        or [_event_message(name, fields) for name, fields in events if name.endswith(".message")]
        or first(attributes, "ai.prompt.messages", "ai.prompt")
        or first(attributes, "gen_ai.prompt", "gcp.vertex.agent.llm_request", "input.value")
    )
    returned = (
        attributes.get("gen_ai.output.messages")
        or _inner(lists.get("llm.output_messages"), "message")
        or lists.get("gen_ai.completion")
        or [_event_message(name, fields) for name, fields in events if name == "gen_ai.choice"][:1]
        or _sdk_reply(attributes)
        or first(
            attributes, "gen_ai.completion", "gen_ai.output", "gcp.vertex.agent.llm_response", "output.value"
        )
    )
    # OpenInference puts this in the place of what it was told not to capture.
    span.history = [said for said in chat.history(sent) if said.text != "__REDACTED__"]
    span.reply = None if returned in ("__REDACTED__", "{}") else chat.reply(returned)
    span.tools = chat.tool_names(
        attributes.get("gen_ai.tool.definitions")
        or _inner(_inner(lists.get("llm.tools"), "tool"), "json_schema")
        or lists.get("llm.request.functions")
        or attributes.get("ai.prompt.tools")
    )


def _event_message(name: str, fields: dict[str, Any]) -> Any:
    """Conventions before 1.37 put each message in an event of the span."""
    body = as_object(parse_embedded_json(fields.get("gen_ai.event.content"))) or fields
    role = name.removeprefix("gen_ai.").removesuffix(".message").replace("choice", "assistant")
    content = parse_embedded_json(first(body, "message", "content"))
    if type(content) is dict and role == "assistant":
        return {"role": role, **content}
    return {
        **body,
        "role": role,
        "content": content if type(content) is list else first(body, "message", "content"),
    }


def _inner(items: list[Any] | None, key: str) -> list[Any]:
    return [as_object(item).get(key) for item in items or ()]


def _lists(attributes: dict[str, Any]) -> dict[str, list[Any]]:
    """The lists that were flattened into keys such as `llm.input_messages.0.message.role`."""
    trees: dict[str, dict[str, Any]] = {}
    for key, value in attributes.items():
        if place := _place(key):
            name, steps, last = place
            node = trees.setdefault(name, {})
            for step in steps:
                if type(child := node.get(step)) is not dict:
                    child = node[step] = {}
                node = child
            node[last] = value
    return {name: _listed(tree) for name, tree in trees.items()}


@lru_cache(maxsize=8192)
def _place(key: str) -> tuple[str, tuple[str, ...], str] | None:
    if (found := _FLATTENED.fullmatch(key)) is None:
        return None
    *steps, last = found[2].split(".")
    return found[1], tuple(steps), last


def _listed(node: dict[str, Any]) -> Any:
    for key, child in node.items():
        if type(child) is dict:
            node[key] = _listed(child)
    if node and all(key.isdecimal() and len(key) < 10 for key in node):
        return [node[key] for key in sorted(node, key=int)]
    return node


def _usage(attributes: dict[str, Any]) -> Usage | None:
    counts = {name: value for key, value in attributes.items() if (name := _count_name(key))}
    if cost := first(attributes, *_COSTS):
        counts["cost"] = cost
    tier = first(attributes, "openai.response.service_tier", "gen_ai.openai.response.service_tier")
    return parse_usage(counts, inclusive=True, tier=tier)


@lru_cache(maxsize=8192)
def _count_name(key: str) -> str | None:
    found = _COUNT.fullmatch(key)
    return found[1] if found else None
