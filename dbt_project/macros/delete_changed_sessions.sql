{# Clears a mart of the sessions that this build replaces, or that no longer exist. #}
{% macro delete_changed_sessions() %}
    {% set changed = source('landed', 'changed_sessions') %}
    {% if is_incremental() %}
        delete from {{ this }} where session_id in (select session_id from {{ changed }})
    {% endif %}
{% endmacro %}
