-- The lake may hold several classifiers' labels for a message. Those of this run's classifiers stand.
create or replace table landed.labels as
with wanted as (
    select
        session_id, seq, key, digest,
        if(digest in (from referred), getvariable('llm_classifier'), getvariable('default_classifier'))
            as classifier
    from exchanges
)

select
    session_id, seq, classifier, language,
    -- A language model reads what the default cannot, so it covers a first message in any language.
    covered or (classifier != getvariable('llm_classifier')) is true as covered,
    labels.labels
from wanted inner join labels using (session_id, key, digest, classifier)
qualify row_number() over (partition by session_id, seq order by part) = 1;

drop table exchanges;
