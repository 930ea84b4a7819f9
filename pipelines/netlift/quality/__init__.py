"""The quality gates: Great Expectations suites, kept as data, run on the build database."""

import logging

from netlift.quality.gate import Check, check, load
from netlift.quality.suites import Stage

__all__ = ["Check", "Stage", "check", "load"]

# Its import alone would put hundreds of lines in a task's log.
logging.getLogger("great_expectations").setLevel(logging.WARNING)
