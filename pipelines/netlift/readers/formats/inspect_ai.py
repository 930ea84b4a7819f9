"""Inspect's evaluation logs, `.eval` or `.json`. Each epoch of each sample is a benchmark session."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Set
from typing import Any
from zipfile import ZipFile

from msgspec import Struct

from netlift.parsing.fields import FieldError
from netlift.readers.conversation import calls
from netlift.readers.conversation.timeline import Timeline, amend
from netlift.readers.conversation.usage import parse_usage
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.containers import member_json
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_list, as_name, as_object, as_string, as_text, as_time, dig
from netlift.records import MAIN_THREAD, Call, CallStatus, Session

NAME = "inspect"

# Hosts that only Inspect names so. The usual providers are dropped from every model's name later.
_HOST = re.compile(
    r"(openai-api/[^/]+|(anthropic|google|mistral|openai)/(vertex|bedrock|azure)|azureai|cf|fireworks|grok|hf"
    r"|llama-cpp-python|perplexity|sambanova|sglang|together|vllm)/(?=.)"
)
_CHUNK = re.compile(r"(samples/.+)/(messages|events|attachments)/([0-9]{1,12})\.json")
_GRADES = {"C": True, "I": False, "P": False, "N": False}
_ERRORS: dict[str | None, CallStatus] = {
    "timeout": "timeout", "approval": "declined", "cancelled": "cancelled", "limit": "cancelled",
}  # fmt: skip
_SCORING = "scoring"


class _Event(Struct, gc=False):
    """Without a model's input, which repeats the conversation and is most of a log."""

    event: str = ""
    timestamp: Any = None
    id: str | None = None
    span_id: str | None = None
    parent_id: str | None = None
    type: str | None = None
    action: str | None = None
    model: str | None = None
    role: str | None = None
    output: Any = None
    result: Any = None
    error: Any = None
    pending: bool | None = None
    events: "list[_Event] | None" = None


class _Pool(Struct, gc=False):
    messages: list[dict[str, Any]] = []


class _Sample(Struct, gc=False):
    id: str | int
    epoch: int = 1
    input: Any = None
    messages: list[dict[str, Any]] = []
    events: list[_Event] = []
    events_data: _Pool | None = None
    attachments: dict[str, Any] = {}
    scores: Any = None
    model_usage: Any = None
    started_at: Any = None
    invalidation: Any = None


class _Record(Struct, gc=False):
    """A whole log, its header, or one sample. A large sample may be stored in chunks."""

    eval: Any = None
    samples: list[_Sample] | None = None
    messages: list[list[dict[str, Any]]] = []
    events: list[list[_Event]] = []
    attachments: list[list[Any]] = []


def _unpack(archive: ZipFile) -> Iterator[bytes]:
    # A sample that was run again is stored twice under one name, which `zipfile` resolves to the later.
    names = dict.fromkeys(archive.namelist())
    # The header is written last, so a run that is under way or was killed has only the journal.
    header = next((name for name in ("header.json", "_journal/start.json") if name in names), None)
    if header is None:
        return
    yield from member_json(archive, header)
    chunks: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for found in sorted(filter(None, map(_CHUNK.fullmatch, names)), key=lambda found: int(found[3])):
        chunks[f"{found[1]}/sample.json"][found[2]].append(found[0])
    for name in names:
        if re.fullmatch(r"samples/.*_epoch_[0-9]+(/sample)?\.json", name):
            yield b'\n{"samples":['
            yield from member_json(archive, name)
            for sequence, members in chunks[name].items():
                for index, member in enumerate(members):
                    yield b"," if index else f'],"{sequence}":['.encode()
                    yield from member_json(archive, member)
            yield b"]}"
    yield b"\n"


def _claims(keys: Set[str]) -> bool:
    return "eval" in keys and len({"version", "status", "plan", "samples"} & keys) >= 2


def _read(log: Log) -> Iterator[Session]:
    run: dict[str, Any] = {}
    for line, record in log.pruned_records(_Record):
        run = as_object(record.eval) or run
        for sample in record.samples or ():
            sample.messages += [message for chunk in record.messages for message in chunk]
            sample.events += [event for chunk in record.events for event in chunk]
            texts = (text for chunk in record.attachments for text in chunk)
            sample.attachments |= {str(index): text for index, text in enumerate(texts)}
            if sample.invalidation:
                log.ignore("invalidated")
            else:
                yield _Attempt(run, sample).session(line, log)


