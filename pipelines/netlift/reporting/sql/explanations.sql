-- The metrics add up to the gap, so one that is withheld takes the others with it.
select * from explanations  -- noqa: AM04
where population = $population and component = $component and scope = $scope
qualify
    {{ may_show }}
    and (part != 'metric' or bool_and({{ may_show }}) over (partition by level, other, part))
order by level, other, place
