"""Which of the lake's fragments are excluded. The land step stores it, so every later step sees the same."""

from datetime import date

import msgspec

from netlift.lake.store import Lake

_FILE = "selection.json"


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """What is left out. Names are spelled as the lake has them."""

    sources: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    dates: tuple[tuple[date, date], ...] = ()
    # Fragments that occur only in excluded files.
    fragments: tuple[int, ...] = ()
    require_consent: bool = False


def read_selection(lake: Lake) -> Selection:
    return msgspec.json.decode(lake.get(_FILE) or b"{}", type=Selection)


def store_selection(lake: Lake, selection: Selection) -> None:
    if selection != read_selection(lake):
        lake.put(_FILE, msgspec.json.encode(selection))
