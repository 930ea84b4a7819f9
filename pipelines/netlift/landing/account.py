"""The summary of files, records and sessions that `run` and `inspect` print."""

from collections import Counter
from collections.abc import Mapping

_FILE_STATUSES = ("unchanged", "unclaimed", "empty", "unreadable", "excluded")


def describe_account(counts: Mapping[str, int]) -> str:
    count = Counter(counts)
    files = [f"{count['files']:,} found"]
    files += [
        f"{count[f'files_{status}']:,} {status}"
        for status in _FILE_STATUSES
        if count[f"files_{status}"] or status in _FILE_STATUSES[:2]
    ]
    if count["hidden"]:
        files.append(f"{count['hidden']:,} hidden files or folders passed over")
    sessions = [f"{count['sessions'] - count['duplicates']:,} landed", f"{count['duplicates']:,} duplicate"]
    if count["without_consent"]:
        sessions.append(f"{count['without_consent']:,} without consent")
    if count["sessions_excluded"]:
        sessions.append(f"{count['sessions_excluded']:,} excluded")
    if count["sessions_expired"]:
        sessions.append(f"{count['sessions_expired']:,} expired")
    side = ""
    if count["side_rows"]:
        side = (
            f" Side tables: {count['side_rows']:,} rows, {count['side_rows_unmatched']:,} without a session."
        )
    return (
        f"Files: {', '.join(files)}. Records: {count['records']:,} read, {count['rejected']:,} rejected, "
        f"{count['pending']:,} pending, {count['ignored']:,} ignored. Sessions: {', '.join(sessions)}.{side}"
    )
