"""Connecting to S3-compatible storage, for sources and for the lake."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from netlift.errors import NetliftError, UsageError

SCHEME = "s3://"


def is_url(path: str) -> bool:
    return path.startswith(SCHEME)


def absolute(path: Path | str) -> str:
    """A path as it was typed, made absolute. A URL gets back the slash that `Path` takes from it."""
    url, is_s3 = re.subn(r"^s3:/+", SCHEME, str(path), flags=re.IGNORECASE)
    return url if is_s3 else str(Path(path).expanduser().absolute())


def connect(endpoint: str | None) -> Any:
    import fsspec

    try:
        # Other processes write too, so a listing is never cached.
        return fsspec.filesystem("s3", endpoint_url=endpoint, use_listings_cache=False)
    except ImportError:
        raise UsageError("S3 needs the extra `s3`. Install it with: pip install '.[s3]'") from None


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Turns the client's errors into one line. They may be transient, so a scheduler will retry."""
    try:
        yield
    except Exception as error:
        from_client = type(error).__module__.startswith(("botocore", "aiobotocore", "aiohttp"))
        if not is_url(url) or not (from_client or isinstance(error, OSError)):
            raise
        raise NetliftError(
            f"Cannot use {url}: {str(error).rstrip('.')}. Check the bucket, `storage.endpoint`, "
            "and AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from error
