"""Turns and calls of a coding agent, as native records."""

CONFIRMATION = "That works now, thanks"
CORRECTION = "No, that's wrong. I asked for ISO dates"
REQUEST = "Fix the date parsing bug in app/dates.py"


def ran(command, code=0, output=""):
    return {"type": "shell_execution", "command": command, "result": {"return_code": code, "output": output}}


def called(name, status="ok", **arguments):
    return {"type": "tool_call", "name": name, "arguments": arguments, "result": {"status": status}}


def turn(said, *actions, reply="Here is the change.", **fields):
    return {"user_input": said, "agent_actions": list(actions), "agent_output": reply, **fields}


EDIT = called("edit", path="app/dates.py")
PASS = ran("pytest", 0, "12 passed in 0.3s")
FAIL = ran("pytest", 1, "FAILED tests/test_dates.py::test_iso\n1 failed, 11 passed in 0.3s")
LINT = ran("ruff check .", 0, "All checks passed!")
LINT_FAIL = ran("ruff check .", 1, "Found 2 errors.")
COMMIT = ran("git commit -am 'Fix dates'", 0, "[main 1a2b3c4] Fix dates")
LOOK = ran("ls", 0, "app tests")
SLIP = ran("cat app/date.py", 1, "cat: app/date.py: No such file or directory")
