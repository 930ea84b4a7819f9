-- Longest first, so that a name is masked before any name that it contains.
select level
from leaderboard
group by level
having not bool_or({{ may_show }})
order by length(level) desc, level asc
