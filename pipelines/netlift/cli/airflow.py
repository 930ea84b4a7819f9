"""`netlift airflow`."""

import shlex
from importlib.util import find_spec
from typing import Annotated

import typer

from netlift.cli.options import Home
from netlift.errors import UsageError
from netlift.workspace import Workspace


def airflow(
    home: Home = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to serve on, at 127.0.0.1.")] = 8080,
    cluster: Annotated[
        bool, typer.Option("--cluster", help="Use two Celery workers, PostgreSQL and Redis.")
    ] = False,
) -> None:
    """Start a local Airflow that runs the pipeline every night. Ctrl-C stops it."""
    from netlift.local_airflow import Login, serve

    if find_spec("airflow") is None:
        raise UsageError("Airflow is not installed: `make demo` leaves it out. Run `make install`.")
    workspace = Workspace.locate(home)

    def announce(login: Login) -> None:
        typer.echo(f"Airflow is ready at {login.url}\n  user:     {login.user}\n  password: {login.password}")
        typer.echo(
            "netlift_nightly runs now for yesterday, if it has not yet, and then at each midnight UTC.\n"
            f"It reads the sources in {workspace.settings}, or else {workspace.inbox}.\n"
            f"For `airflow` commands, first run: . {shlex.quote(str(login.home / 'environment.sh'))}\n"
            f"Airflow's logs are in {login.home / 'logs'}. Ctrl-C stops it.",
            err=True,
        )

    typer.echo("Starting Airflow...", err=True)
    serve(workspace, port, announce, cluster=cluster)
    typer.echo("Airflow has stopped.", err=True)
