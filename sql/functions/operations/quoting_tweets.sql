CREATE OR REPLACE FUNCTION _quoting_tweets(p_ids bigint[], p_within interval)
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    -- Salzburg may have rounded the quoted id to a double.
    v_spellings bigint[] := p_ids || ARRAY(SELECT _rounded_id(id) FROM unnest(p_ids) AS id);
    v_window tsrange;
BEGIN
    FOR v_window IN SELECT _subset_windows(p_ids, p_within) LOOP
        RETURN QUERY
        SELECT message_id
        FROM final_db
        -- The upper end takes in its whole second and, before November 2010, every serial id.
        WHERE message_id >= first_id_at(lower(v_window))
            AND message_id < first_id_at(greatest(upper(v_window) + interval '1 second', '2010-11-05'))
            AND quoted_status_id = ANY (v_spellings);
    END LOOP;
END
$$;

COMMENT ON FUNCTION _quoting_tweets IS
'The tweets that quote one of these within this time. It reads only that time''s ids.';
GRANT EXECUTE ON FUNCTION _quoting_tweets TO geotweets_reader;
