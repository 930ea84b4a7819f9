create or replace table landed.own_signals (
    session_id varchar, seq bigint, signal_type varchar, polarity integer, detector varchar,
    confidence double, evidence varchar
);
create or replace table landed.own_metrics (session_id varchar, metric varchar, value double);
create or replace table state.unanswered (session_id varchar);
