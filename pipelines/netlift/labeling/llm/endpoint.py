"""Chat completions with retries and a budget."""

import os
import threading
from typing import Any

import msgspec
import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from netlift.config.labeling import LanguageModel
from netlift.errors import NetliftError

_TRANSIENT_STATUSES = (408, 409, 429, 500, 502, 503, 504, 529)
# These reject one request, as a content filter or a context limit does. Other requests may succeed.
_REFUSALS = (400, 413, 422)
_LONGEST_WAIT_SECONDS = 300
_BYTES_PER_TOKEN = 3


class EndpointError(NetliftError):
    """The language model cannot label every message. The text quotes neither the URL nor a reply."""


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Endpoint:
    def __init__(self, settings: LanguageModel) -> None:
        self._settings = settings
        self._url = settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._lock = threading.Lock()
        self.tokens_spent = 0
        retry = Retry(
            total=settings.retries,
            status_forcelist=_TRANSIENT_STATUSES,
            allowed_methods=None,
            backoff_factor=1,
            retry_after_max=_LONGEST_WAIT_SECONDS,
            raise_on_status=False,
        )
        self._http = requests.Session()
        self._http.mount(self._url, HTTPAdapter(max_retries=retry, pool_maxsize=settings.concurrency))

    def complete(self, request: dict[str, Any]) -> str | None:
        """The reply's text, or None if the endpoint refused this one request."""
        if self._settings.temperature is not None:
            request = {"temperature": self._settings.temperature, **request}
        body = msgspec.json.encode({"model": self._settings.model, **request})
        estimate = len(body) // _BYTES_PER_TOKEN
        self._reserve(estimate)
        response = self._post(body)
        if response.status_code in _REFUSALS:
            return None
        if response.status_code != requests.codes.ok:
            raise EndpointError(f"The labelling endpoint answered with HTTP status {response.status_code}.")
        try:
            completion = msgspec.json.decode(response.content, type=_Completion)
        except msgspec.DecodeError:
            raise EndpointError("The labelling endpoint's answer is not a chat completion.") from None
        if completion.usage and completion.usage.total_tokens:
            with self._lock:
                self.tokens_spent += completion.usage.total_tokens - estimate
        return completion.choices[0].message.content if completion.choices else None

    def _reserve(self, tokens: int) -> None:
        with self._lock:
            if self.tokens_spent + tokens > self._settings.budget_tokens:
                raise EndpointError(
                    f"This run's budget of {self._settings.budget_tokens:,} tokens is spent. "
                    "The next run goes on from here; to finish sooner, raise labeling.llm.budget_tokens."
                )
            self.tokens_spent += tokens

    def _post(self, body: bytes) -> requests.Response:
        headers = {"Content-Type": "application/json"}
        if variable := self._settings.api_key_variable:
            if not os.environ.get(variable):
                raise EndpointError("The variable that labeling.llm.api_key_variable names is not set.")
            headers["Authorization"] = f"Bearer {os.environ[variable].strip()}"
        try:
            # A redirect would send the text to a place that nobody configured.
            return self._http.post(
                self._url,
                body,
                headers=headers,
                timeout=self._settings.timeout_seconds,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise EndpointError(f"The labelling endpoint did not answer ({type(error).__name__}).") from None
