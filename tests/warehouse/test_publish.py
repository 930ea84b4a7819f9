"""Opening the published warehouse."""

import duckdb

from netlift.warehouse.publish import open_warehouse


def test_an_earlier_releases_warehouse_shows_null_in_the_columns_that_it_lacks(workspace):
    workspace.create()
    with duckdb.connect(workspace.warehouse) as database:
        database.execute("create table leaderboard as select 'atlas' as level")
    with open_warehouse(workspace) as database:
        assert database.sql("select level, overall_version from leaderboard").fetchall() == [("atlas", None)]
