{#
    The kinds of check that an agent's message says have passed: test, build, lint, types, any, or some_tests,
    for tests that it narrows down, as in "the parser tests pass".

    A hope, a condition or a question claims nothing. Nor does a message that owns up to a failure.
    Where the text was deleted, its placeholder lists the kinds.
#}
{% macro claimed_checks(text) -%}
    {%- set tests = '(?:tests?|test suites?|suite|specs|pytest|jest|vitest)' -%}
    {%- set subjects = {
        'test': '(?:^|[^\\w\\s`]|\\b(?:all|the|all \\d+|and|that|now|full|whole|entire|so|every))\\s*[`*]*' ~ tests,
        'some_tests': '\\b' ~ tests,
        'build': '\\b(?:builds?|compilation)',
        'lint': '\\b(?:lint(?:er|ers|ing)?(?: checks?)?|eslint|ruff|clippy)',
        'types': '\\b(?:type[- ]?check(?:s|er|ing)?|mypy|tsc)',
        'any': '(?:^\\W*(?:all|everything|checks)|\\b(?:all|the) checks?)',
    } -%}
    {%- set passes = '[`*:]*(?: (?:and|&)(?: the)? \\w+)?(?: (?:is|are|has|have|now|all|still|also|both|runs?|ran|completed?))*'
        ~ ' [`*]*(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|successful(?:ly)?|green|clean(?:ly)?)\\b' -%}
    {%- set hedged = "(?i)\\b(?:should|would|will|could|may|might|must|if|once|until|when|whether|unless|hope\\w*"
        ~ "|expect\\w*|think|believe|assum\\w+|ensure|sure|let me|let['’]s|needs?|want|goal|going to"
        ~ "|to (?:make|get|see|verify|confirm|check)|only|other|some|most|rest|remaining|before|earlier|you said)\\b"
        ~ "|(?:^\\W*|['’]m |\\bam )(?:re-?)?(?:running|confirming|verifying|checking|doing)\\b"
        ~ "|['’]ll\\b|\\[ \\]|\\d ?(?:/|of|out of) ?\\d|(?:\\b(?:not|no|none|never|cannot)|n['’]t)(?: \\S+){1,7}$" -%}
    {%- set limited = "(?i)\\?|(?:pass\\w*|green|clean)(?: \\w+)?,? (?:if|once|when|unless|except|but|apart|on main"
        ~ "|before|earlier|individually|in isolation)\\b|\\bpass(?:es|ing)? (?:`|(?:an?|the|it|in an?) )"
        ~ "|^\\W*(?:all|everything)(?: is)? (?:clean|succe)|\\b(?:first|second|last|final|another|a|one) (?:test|lint|build) pass\\b" -%}
    {%- set no_failure = "(?i)\\b(?:0|no|zero|without(?: any)?|fix(?:ed|es)|resolved|previously|formerly|was|were)"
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
            regexp_extract_all({{ text }}, '(?:[^.!;—\n]|\.\S)+'),
            lambda sentence: if(regexp_matches(sentence, {{ text_literal(limited) }}), [], [
                {%- for kind, subject in subjects.items() %}
                {%- set compiles = '|\\bcompiles (?:clean|success|fine|without)' if kind == 'build' else '' %}
                {%- set up_to_claim = text_literal('(?i)^.*?(?:' ~ subject ~ passes ~ compiles ~ ')') %}
                if(
                    not regexp_matches(nullif(regexp_extract(sentence, {{ up_to_claim }}), ''), {{ text_literal(hedged) }}),
                    '{{ kind }}',
                    null
                ){{ ',' if not loop.last }}
                {%- endfor %}
            ])
        ))))
    end
{%- endmacro %}
