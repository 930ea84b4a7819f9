"""Token counts, under the many names that providers, frameworks and tracers give them."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from netlift.parsing.fields import normalize
from netlift.readers.decoding.values import as_amount, as_count, as_list, as_name, as_object
from netlift.records import Message

ADVISOR_THREAD = "advisor"

# The first that matches a normalized name, with the names of the objects around it, says what it counts.
_MEANINGS = re.compile(
    r"(?P<cost>(total)?cost(usd|total)?)"
    r"|(?P<other>.*(audio|image|video|text|nocache|uncached|miss|cost).*)"
    r"|(?P<hour>.*(cache|ephemeral).*1h.*)"
    r"|(?P<minutes>.*(cache|ephemeral).*5m.*)"
    r"|(?P<stored>.*cached?(creation|write).*)"
    r"|(?P<read>.*cache.*)"
    r"|(?P<thoughts>thoughtstokencount)"
    r"|(?P<reasoning>.*(reasoning|thought|thinking).*)"
    r"|(?P<tool_prompt>tooluseprompttokencount)"
    r"|(?P<sent>(total)?(input|prompt)(tokens|tokencount)?)"
    r"|(?P<written>(total)?(output|completion|candidates)(tokens|tokencount)?)"
    r"|(?P<total>total(tokens|tokencount)?)"
)
# Anthropic and Bedrock leave the cache out of the input, and name it like this. The others count it in.
_CACHE_APART = ("cache_read_input_tokens", "cache_creation_input_tokens", "cacheReadInputTokens",
                "cacheWriteInputTokens", "cacheRead", "cacheWrite")  # fmt: skip
_CACHE_WITHIN = ("prompt_tokens", "input_tokens_details", "input_token_details", "cached_input_tokens")
_TIERS = frozenset(("fast", "ultrafast", "priority", "flex", "batch"))


class Usage(Struct, frozen=True, gc=False):
    """One call to a model, in the fields of `Message`. Input tokens exclude the cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    service_tier: str | None = None
    cost_usd: float | None = None
    # Calls that the provider made on the way and left out of these counts, each with its model if another.
    extra_calls: "tuple[tuple[str | None, Usage], ...]" = ()

    def totals(self) -> dict[str, Any]:
        """The fields that a `Session` has too."""
        return {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cache_read_tokens": self.cache_read_tokens,
            "cache_write_tokens": self.cache_write_tokens,
            "cache_write_1h_tokens": self.cache_write_1h_tokens,
            "cost_usd": self.cost_usd,
        }


_FIELDS = (*Usage().totals(), "service_tier")


def with_usage(reply: Message, used: Usage | None) -> list[Message]:
    """Gives the reply its tokens, in place. Returns it with a message for each extra call."""
    if used is None:
        return [reply]
    extras = []
    for number, (model, extra) in enumerate(used.extra_calls):
        # An advisor's model is not the session's, so it gets a thread of its own.
        call = replace(
            reply, text=None, model=model or reply.model, thread=ADVISOR_THREAD if model else reply.thread,
            key=f"{reply.key}:extra{number}", replay_key=reply.replay_key and f"{reply.replay_key}:{number}",
        )  # fmt: skip
        extras += with_usage(call, extra)
    for name in _FIELDS:
        if (value := getattr(used, name)) is not None:
            force_setattr(reply, name, value)
    return [reply, *extras]


def service_tier(*names: Any) -> str | None:
    """The first of the names that is priced apart from the standard tier."""
    return next((name for name in names if type(name) is str and name in _TIERS), None)


def parse_usage(given: Any, *, inclusive: bool | None = None, tier: Any = None) -> Usage | None:
    """Reads an object of counts. `inclusive` says if the input holds the cache, and the output the reasoning.

    Where it is None, the names tell. A total among the counts overrules either.
    """
    if type(given) is not dict:
        return None
    counts = _counts(given)
    sent, written, read = counts.get("sent"), counts.get("written"), counts.get("read")
    hour, minutes = counts.get("hour"), counts.get("minutes")
    stored = counts.get("stored")
    if hour or minutes:
        stored = max(stored or 0, (hour or 0) + (minutes or 0))
    if sent is None and written is None and not (read or stored or counts.get("cost")):
        return None
    cached, thought = (read or 0) + (stored or 0), counts.get("thoughts") or counts.get("reasoning") or 0
    cache_apart = thought_apart = inclusive is False
    if inclusive is None:
        cache_apart = any(map(given.__contains__, _CACHE_APART)) and not any(map(given.get, _CACHE_WITHIN))
    thought_apart = thought_apart or "thoughts" in counts or thought > (written or 0)
    if "tool_prompt" in counts:
        sent = (sent or 0) + counts["tool_prompt"]
    if total := counts.get("total"):
        rest = total - (sent or 0) - (written or 0)
        if rest in (0, cached, thought, cached + thought):
            cache_apart, thought_apart = (
                rest in (cached, cached + thought),
                rest in (thought, cached + thought),
            )
    return Usage(
        sent if cache_apart else _without_cache(sent, cached),
        (written or 0) + thought if thought and thought_apart else written,
        read,
        stored,
        hour or None,
        service_tier(given.get("speed"), given.get("service_tier"), tier),
        # Tracers write 0 where they do not know the model's price.
        counts.get("cost") or None,
        extra_calls(given.get("iterations")),
    )


def inclusive_usage(
    sent: int | None, written: int | None, read: int | None, stored: int | None = None
) -> Usage:
    """The usage of a call whose input count includes the cached tokens."""
    return Usage(_without_cache(sent, (read or 0) + (stored or 0)), written, read, stored)


def _without_cache(sent: int | None, cached: int) -> int | None:
    """Subtracts cached tokens from the input count, unless it is too small to have included them."""
    return sent - cached if sent is not None and sent >= cached else sent


def extra_calls(iterations: Any) -> tuple[tuple[str | None, Usage], ...]:
    """Anthropic sums only a reply's own iterations, and not an advisor's or a compaction's."""
    return tuple(
        (as_name(each.get("model")) if each["type"] == "advisor_message" else None, used)
        for each in map(as_object, as_list(iterations))
        if each.get("type") in ("advisor_message", "compaction")
        and (used := parse_usage(each | {"iterations": None}, inclusive=False))
    )


def _counts(given: dict[str, Any]) -> dict[str, Any]:
    """The counts by meaning. Of two names for one count, the first that is not 0 is taken."""
    counts: dict[str, Any] = {}
    for name, value in given.items():
        parts = value.items() if type(value) is dict else (("", value),)
        for inner, number in parts:
            if (meaning := _meaning(name, inner)) and not counts.get(meaning):
                amount = as_amount(number) if meaning == "cost" else as_count(number)
                if amount is not None:
                    counts[meaning] = amount
    return counts


@lru_cache(maxsize=1024)
def _meaning(name: str, inner: str) -> str | None:
    found = _MEANINGS.fullmatch(normalize(name[:64] + inner[:64]))
    return found.lastgroup if found and found.lastgroup != "other" else None
