-- Ordinary tables only: a view or a virtual table could run without end.
select name from sqlite_master
where type = 'table' and rootpage > 0
