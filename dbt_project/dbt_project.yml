name: netlift
profile: netlift
require-dbt-version: ">=1.11.0"

flags:
  send_anonymous_usage_stats: false

seeds:
  netlift:
    # A seed's columns may have changed since the last build.
    +full_refresh: true

models:
  netlift:
    # These two layers see only the sessions that changed.
    staging:
      +schema: staging
      +materialized: work_view
    intermediate:
      +schema: intermediate
      +materialized: work_view
    # Marts hold all history. The delete and the append share a transaction, so a build can be repeated.
    marts:
      +materialized: incremental
      +incremental_strategy: append
      +on_schema_change: fail
      +pre-hook: "{{ delete_changed_sessions() }}"
      +contract: {enforced: true}
