CREATE OR REPLACE FUNCTION _lock_metrics()
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT _lock_out_install();
    SELECT pg_advisory_xact_lock('_stale_hours'::regclass::oid::integer, 0);
$$;

COMMENT ON FUNCTION _lock_metrics IS 'Claims the metrics until the commit, so that two refreshes take turns.';
