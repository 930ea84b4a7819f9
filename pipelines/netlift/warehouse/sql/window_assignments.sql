with with_entry as (
    select
        assignments.session_id,
        assignments.component,
        assignments.experiment,
        assignments.arm,
        assignments.unit,
        assignments.split::varchar as split,
        assignments.propensity::double as propensity,
        -- When the user joined: the split that held then or, with no split logged, the week.
        case
            when assignments.split is null
                then (min(sessions.week) over (
                    partition by
                        sessions.user_key, assignments.component, assignments.experiment,
                        assignments.propensity
                ))::varchar
            else first(assignments.split::varchar) over (
                partition by sessions.user_key, assignments.component, assignments.experiment
                order by sessions.started_at, sessions.session_id
            )
        end as entry
    from assignments
    inner join known_sessions as sessions on assignments.session_id = sessions.session_id
)

select with_entry.* from with_entry
inner join window_sessions on with_entry.session_id = window_sessions.session_id
