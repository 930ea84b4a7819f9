with sessions as (
    select * from {{ source('landed', 'sessions') }}
),

categories as (
    select * from {{ source('landed', 'categories') }}
),

models as (
    select * from {{ ref('stg_models') }}
),

task_types as (
    select * from {{ ref('task_types') }}
),

spelled as (
    select
        * exclude (task_type),
        nullif(trim(regexp_replace(lower(task_type), '[\s_/-]+', '_', 'g'), '_'), '') as task_type
    from sessions
)

select
    spelled.* exclude (model, complexity),  -- noqa: AM04, RF02
    models.model as declared_model,
    if(spelled.complexity in ('low', 'medium', 'high'), spelled.complexity, null) as declared_complexity,
    categories.request_seq,
    categories.task_kind,
    coalesce(task_types.task_category, categories.task_category) as task_category
from spelled
left join models on spelled.model = models.spelling
left join task_types on spelled.task_type = task_types.task_type
left join categories on spelled.session_id = categories.session_id
