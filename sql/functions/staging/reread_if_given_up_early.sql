CREATE OR REPLACE FUNCTION _reread_if_given_up_early(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF EXISTS (
        SELECT FROM pg_temp._staged_files WHERE gave_up AND NOT _has_too_many_bad(rejected + repaired, rows + rejected)
    ) THEN
        PERFORM _stage_hours(ARRAY[p_hour], p_may_give_up => FALSE);
    END IF;
END
$$;

COMMENT ON FUNCTION _reread_if_given_up_early IS
'The feeder gives up on a file after very many bad records, but a huge file may have that many and be sound.';
