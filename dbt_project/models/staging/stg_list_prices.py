"""A Python model, because the library matches names by rules that SQL cannot run."""

from netlift.warehouse.prices import ModelName, list_prices


def model(dbt, session):
    dbt.config(materialized="table")
    names = dbt.ref("stg_models").select("model, undated, open_weight is not null").distinct()
    return list_prices(session, [ModelName(*row) for row in names.fetchall()])
