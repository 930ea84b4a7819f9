-- The lake may hold several classifiers' labels for a message. Keep those of this run's classifiers.
create or replace table landed.labels as
with routed as (
    select
        *,
        digest in (from sent_to_llm) as is_sent
    from exchanges
),

wanted as (
    select
        session_id,
        seq,
        key,
        if(is_sent, llm_digest, digest) as digest,
        if(is_sent, getvariable('llm_classifier'), getvariable('default_classifier')) as classifier
    from routed
)

select
    wanted.session_id,
    wanted.seq,
    wanted.classifier,
    labels.language,
    -- A language model reads what the default cannot, so it covers a first message in any language.
    labels.covered or (wanted.classifier != getvariable('llm_classifier')) is true as covered,
    labels.labels
from wanted
inner join labels
    on
        wanted.session_id = labels.session_id and wanted.key = labels.key
        and wanted.digest = labels.digest and wanted.classifier = labels.classifier
qualify row_number() over (partition by wanted.session_id, wanted.seq order by labels.part) = 1;

drop table exchanges;
