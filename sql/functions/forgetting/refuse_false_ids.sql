CREATE OR REPLACE FUNCTION _refuse_false_ids(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql IMMUTABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_wrong bigint := (
        SELECT min(place) FROM unnest(p_ids) WITH ORDINALITY AS given (id, place) WHERE (id > 0) IS NOT TRUE
    );
BEGIN
    IF v_wrong IS NOT NULL THEN
        RAISE 'entry % of the list is no tweet id', v_wrong
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Ids are positive, and never NULL.';
    END IF;
END
$$;

COMMENT ON FUNCTION _refuse_false_ids IS 'Fails unless each entry can be the id of a tweet.';
