CREATE OR REPLACE PROCEDURE reprocess_hour(p_hour anycompatible)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(@schema@._open_job('reprocess', 1, @schema@._hour_span(@schema@._utc(p_hour))));
END
$$;

COMMENT ON PROCEDURE reprocess_hour IS 'Merges one hour again: changed or not, removals included.';
GRANT EXECUTE ON PROCEDURE reprocess_hour TO geotweets_operator;
