with sessions as (
    select * from {{ ref('stg_sessions') }}
),

events as (
    select * from {{ ref('stg_events') }}
),

own_prices as (
    select distinct * exclude (spelling) from {{ ref('stg_models') }}
),

list_prices as (
    select * from {{ ref('stg_list_prices') }}
),

activity as (
    select * from {{ ref('int_activity') }}
),

assignments as (
    select * from {{ ref('int_assignments') }}
    where component = 'model'
),

{% set counts = ['input', 'output', 'cache_read', 'cache_write', 'cache_write_1h'] %}
usage as (
    select
        sessions.session_id,
        false as is_total,
        coalesce(events.model, sessions.declared_model) as model,
        coalesce(events.ts, sessions.started_at) as ts,
        coalesce(events.service_tier, 'standard') as service_tier,
        {% for name in counts %}
            coalesce(events.{{ name }}_tokens, 0) as {{ name }}_tokens,
        {% endfor %}
        events.cost_usd
    from events
    inner join sessions on events.session_id = sessions.session_id
    where coalesce(events.input_tokens, events.output_tokens, events.cost_usd) is not null
    union all
    select
        sessions.session_id,
        true as is_total,
        coalesce(assignments.arm, sessions.declared_model, activity.first_model) as model,
        sessions.started_at as ts,
        'standard' as service_tier,
        {% for name in counts %}
            coalesce(sessions.{{ name }}_tokens, 0) as {{ name }}_tokens,
        {% endfor %}
        null as cost_usd
    from sessions
    left join activity on sessions.session_id = activity.session_id
    left join assignments on sessions.session_id = assignments.session_id
    where sessions.input_tokens is not null and sessions.output_tokens is not null
),

placed as (
    select
        *,
        coalesce(ts::date, current_date) as day,
        coalesce(hour(ts) * 60 + minute(ts), 720) as minute_of_day,
        -- A total of many calls says nothing of how long a prompt was.
        if(is_total, 0, input_tokens + cache_read_tokens + cache_write_tokens) as prompt_tokens,
        greatest(cache_write_tokens - cache_write_1h_tokens, 0) as cache_write_5m_tokens
    from usage
),

priced as (
    select
        placed.*,
        coalesce(own.input_price, listed.input_price) as per_input,
        coalesce(own.output_price, listed.output_price) as per_output,
        coalesce(own.cache_read_price, listed.cache_read_price, if(listed.model is null, null, per_input))
            as per_cache_read,
        coalesce(own.cache_write_price, listed.cache_write_price, per_input) as per_cache_write_5m,
        coalesce(
            own.cache_write_1h_price, own.cache_write_price, listed.cache_write_1h_price, per_cache_write_5m
        ) as per_cache_write_1h
    from placed
    left join own_prices as own on placed.model = own.model
    left join list_prices as listed
        on
            placed.model = listed.model and placed.service_tier = listed.service_tier
            and placed.day >= listed.from_day and placed.day < listed.until_day
            and placed.minute_of_day >= listed.from_minute and placed.minute_of_day < listed.until_minute
            and placed.prompt_tokens > listed.above_tokens and placed.prompt_tokens <= listed.up_to_tokens
),

-- Decimals add up to the same sum in any order.
charged as (
    select
        session_id,
        is_total,
        try_cast(coalesce(
            cost_usd * 1e6,
            {% for name in ['input', 'output', 'cache_read', 'cache_write_5m', 'cache_write_1h'] %}
                {{ '+' if not loop.first }} if({{ name }}_tokens > 0, {{ name }}_tokens * per_{{ name }}, 0)
            {% endfor %}
        ) as decimal(24, 4)) as microdollars
    from priced
)

select
    session_id,
    coalesce(
        -- A part of the cost would pass for the whole, so one call without a price leaves it unknown.
        case
            when bool_and(microdollars is not null) filter (where not is_total)
                then sum(microdollars) filter (where not is_total)
        end,
        max(microdollars) filter (where is_total)
    ) / 1e6 as token_cost
from charged
group by session_id
