-- The language model sees the texts alone.
select
    exchanges.session_id,
    exchanges.key,
    exchanges.text,
    exchanges.context,
    exchanges.previous,
    '' as action,
    exchanges.llm_digest as digest
from exchanges
semi join sent_to_llm on exchanges.digest = sent_to_llm.digest
