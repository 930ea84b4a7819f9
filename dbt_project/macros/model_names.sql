{# One spelling of a model's name. A date stays, so that snapshots stay apart. #}
{% macro without_provider(name) -%}
    {%- set hosts = 'openai|azure|azure_ai|anthropic|google|gemini|models|publishers|vertex_ai|bedrock|converse|invoke'
        ~ '|amazon-bedrock|google-vertex|openrouter|litellm_proxy|litellm|github[_-]copilot|copilot|opencode|x-?ai|meta'
        ~ '|meta-llama|mistral|mistralai|deepseek|deepseek-ai|qwen|dashscope|moonshot|moonshotai|minimax|minimaxai|z-?ai'
        ~ '|zai-org|together_ai|groq|cerebras|deepinfra|fireworks_ai|accounts/fireworks|ollama|ollama_chat|hosted_vllm' -%}
    {%- set bedrock = '(?:(?:[a-z]{2}|apac|global|us-gov)\\.)?' -%}
    {%- set makers = 'anthropic|meta|openai|amazon|mistral|cohere|qwen|google|moonshot|moonshotai|minimax|zai|xai' -%}
    {%- set proprietary = 'claude|gpt-\\d|gemini-|grok-|o[134](?:-|$)' -%}
    {{ replaced('lower(trim(' ~ name ~ '))', [
        ('^arn:aws[^/]*:(?:inference-profile|foundation-model)/', ''),
        ('^(?:(?:' ~ hosts ~ ')/|(?:openai|anthropic|azure|bedrock|google-gla|google-vertex):)+(.)', '\\1'),
        ('^(?:.*/|databricks-)(' ~ proprietary ~ '|' ~ bedrock ~ 'anthropic\\.)', '\\1'),
        ('^' ~ bedrock ~ '(?:' ~ makers ~ ')\\.([a-z])', '\\1'),
        ('^' ~ bedrock ~ 'deepseek\\.', 'deepseek-'),
        ('(.)(?:\\[\\d+[mk]\\]|@default|:latest|:nitro|:floor)$', '\\1'),
        ('^(.*\\d.*|nova.*|command.*)-v?\\d:0(?::\\d+k)?$', '\\1'),
        ('^(claude-.*\\d.*?)-v\\d(@\\d{8})?$', '\\1\\2'),
    ]) }}
{%- endmacro %}

{# Separators are folded only in well-known families: a team's own model_a and model-a may differ. #}
{% macro with_usual_separators(name) -%}
    case
        when starts_with({{ name }}, 'claude') then {{ replaced(name, [
            ('[\\s_.@]+', '-'),
            ('^claude-([4-9](?:-\\d)?)-(opus|sonnet|haiku)', 'claude-\\2-\\1'),
            ('^claude-(opus|sonnet|haiku)-(3(?:-\\d)?)(-|$)', 'claude-\\2-\\1\\3'),
        ]) }}
        when regexp_matches({{ name }}, '^(?:gpt|gemini)[\s_-]?\d') then {{ replaced(name, [
            ('[\\s_@]+', '-'),
            ('^(gpt|gemini)-?', '\\1-'),
            ('^(\\w+-\\d)-(\\d)(-|$)', '\\1.\\2\\3'),
            ('^(gpt.*-20\\d\\d)(\\d\\d)(\\d\\d)$', '\\1-\\2-\\3'),
        ]) }}
        else {{ name }}
    end
{%- endmacro %}

{# The text after each pattern in turn has been replaced. #}
{% macro replaced(text, rules) -%}
    {{ 'regexp_replace(' * (rules | length) }}{{ text }}
    {%- for pattern, replacement in rules %}, '{{ pattern }}', '{{ replacement }}', 'g'){% endfor %}
{%- endmacro %}
