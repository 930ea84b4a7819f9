"""What a native record says of its whole session."""

import math
from operator import attrgetter
from typing import Any

from msgspec import structs

from netlift.parsing.fields import FieldError
from netlift.parsing.times import parse_time
from netlift.readers.decoding.values import as_name, as_text
from netlift.readers.formats.native.events import clean_name
from netlift.readers.formats.native.schema import Arm, Record
from netlift.records import Assignment, Call, Feature, Mark, Message, Session

NAME = "native"

_rarer_fields = attrgetter(
    "namespace", "updated_at", "complexity", "features", "tools", "consent", "cost_usd", "input_tokens",
    "output_tokens", "tool_calls", "shell_calls", "project",
)  # fmt: skip
_NO_RARER_FIELDS = _rarer_fields(Record(""))


def build_session(record: Record, events: list[Message | Call | Mark], line: int) -> Session:
    session_id = clean_name(record.session_id)
    if session_id is None:
        raise FieldError("is empty", "session_id")
    model = as_name(record.model or None) or as_name(record.model_version)
    task_id = as_name(record.task_id) if record.task_id else None
    components = _components(record.components) if record.components else {}
    counted = record.turns if type(record.turns) is int else None
    pre_extracted = counted is not None or record.signals is not None
    # Python passes more than 15 keywords through a dictionary, so the rarer fields are set apart.
    session = Session(
        session_id=session_id,
        source_format=NAME,
        events=tuple(events),
        line=line,
        user_id=as_name(record.user_id) if record.user_id else None,
        started_at=parse_time(record.started_at, "started_at"),
        model=model,
        components=components,
        assignments=_assignments(record.assignment, model, components) if record.assignment else (),
        task_id=task_id,
        task_type=clean_name(record.task_type) or clean_name(record.task_domain),
        success=record.success,
        shows_feedback=pre_extracted or _shows_feedback(record, task_id),
        shows_calls=type(record.turns) is list,
        pre_extracted=pre_extracted,
    )
    if counted is None and _rarer_fields(record) == _NO_RARER_FIELDS:
        return session
    return structs.replace(
        session,
        namespace=clean_name(record.namespace),
        project=as_name(record.project),
        updated_at=parse_time(record.updated_at, "updated_at"),
        complexity=record.complexity,
        features=_features(record.features) if record.features else {},
        tools=_tools(record.tools) if record.tools else (),
        consent=record.consent,
        cost_usd=record.cost_usd,
        input_tokens=record.input_tokens,
        output_tokens=record.output_tokens,
        turn_total=None if counted is None else counted + (record.first_turn or 1) - 1,
        tool_call_total=record.tool_calls,
        shell_call_total=record.shell_calls,
    )


def _components(given: dict[str, str | None]) -> dict[str, str]:
    return {name.strip(): level for name, value in given.items() if (level := clean_name(value))}


def _assignments(
    given: Arm | list[Arm], model: str | None, components: dict[str, str]
) -> tuple[Assignment, ...]:
    arms = given if isinstance(given, list) else [given]
    return tuple([_assignment(arm, model, components) for arm in arms if arm != _NO_ARM])


def _shows_feedback(record: Record, task_id: str | None) -> bool:
    # A benchmark has one prompt and no user, so the lack of feedback says nothing about the reply.
    needed = 2 if task_id is not None and (record.first_turn or 1) == 1 else 1
    for turn in record.turns if type(record.turns) is list else ():
        needed -= bool(turn.user_input)
        if turn.feedback or not needed:
            return True
    return False


_NO_ARM = Arm()


def _assignment(arm: Arm, model: str | None, components: dict[str, str]) -> Assignment:
    component = clean_name(arm.component) or "model"
    if component.lower() == "model":
        component = "model"
    level = clean_name(arm.arm) or (model if component == "model" else components.get(component))
    if level is None:
        raise FieldError("is missing", "assignment.arm")
    split = None
    if arm.split:
        total = math.fsum(arm.split.values())
        if total == 0:
            raise FieldError("must give some arm a share above 0", "assignment.split")
        # Shares such as 90 and 10 are weights. Those that add up to 1 or less are kept as they are.
        scale = total if total > 1 + 1e-9 else 1
        split = {name.strip(): share / scale for name, share in arm.split.items()}
    return Assignment(
        arm=level,
        component=component,
        experiment=clean_name(arm.experiment),
        unit=arm.unit,
        split=split,
        propensity=arm.propensity,
    )


def _features(given: dict[str, Any]) -> dict[str, Feature]:
    return {name: _feature(value) for name, value in given.items() if value is not None and value != ""}


def _feature(value: Any) -> Feature:
    if isinstance(value, bool | float):
        return value
    if isinstance(value, int):
        return float(value) if abs(value) < 10**300 else str(value)
    text = (as_text(value) or "").strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        number = float(text)
    except ValueError:
        return text
    # Text is a number only if nothing is lost: the version 3.10 and the postcode 01234 stay text.
    return number if math.isfinite(number) and text in (str(number), str(number).removesuffix(".0")) else text


def _tools(given: list[Any] | str) -> tuple[str, ...]:
    """Names, from a list of names or of a provider's tool definitions, or from one text with commas."""
    names = []
    for tool in given.split(",") if isinstance(given, str) else given:
        definition = tool.get("function", tool) if isinstance(tool, dict) else tool
        name = definition.get("name") if isinstance(definition, dict) else definition
        if not isinstance(name, str):
            raise FieldError("must be a list of names", "tools")
        names.append(name.strip())
    return tuple(filter(None, names))
