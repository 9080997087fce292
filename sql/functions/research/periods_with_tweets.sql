CREATE OR REPLACE FUNCTION _periods_with_tweets(p_unit text, p_span tsrange)
RETURNS SETOF timestamp
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_length interval := ('1 ' || p_unit)::interval;
    v_range record;
    v_start timestamp;
    v_id bigint;
    v_periods timestamp[];
BEGIN
    FOR v_range IN SELECT * FROM _id_ranges(lower(p_span), upper(p_span)) LOOP
        v_periods := v_periods || ARRAY(
            SELECT DISTINCT date_trunc(p_unit, epoch_time(tweet_date)) FROM final_db
            WHERE message_id BETWEEN v_range.first_id AND v_range.last_id
                AND _is_off_time(message_id, tweet_date) AND _date_is_within(tweet_date, lower(p_span), upper(p_span))
        );
        CONTINUE WHEN v_range.off_time_only;
        -- Hops along the key, one probe a period.
        v_id := v_range.first_id;
        LOOP
            SELECT min(message_id) INTO v_id FROM final_db WHERE message_id BETWEEN v_id AND v_range.last_id;
            EXIT WHEN v_id IS NULL;
            v_start := date_trunc(p_unit, id_time(v_id));
            -- A tweet's time may lie a minute to either side of its id's.
            v_periods := v_periods || (v_start - v_length);
            v_periods := v_periods || v_start;
            v_periods := v_periods || (v_start + v_length);
            EXIT WHEN _last_id_before(v_start + v_length) >= v_range.last_id;
            v_id := first_id_at(v_start + v_length);
        END LOOP;
    END LOOP;
    RETURN QUERY
    SELECT DISTINCT period FROM unnest(v_periods) AS period
    WHERE tsrange(period, period + v_length) && p_span
    ORDER BY 1;
END
$$;

COMMENT ON FUNCTION _periods_with_tweets IS
'Each ''hour'' or ''month'' of a span that has tweets, and some empty neighbours, without reading the archive.';
GRANT EXECUTE ON FUNCTION _periods_with_tweets TO geotweets_reader;
