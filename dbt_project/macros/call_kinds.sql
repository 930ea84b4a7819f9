{# A call to a tool that changes a file. A harness's own plans, notes and to-do lists are not the work. #}
{% macro is_edit_call(call) -%}
    regexp_matches(
        {{ call }}.tool,
        '(?i)edit(?:$|or|_?file|_?note|_into|_block)|^(?:write|create)$|patch$|replace|apply_?diff|insert_content'
        || '|(?:write|create|update|delete|save)_?(?:to_)?file|file_?write'
    )
    and not regexp_matches({{ call }}.tool, '(?i)credit|dispatch')
    and not regexp_matches(coalesce({{ call }}.arguments, ''), '"command": ?"view"')
    and not regexp_matches(
        coalesce({{ call }}.path, ''),
        '\.claude[/\\](?:plans|projects)[/\\]|\.copilot[/\\]session-state[/\\]|(?:opencode|\.qwen)[/\\]plans[/\\]'
    )
{%- endmacro %}

{# A call with which the agent hands in a plan. #}
{% macro is_plan_call(tool) -%}
    coalesce(lower({{ tool }}) in ('exitplanmode', 'exit_plan_mode', 'plan_exit'), false)
{%- endmacro %}