class _Attempt:
    """One epoch of one sample. Its events are read, since its messages lose what was compacted."""

    def __init__(self, run: dict[str, Any], sample: _Sample) -> None:
        self._run, self._sample = run, sample
        self._timeline = Timeline()
        self._model = _model(run.get("model"))
        self._threads: dict[str | None, str] = {}
        # An agent that runs its own tools leaves their results only in the messages.
        self._results: defaultdict[str | None, deque[dict[str, Any]]] = defaultdict(deque)
        self._calls: list[tuple[str | None, Call]] = []
        pooled = sample.events_data.messages if sample.events_data else []
        for message in (*sample.messages, *pooled):
            if message.get("role") == "tool":
                self._results[as_name(message.get("tool_call_id"))].append(message)

    def session(self, line: int, log: Log) -> Session:
        run, sample, timeline = self._run, self._sample, self._timeline
        times = (sample.started_at, *(event.timestamp for event in sample.events[:1]), run.get("created"))
        started_at = next(filter(None, map(as_time, times)), None)
        timeline.at("input", started_at)
        asked = [each for each in as_list(sample.input) if dig(each, "role") == "user"]
        timeline.notice(self._text(asked[-1].get("content") if asked else sample.input))
        if any(event.event == "model" for event in sample.events):
            self._add_events(sample.events, MAIN_THREAD)
        else:
            self._add_messages()
        for call_id, call in self._calls:
            stored = self._results[call_id].popleft() if self._results[call_id] else None
            if stored and call.output is None:
                self._set_result(call, stored.get("content"), stored.get("error"))
        task = f"{as_name(run.get('task')) or log.stem}/{sample.id}"
        # A retried evaluation keeps its `task_id`, and its log repeats the samples that had finished.
        evaluation = as_name(run.get("task_id")) or as_name(run.get("run_id")) or log.stem
        return timeline.session(
            source_fields.synthetic_id(evaluation, str(sample.id), str(sample.epoch)), NAME, line,
            started_at=started_at, model=self._model, task_id=task, success=_success(sample.scores),
            harness_version=as_name(dig(run, "packages", "inspect_ai")),
            shows_feedback=False, shows_interruptions=False,
        )  # fmt: skip

    def _add_events(self, events: list[_Event], outer: str) -> None:
        timeline, scoring = self._timeline, False
        for event in events:
            thread = self._threads.get(event.span_id, outer)
            if event.event == "step" and event.type == "scorer":
                scoring = event.action == "begin"
            elif event.event == "span_begin":
                around = self._threads.get(event.parent_id, outer)
                if event.type in ("scorer", "scorers") or around == _SCORING:
                    around = _SCORING
                elif event.type in ("tool", "handoff", "subtask"):
                    around = f"agent:{event.id}"
                self._threads[event.id] = around
            elif scoring or thread == _SCORING or event.role == "grader":
                continue
            elif event.event == "model":
                # Another model in a role of its own, such as a simulated user, is not the one under test.
                aside = thread == MAIN_THREAD and event.role and _model(event.model) != self._model
                self._at(as_time(event.timestamp), f"role:{event.role}" if aside else thread)
                if event.error:
                    timeline.mark("api_error", as_string(event.error))
                elif not event.pending:
                    choices = as_list(dig(event.output, "choices"))
                    message = as_object(dig(choices[0], "message")) if choices else {}
                    self._add_reply(message, _model(event.model), dig(event.output, "usage"))
            elif event.event in ("tool", "subtask"):
                if not event.pending and event.id and (call := timeline.take(event.id)):
                    self._set_result(call, event.result, event.error)
                self._add_events(event.events or [], f"agent:{event.id}")

    def _add_messages(self) -> None:
        replies = [each for each in self._sample.messages if each.get("role") == "assistant"]
        replies = [each for each in replies if each.get("source") != "input"]
        total = dig(self._sample.model_usage, as_string(self._run.get("model")))
        for message in replies:
            self._at(None, MAIN_THREAD)
            self._add_reply(message, self._model, total if message is replies[-1] else None)

    def _at(self, ts: int | None, thread: str) -> None:
        self._timeline.at(str(len(self._timeline.events)), ts, thread)

    def _add_reply(self, message: dict[str, Any], model: str | None, usage: Any) -> None:
        self._timeline.reply(self._text(message.get("content")), model, parse_usage(usage, inclusive=False))
        for request in map(as_object, as_list(message.get("tool_calls"))):
            call_id = as_name(request.get("id"))
            arguments = {
                name: self._resolved(value) for name, value in as_object(request.get("arguments")).items()
            }
            call = self._timeline.call(as_name(request.get("function")), arguments, model, call_id)
            amend(call, malformed_arguments=bool(request.get("parse_error")))
            self._calls.append((call_id, call))

    def _set_result(self, call: Call, result: Any, error: Any) -> None:
        if error:
            kind = as_name(dig(error, "type"))
            calls.set_result(call, self._text(dig(error, "message")), _ERRORS.get(kind, "failed"))
            amend(call, malformed_arguments=call.malformed_arguments or kind == "parsing")
        else:
            calls.infer_result(call, self._text(result), failed=False)

    def _resolved(self, value: Any) -> Any:
        """Long text is stored once, and named wherever it occurs."""
        scheme, _, name = value.partition("://") if type(value) is str and len(value) < 200 else ("", "", "")
        return self._sample.attachments.get(name, value) if scheme in ("attachment", "tc") else value

    def _text(self, content: Any) -> str:
        if type(content) is not list:
            return as_text(self._resolved(content)) or ""
        texts = (part if type(part) is str else dig(part, "text") for part in content)
        return "\n\n".join(filter(None, (as_string(self._resolved(text)) for text in texts)))


def _model(name: Any) -> str | None:
    spelled = as_name(name)
    return spelled[host.end() :] if spelled and (host := _HOST.match(spelled)) else spelled


def _success(scores: Any) -> bool | None:
    """From the first scorer. A score that is neither a grade nor from 0 to 1 is no outcome."""
    value = dig(next(iter(as_object(scores).values()), None), "value")
    if type(value) is str and value in _GRADES:
        return _GRADES[value]
    try:
        return None if type(value) in (dict, list) else source_fields.outcome(value, "score")
    except FieldError:
        return None


FORMATS = (Format(NAME, _claims, _read, order=36, from_zip=_unpack),)
