"""Finding a workspace's own signals in the assembled sessions."""

from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from netlift.assembly import patterns
from netlift.assembly.merge import run_script
from netlift.assembly.questions import Questions
from netlift.config.definitions import OwnSignal


@dataclass(frozen=True)
class OwnSignals:
    signals: Mapping[str, OwnSignal]
    # None if no signal is a question.
    questions: Questions | None

    @property
    def version(self) -> str:
        """Changes when a session's signals would."""
        rules = [(name, s.pattern, s.place, s.ask, s.polarity) for name, s in sorted(self.signals.items())]
        model = self.questions and (self.questions.settings.model, self.questions.store.redactor.version)
        return repr((rules, model))

    def find(self, database: duckdb.DuckDBPyConnection) -> None:
        """Fills `landed.own_signals` and `landed.own_metrics`."""
        run_script(database, "create_own_signals")
        patterns.find_patterns(database, self.signals)
        if self.questions:
            self.questions.add_signals(database)


def retry_unanswered(database: duckdb.DuckDBPyConnection) -> None:
    """Counts as changed the sessions that the last build could not ask about."""
    run_script(database, "retry_unanswered")
