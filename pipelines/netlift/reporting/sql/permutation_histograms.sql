select
    population,
    component,
    scope,
    level,
    min(bin_low) as low,
    max(bin_high) as high,
    max(observed) as observed,
    list(draws order by bin_low) as draws
from permutation_nulls
where metric = 'overall'
group by all
