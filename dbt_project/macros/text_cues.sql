{# Cues in the wording of a message. int_text_placeholders keeps them when the text is deleted. #}
{% macro undoes(text) -%}
    regexp_matches(
        {{ text }},
        '(?i)\b(?:undo|revert|roll ?back|deshaz|revierte|desfa[zç]|revert[ea])'
        || '|(?:put|change) (?:it|that) back'
        || '|撤销|撤回|回滚|回退|还原|改回|元に戻|откати|верни'
    )
{%- endmacro %}

{% macro says_again(text) -%}
    regexp_matches(
        {{ text }},
        '(?i)\b(?:still|again|already (?:said|told)|i told you|sigue|otra vez|ainda|de novo)\b'
        || '|还是|仍然|依然|又|说过|まだ|また|опять|снова|вс[её] ещ[её]'
    )
{%- endmacro %}

{# The user lets the agent carry out what it proposed. #}
{% macro goes_ahead(text) -%}
    regexp_matches(
        {{ text }},
        '(?i)\b(?:go ahead|go for it|proceed|approved|(?:implement|execute|build) (?:it|that|this|(?:the|your) plan))\b'
    )
{%- endmacro %}

{# A sender's summary of a shell error speaks of a test, build or check. #}
{% macro names_check(text) -%}
    regexp_matches(
        {{ text }},
        '(?i)\b(?:\w*tests?|jest|build|compil\w+|\w*lint\w*|\w*checks?|mypy|tsc|ruff|AssertionError)\b|\d+ failed'
    )
{%- endmacro %}

{# The agent says that a failure was there before its work, or has nothing to do with it. #}
{% macro disowns_failure(text) -%}
    regexp_matches(
        {{ text }},
        '(?i)\b(?:pre-?existing|unrelated|not related to|existing\b[^.\n]{0,60}\b(?:fail\w*|timeouts?))\b'
    )
{%- endmacro %}
