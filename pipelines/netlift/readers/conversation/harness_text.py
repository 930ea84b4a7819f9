"""Tells what a person typed from what a harness or another agent writes in the user's role.

The same text turns up in captured requests and traces, so several formats need these rules.
"""

import re

INTERRUPTED = "[Request interrupted"
_HARNESS = re.compile(
    r"<(local-command-|command-(name|message|args)>|bash-(input|stdout|stderr)>|ide_|task-notification>"
    r"|user-prompt-submit-hook>|user-memory-input>|session-start-hook>|teammate-message|system-reminder>"
    r"|cross-session-message|agent-message|scheduled-task|tick>|subagent_notification>|turn_aborted>|skill>"
    r"|user_shell_command>|user_action>|hook_prompt|heartbeat>|codex_internal_context|codex_delegation>"
    r"|goal_context>|state_snapshot>|environment_context>|session_context>|user_instructions>)"
    r"|# AGENTS\.md instructions|Another language model started to solve|This is the Gemini CLI\."
    r"|Another Claude session sent a message|Base directory for this skill: |\[SUGGESTION MODE"
    r"|\[SYSTEM NOTIFICATION|\[Image: (original|source)|Unknown (skill|slash command): "
    r"|Your task is to create a detailed summary of the conversation"
    r"|The user wants to clarify these questions"
    r"|(Tools? loaded|System: Please continue|Continue from where you left off)\.\Z"
    r"|Implement the following plan:?\s*\n|Operation stopped by hook|Stop hook feedback:"
    r"|Caveat: The messages below were generated|This session is being continued from a previous conversation"
)
# Context that the harness puts in the same block as a person's words.
_INSERT = re.compile(
    r"<(system-reminder|system[_-]instruction|ide_opened_file|ide_selection|ide_diagnostics"
    r"|environment_context|user_instructions|permissions instructions|recommended_plugins|session_context"
    r"|hook_context|environment_details)>"
)
_PLAN = re.compile(r"Implement the following plan:?\s*\n")
# What a button of the harness sends. It is a request, but not the person's words.
_TEMPLATE = re.compile(
    r"PLEASE IMPLEMENT THIS PLAN:|Implement the plan\.\Z|Fix the failing CI actions\. I've attached"
)
_ATTACHED_TEMPLATE = re.compile(r"</system_instruction>\s*(Create a (draft )?PR)\s*\Z")
_COMMAND = re.compile(r"<command-name>/?([^<]+)</command-name>")
_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
# Commands that the harness carries out itself. They ask nothing of the model.
_LOCAL_COMMAND = re.compile(
    r"add-dir|agents|bashes|bug|chrome|clear|color|compact|config|context|copy|cost|doctor|effort|exit|export"
    r"|fast|feedback|help|hooks|ide|login|logout|mcp|memory|model|new|output-style|permissions|plugins?|quit"
    r"|release-notes|reload-plugins|remote-control|rename|reset|resume|rewind|sandbox|skills|stats|status"
    r"|tasks|terminal-setup|theme|todos|upgrade|usage|vim|voice"
)
REFUSAL = re.compile(r"The user doesn['’]t want to (proceed|take this action)")


def typed_text(text: str) -> str:
    """The part of a text block in the user's role that a person typed, which may be nothing."""
    words = _without_inserts(text)
    return "" if _HARNESS.match(words) or _is_template(text, words) else words


def _without_inserts(text: str) -> str:
    if "<" not in text:
        return text.strip()
    kept, position = [], 0
    while opening := _INSERT.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
    return "".join([*kept, text[position:]]).strip()


def _is_template(text: str, words: str) -> bool:
    return bool(_TEMPLATE.match(words) or (len(words) < 20 and _ATTACHED_TEMPLATE.search(text[-80:])))


def request_text(text: str) -> str:
    """The request that a harness's text passes on: a plan, a template, or a slash command with arguments."""
    words = _without_inserts(text)
    if _PLAN.match(words) or _is_template(text, words):
        return words
    command = _COMMAND.search(text) if text.startswith("<command-") else None
    if command is None or _LOCAL_COMMAND.fullmatch(command[1].strip()):
        return ""
    arguments = _ARGUMENTS.search(text)
    return f"/{command[1].strip()} {arguments[1].strip() if arguments else ''}".strip()


def refusal_text(output: str) -> str:
    """What the person typed when they declined a call."""
    if not REFUSAL.match(output):
        return ""
    words = output.partition("the user said:")[2]
    return typed_text(words.partition("\n\nNote: The user's next message")[0])
