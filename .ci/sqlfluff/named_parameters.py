"""Teaches SQLFluff DuckDB's named parameters: it reads `$1`, but not `$name`.

SQLFluff imports this file before it reads any SQL, because `pipelines/.sqlfluff` names the folder.
"""

from sqlfluff.dialects.dialect_duckdb import duckdb_dialect

(matcher,) = (each for each in duckdb_dialect.lexer_matchers if each.name == "dollar_numeric_literal")
matcher.__init__(matcher.name, r"\$\w+", matcher.segment_class, segment_kwargs=matcher.segment_kwargs)
