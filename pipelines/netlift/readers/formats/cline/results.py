"""How a call of Cline or Roo Code ended, from the text that the model was sent."""

import re

from netlift.readers.conversation import calls
from netlift.readers.conversation.timeline import amend, set_exit
from netlift.records import Call, CallStatus

_STATUSES: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    (
        "declined",
        re.compile(
            r'(\{"error":\s*")?(The user denied|User denied|Command execution blocked by'
            r'|Tool \\?".{1,80}" (was denied|was not approved|is disabled by policy)'
            r"|(The tool execution failed.{0,40}<error>\s*)?Access to .{1,400} is blocked by the \.\w+ignore)"
            r'|\{"status":\s*"denied"|\{"status":\s*"error",\s*"type":\s*"access_denied"',
            re.DOTALL,
        ),
    ),
    (
        "cancelled",
        re.compile(
            r"(The c|C)ommand was cancelled|(Command failed: )?Command (was|execution) aborted|Skipping tool "
            r"|Tool was interrupted|Task was interrupted"
        ),
    ),
    (
        "timeout",
        re.compile(r"(Command failed: )?Command (execution )?timed out|The command was terminated after"),
    ),
    (
        "failed",
        re.compile(
            r'The tool execution failed|\{"status":\s*"error"|Unable to apply diff'
            r"|(Command executed in [^\n]{0,400}Process|Command) terminated by signal"
            r"|File does not exist at path|Error(:| reading| executing)"
        ),
    ),
)
# In the harness's own opening lines. Roo Code puts a line of advice before a code other than 0.
_EXIT_CODE = re.compile(
    r"(?:\[?Command (?:executed successfully \(|failed with |exited with )(?:exit )?code "
    r"|Command executed in [^\n]{0,600}?(?:\n|\. )Exit code: )(-?[0-9]{1,10})"
)


def stated_status(text: str) -> CallStatus | None:
    return next((status for status, pattern in _STATUSES if pattern.match(text)), None)


def set_result(call: Call, text: str, *, failed: bool | None = None) -> None:
    """`failed` is the log's own flag, where it has one."""
    if call.is_shell and failed is False:
        # A command that fails is always flagged, unless it was left running.
        set_exit(call, text, None if "still running" in text[:200] else 0)
    elif call.is_shell and (exited := _EXIT_CODE.match(text)):
        set_exit(call, text, int(exited[1]))
    elif failed is not False and (status := stated_status(text) or ("failed" if failed else None)):
        calls.set_result(call, text, status)
        amend(call, malformed_arguments="Missing value for required parameter" in text[:300])
    else:
        calls.set_result(call, text, None if call.is_shell else "ok")
