"""How the built-in formats are found, and when a change in them makes files land again."""

import subprocess
import sys

from netlift import readers

CHATS = """
from netlift.readers.decoding.log import Format
from netlift.records import Session


def _read(log):
    for _, row in log.records(dict):
        yield Session(session_id=row["chat"], source_format="chats")


FORMATS = (Format("chats", lambda keys: "chat" in keys, _read),)
"""
READ_A_CHAT = """
import importlib, sys
from netlift import readers
from tests.readers.reading import only_session

readers.formats.__path__.append(sys.argv[1])
importlib.reload(readers)
print(only_session({"chat": "c", "messages": []}).source_format, readers.VERSION)
"""


def test_a_new_format_takes_one_file_and_makes_files_land_again(tmp_path, pytestconfig):
    (tmp_path / "chats.py").write_text(CHATS)
    command = [sys.executable, "-c", READ_A_CHAT, tmp_path]
    claimed_by, *version = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).split()
    assert claimed_by == "chats"
    assert set(version) == {*readers.VERSION.split(), "chats=1"}


def test_the_formats_that_claim_common_keys_are_asked_last():
    assert [each.name for each in readers.FORMATS[-4:]] == ["native", "native", "messages", "messages"]
