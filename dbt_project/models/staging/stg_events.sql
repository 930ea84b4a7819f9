with events as (
    select * from {{ source('landed', 'events') }}
),

-- Grouped, so that DuckDB knows that it may drop the join for a reader who needs no model.
models as (
    select
        spelling,
        any_value(model) as model
    from {{ ref('stg_models') }}
    group by spelling
)

select
    -- A fact that landing adds reaches the later models with no change here.
    events.* exclude (model, is_shell, is_poll),  -- noqa: AM04, RF02
    models.model,
    coalesce(events.is_poll, false) as is_poll,
    coalesce(events.is_shell, false) and not coalesce(events.is_poll, false) as is_shell,
    events.thread = 'main' as is_main,
    events.kind = 'message' and coalesce(events.author = 'human', false) as is_human,
    events.kind = 'call' or coalesce(events.author = 'agent', false) as is_agent
from events
left join models on events.model = models.spelling
