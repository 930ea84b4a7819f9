-- Covariates on which a level still differs from the others after adjustment.
select distinct
    population,
    component,
    scope,
    level,
    split_part(covariate, '=', 1) as covariate
from balance
where flagged
order by all
