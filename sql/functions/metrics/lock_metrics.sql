CREATE OR REPLACE FUNCTION _lock_metrics(p_mode text DEFAULT 'alone')
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_kind integer := '_stale_hours'::regclass::oid;
BEGIN
    PERFORM _lock_out_install();
    CASE p_mode
        WHEN 'alone' THEN PERFORM pg_advisory_xact_lock(v_kind, 0);
        WHEN 'counting' THEN PERFORM pg_advisory_xact_lock_shared(v_kind, 0);
        -- Hours share their users and places, so two writers would deadlock.
        WHEN 'writing' THEN PERFORM pg_advisory_xact_lock(v_kind, 1);
    END CASE;
END
$$;

COMMENT ON FUNCTION _lock_metrics IS
'Claims the metrics until the commit: alone, or for counting beside others, who then take turns at writing.';
