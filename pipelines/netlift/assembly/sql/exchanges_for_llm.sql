-- The language model sees the texts alone.
select
    session_id,
    key,
    text,
    context,
    previous,
    '' as action,
    llm_digest as digest
from exchanges
where exchanges.digest in (from sent_to_llm)  -- noqa: RF03
