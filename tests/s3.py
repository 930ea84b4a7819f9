"""A local S3 server."""

import os
import secrets
from contextlib import contextmanager

import pytest
from moto.server import ThreadedMotoServer

from netlift.lake import s3


class Bucket:
    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.url = f"s3://b{secrets.token_hex(6)}"
        self.client = s3.connect(endpoint)
        self.client.mkdir(self.url)

    def put(self, key, content):
        self.client.pipe_file(f"{self.url}/{key}", content)

    def keys(self, prefix=""):
        return [
            f"s3://{key}".removeprefix(f"{self.url}/") for key in self.client.find(f"{self.url}/{prefix}")
        ]

    def configure(self, workspace, more=""):
        """Puts the workspace's lake here, and makes `logs/` its source."""
        workspace.create()
        workspace.settings.write_text(
            f"storage: {{lake: '{self.url}/lake', endpoint: '{self.endpoint}'}}\n"
            f"sources: [{{path: '{self.url}/logs'}}]\n{more}"
        )


@contextmanager
def local_s3():
    """Yields its address. Meanwhile clients have dummy keys, and no other place to look or go."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
        }.items():
            patch.setenv(name, value)
        try:
            yield endpoint
        finally:
            server.stop()
