CREATE OR REPLACE FUNCTION _lock_hour(p_hour timestamp, p_wait boolean DEFAULT TRUE)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    -- Each kind of lock is keyed by the table it guards, so copies of the pipeline never collide.
    v_kind integer := '_hours'::regclass::oid;
    v_key integer := _hour_number(lower(_hour_span(p_hour)));
BEGIN
    PERFORM _lock_out_install();
    IF NOT p_wait THEN
        RETURN pg_try_advisory_xact_lock(v_kind, v_key);
    END IF;
    PERFORM pg_advisory_xact_lock(v_kind, v_key);
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _lock_hour IS 'Claims an hour, with its logs and its export, until the commit.';
