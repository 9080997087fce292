CREATE OR REPLACE FUNCTION _periods_with_tweets(p_unit text, p_span tsrange)
RETURNS SETOF timestamp
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_length interval := ('1 ' || p_unit)::interval;
    v_from timestamp := coalesce(lower(p_span), '-infinity');
    v_to timestamp := coalesce(upper(p_span), 'infinity');
BEGIN
    RETURN QUERY
    -- Hops along the key, one probe a period.
    WITH RECURSIVE id_periods (start) AS (
        SELECT date_trunc(p_unit, id_time(min(message_id))) FROM final_db
        WHERE message_id >= first_id_at(v_from - v_length)
        UNION
        SELECT (
            SELECT date_trunc(p_unit, id_time(message_id)) FROM final_db
            WHERE message_id >= first_id_at(start + v_length) ORDER BY message_id LIMIT 1
        )
        FROM id_periods WHERE start < v_to
    )
    -- A tweet's time may lie a minute to either side of its id's.
    SELECT period FROM id_periods, generate_series(start - v_length, start + v_length, v_length) AS period
    WHERE period <@ p_span
    UNION
    SELECT date_trunc(p_unit, epoch_time(tweet_date)) FROM final_db
    WHERE _is_off_time(message_id, tweet_date) AND _date_is_within(tweet_date, v_from, v_to)
    ORDER BY 1;
END
$$;

COMMENT ON FUNCTION _periods_with_tweets IS
'Each ''hour'' or ''day'' of a span that has tweets, and some empty neighbours, without reading the archive.';
GRANT EXECUTE ON FUNCTION _periods_with_tweets TO geotweets_reader;
