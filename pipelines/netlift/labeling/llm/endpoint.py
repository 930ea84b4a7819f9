"""Chat completions with retries and a budget."""

import os
import re
import threading
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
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


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """HTTP allows whole seconds or a date, but servers also send fractions."""
        if re.fullmatch(r"\d*\.\d+", retry_after.strip()):
            return min(float(retry_after), _LONGEST_WAIT_SECONDS)
        try:
            return super().parse_retry_after(retry_after)
        except InvalidHeader:
            return 0


class _Part(msgspec.Struct):
    type: str = "text"
    text: Any = None


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str | None:
        if not isinstance(self.content, list):
            return self.content
        answer = (part.text for part in self.content if part.type in ("text", "output_text"))
        return "".join(text for text in answer if isinstance(text, str))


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
        url = urlsplit(settings.url)
        path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = url._replace(path=path).geturl()
        # Azure's versioned API takes its key in a header of its own.
        self._is_azure = "api-version=" in url.query
        self._temperature = settings.temperature
        self._lock = threading.Lock()
        self.tokens_spent = 0
        retry = _Retry(
            total=settings.retries,
            status_forcelist=_TRANSIENT_STATUSES,
            allowed_methods=None,
            backoff_factor=1,
            retry_after_max=_LONGEST_WAIT_SECONDS,
            raise_on_status=False,
        )
        self._http = requests.Session()
        self._http.mount(
            f"{url.scheme}://", HTTPAdapter(max_retries=retry, pool_maxsize=settings.concurrency)
        )

    def complete(self, request: dict[str, Any]) -> str | None:
        """The reply's text, or None if the endpoint refused this one request."""
        request = {"model": self._settings.model, **request}
        estimate = len(msgspec.json.encode(request)) // _BYTES_PER_TOKEN
        self._reserve(estimate)
        temperature = self._temperature
        response = self._post(request if temperature is None else {"temperature": temperature, **request})
        # Reasoning models allow only their own temperature.
        blamed = response.status_code in _REFUSALS and b"temperature" in response.content.lower()
        if temperature is not None and blamed and (response := self._post(request)).ok:
            self._temperature = None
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
        return completion.choices[0].message.text if completion.choices else None

    def _reserve(self, tokens: int) -> None:
        with self._lock:
            if self.tokens_spent + tokens > self._settings.budget_tokens:
                raise EndpointError(
                    f"This run's budget of {self._settings.budget_tokens:,} tokens is spent. "
                    "The next run goes on from here; to finish sooner, raise labeling.llm.budget_tokens."
                )
            self.tokens_spent += tokens

    def _post(self, request: dict[str, Any]) -> requests.Response:
        headers = {"Content-Type": "application/json"}
        if variable := self._settings.api_key_variable:
            if not os.environ.get(variable):
                raise EndpointError("The variable that labeling.llm.api_key_variable names is not set.")
            headers["Authorization"] = f"Bearer {os.environ[variable].strip()}"
            if self._is_azure:
                headers["api-key"] = os.environ[variable].strip()
        try:
            # A redirect would send the text to a place that nobody configured.
            return self._http.post(
                self._url,
                msgspec.json.encode(request),
                headers=headers,
                timeout=self._settings.timeout_seconds,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise EndpointError(f"The labelling endpoint did not answer ({type(error).__name__}).") from None
