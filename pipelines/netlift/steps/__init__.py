"""The pipeline's steps, one module each. `table` lists them, and `runner` runs them."""

from netlift.steps.runner import begin, intraday, perform, perform_shard, run, split
from netlift.steps.shards.coordination import Ticket
from netlift.steps.table import NAMES, SHARDED

__all__ = ["NAMES", "SHARDED", "Ticket", "begin", "intraday", "perform", "perform_shard", "run", "split"]
