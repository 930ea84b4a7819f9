"""The `netlift` command. Each command imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import logging
import sys

import typer

from netlift.cli import (
    airflow,
    backfill,
    compare,
    dbt,
    demo,
    docs,
    explain,
    forget,
    init,
    inspect,
    label,
    launch,
    plan,
    query,
    report,
    review,
    run,
    status,
    verify,
    watch,
    why,
)
from netlift.cli.console import WarningPrinter, err, printable
from netlift.errors import NetliftError

app = typer.Typer(
    help="Each model's net improvement on real agent sessions, with honest intervals.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
# In the order in which the help lists them.
app.command()(demo.demo)
app.command()(init.init)
app.command()(run.run)
app.command()(inspect.inspect)
app.command()(report.report)
app.command(context_settings=query.PARSING)(query.query)
app.command()(explain.explain)
app.command()(compare.compare)
app.command()(why.why)
app.command()(plan.plan)
app.command(context_settings=launch.PARSING)(launch.launch)
app.command()(status.status)
app.command()(verify.verify)
app.command()(watch.watch)
app.command()(backfill.backfill)
app.command()(forget.forget)
app.command()(label.label)
app.command()(review.review)
app.command()(docs.docs)
app.command(context_settings=dbt.PARSING)(dbt.dbt)
app.command()(airflow.airflow)


def main() -> None:
    # Great Expectations keeps millions of objects, which Python would scan again and again, and at exit.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    logger = logging.getLogger("netlift")
    logger.handlers, logger.propagate = [WarningPrinter(logging.WARNING)], False
    try:
        app()
    except (NetliftError, OSError) as error:
        err.print(f"netlift: {printable(str(error))}", style="red")
        sys.exit(error.exit_code if isinstance(error, NetliftError) else 1)
