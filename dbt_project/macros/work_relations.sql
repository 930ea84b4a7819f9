{#
    For the models that every build makes anew. dbt's own `view` and `table` build under a second name and
    swap, which in a small build takes longer than the queries. DuckDB replaces a relation in one statement.
    These two run no hooks and check no contract.
#}
{% materialization work_view, adapter='duckdb' %}
    {{ return(replace_relation('view')) }}
{% endmaterialization %}

{% materialization work_table, adapter='duckdb' %}
    {{ return(replace_relation('table')) }}
{% endmaterialization %}

{% macro replace_relation(kind) %}
    {% call statement('main', auto_begin=false) %}
        create or replace {{ kind }} {{ this }} as (
            {{ compiled_code }}
        )
    {% endcall %}
    {{ return({'relations': [this.incorporate(type=kind)]}) }}
{% endmacro %}
