insert into metrics by name
select
    $metric as metric,
    $description as description,
    $direction as direction,
    $is_rate as is_rate,
    $is_count as is_count,
    false as is_conditional,
    $null_when as null_when,
    0 as weight_coding,
    0 as weight_work,
    0 as weight_chat
