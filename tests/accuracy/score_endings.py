"""Scores `abandonment` and `false_claim` on model-labelled real sessions, as docs/signals.md describes.

python -m tests.accuracy.score_endings WAREHOUSE

The warehouse must hold the sessions in `endings.csv` and `claims.csv`.
An empty label is a session that was not read.
"""

import sys
from pathlib import Path

import duckdb

LABELS = Path(__file__).parent
ENDINGS = """
    select sample, ending, count(value) as measured, sum(value)::integer as flagged
    from read_csv($labels) inner join session_metrics using (session_id)
    where metric = 'abandonment' group by all order by all
"""
CLAIMS = """
    select is_false_claim, count(*) as flagged
    from signals left join read_csv($labels) using (session_id, ts)
    where signal_type = 'false_claim' group by all order by all
"""

if __name__ == "__main__":
    with duckdb.connect(sys.argv[1], read_only=True) as database:
        for query, name in ((ENDINGS, "endings.csv"), (CLAIMS, "claims.csv")):
            database.sql(query, params={"labels": str(LABELS / name)}).show()
