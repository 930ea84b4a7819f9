{#
    The kinds of check that an agent's message says have passed: test, build, lint, types, or any.

    A sentence with a hope, a condition or a limit claims nothing. Nor does a message that owns up to a failure.
    Where the text was deleted, its placeholder lists the kinds.
#}
{% macro claimed_checks(text) -%}
    {%- set subjects = {
        'test': 'tests?|test suites?|suite|specs|pytest|jest|vitest',
        'build': 'builds?|compilation',
        'lint': 'lint(?:er|ers|ing)?|eslint|ruff|clippy',
        'types': 'type[- ]?check(?:s|er|ing)?|mypy|tsc',
        'any': 'all(?: the)? checks|the checks?',
    } -%}
    {%- set passes = '[`*:]*(?: (?:and|&) \w+)?(?: (?:is|are|was|were|has|have|now|all|still|also|both|runs?|ran))*'
        ~ ' [`*]*(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|successful(?:ly)?|green|clean(?:ly)?)\b' -%}
    {%- set hedges = "(?i)\\b(?:should|would|will|could|may|might|must|if|once|until|when|whether|unless|hope\\w*"
        ~ "|expect\\w*|ensure|sure|let me|let['’]s|needs?|going to|to (?:make|get|see|verify|confirm|check)"
        ~ "|not|no tests?|none|never|cannot|only|other|some|most|rest|remaining|except|before|earlier|previously"
        ~ "|individually|isolation)\\b|n['’]t\\b|['’]ll\\b|\\?|\\[ \\]" -%}
    {%- set no_failure = "(?i)\\b(?:0|no|zero|without(?: any)?|fix\\w*|resolv\\w+|previously|formerly|was|were)"
        ~ "(?: [\\w'`./-]+){0,3}? (?:fail|error|broken)\\w*(?: (?:or|and) (?:fail|error)\\w*)?" -%}
    {%- set failure = "(?i)\\b(?:fail(?:s|ed|ing|ures?)?|pre-?existing|unrelated|flaky|broken|timed out"
        ~ "|remaining (?:\\w+ )?(?:errors?|issues?|warnings?)|(?:errors?|issues?) remain\\w*)\\b|❌" -%}
    case
        when starts_with({{ text }}, '[TEXT]') then regexp_extract_all({{ text }}, '\[passed (\w+)\]', 1)
        when not regexp_matches({{ text }}, '(?i)pass|succe|green|clean|compiles') then []
        when regexp_matches(
            regexp_replace({{ text }}, {{ text_literal(no_failure) }}, '', 'g'), {{ text_literal(failure) }}
        ) then []
        else list_sort(list_distinct(flatten(list_transform(
            regexp_extract_all({{ text }}, '(?:[^.!\n]|\.\S)+'),
            lambda sentence: if(regexp_matches(sentence, {{ text_literal(hedges) }}), [], [
                {%- for kind, subject in subjects.items() %}
                if(regexp_matches(sentence, {{ text_literal('(?i)\\b(?:' ~ subject ~ ')' ~ passes) }}), '{{ kind }}', null),
                {%- endfor %}
                if(regexp_matches(sentence, '(?i)\b(?:compiles|compiled) (?:clean|success|fine|without)'), 'build', null)
            ])
        ))))
    end
{%- endmacro %}
