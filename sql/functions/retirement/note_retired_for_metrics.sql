CREATE OR REPLACE FUNCTION _note_retired_for_metrics(p_buckets bigint[])
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    INSERT INTO _stale_hours
    SELECT DISTINCT hour FROM _retired_buckets, settings WHERE bucket = ANY (p_buckets) AND track_changes;
$$;

COMMENT ON FUNCTION _note_retired_for_metrics IS 'Notes the hours that a change to these retired ids may touch.';
