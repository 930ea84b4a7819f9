{# Cues in the wording of a correction. int_text_placeholders keeps them when the text is deleted. #}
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
