"""Settings for the feedback classifier."""

from typing import Annotated, Literal

from msgspec import Meta

from netlift.config.section import Section


class LanguageModel(Section, frozen=True, kw_only=True):
    """An OpenAI-compatible endpoint that labels messages."""

    url: Annotated[str, Meta(pattern=r"^https?://\S+$")]
    model: str
    # The name of the environment variable that holds the key, so that the key is in no file.
    api_key_variable: str | None = None
    messages: Literal["all", "doubtful"] = "doubtful"
    # A message is doubtful when some label's probability is this close to its threshold.
    doubt: Annotated[float, Meta(gt=0, lt=1)] = 0.2
    budget_tokens: Annotated[int, Meta(ge=0)] = 5_000_000
    batch_size: Annotated[int, Meta(ge=1, le=100)] = 10
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 4
    retries: Annotated[int, Meta(ge=0)] = 4
    timeout_seconds: Annotated[float, Meta(gt=0)] = 120
    # None leaves it to the endpoint.
    temperature: Annotated[float, Meta(ge=0)] | None = 0.0
    on_failure: Literal["default", "stop"] = "default"


class Labeling(Section, frozen=True, kw_only=True):
    """With no settings, the default classifier labels every message."""

    llm: LanguageModel | None = None
