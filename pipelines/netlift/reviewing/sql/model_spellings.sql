select model from landed.events
where model is not null
union
select model from landed.sessions
where model is not null
