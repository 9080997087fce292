-- Walks through the archive a month or a period at a time, so that no statement reads or locks all of it.

CREATE OR REPLACE FUNCTION _id_ranges(p_from timestamp, p_to timestamp, p_slice_pages integer DEFAULT NULL)
RETURNS TABLE (first_id bigint, last_id bigint, off_time_only boolean)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
SET jit = off
AS $$
    WITH starts AS (
        SELECT _first_near_id(p_from) AS id
        UNION
        SELECT id
        FROM
            _partitions() AS p
            JOIN pg_class AS c ON c.oid = p.partition,
            -- A coordinator has no statistics of the workers' rows, so it asks for those that matter.
            CAST(CASE
                WHEN p_slice_pages IS NULL OR NOT _is_distributed() THEN c.relpages
                WHEN upper(ids) > _first_near_id(p_from) AND lower(ids) <= _last_near_id(p_to)
                    THEN _bytes_of(p.partition) / current_setting('block_size')::integer
            END AS numeric) AS pages,
            greatest(ceil(pages / p_slice_pages), 1) AS slices,
            generate_series(0, slices::integer - 1) AS slice,
            LATERAL (SELECT lower(ids) + coalesce((upper(ids) - lower(ids)) / slices::bigint * slice, 0)) AS s (id)
        WHERE id BETWEEN _first_near_id(p_from) AND _last_near_id(p_to)
    )
    SELECT id, coalesce(lead(id) OVER (ORDER BY id) - 1, _last_near_id(p_to)), FALSE FROM starts
    UNION ALL
    SELECT *, TRUE FROM _off_time_ranges(p_from, p_to)
    ORDER BY 1;
$$;

COMMENT ON FUNCTION _id_ranges IS
'Where the tweets of these times lie, in id order: a partition at a time, or a slice of about so many pages.';
GRANT EXECUTE ON FUNCTION _id_ranges TO geotweets_reader;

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

CREATE OR REPLACE FUNCTION _tweets_after(p_times bigint[], p_limit integer)
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT first_id_at(epoch_time(unnest(p_times))));
BEGIN
    -- A statement each, since Citus cannot join final_db laterally.
    FOR v_place IN 2..cardinality(v_ids) LOOP
        RETURN QUERY
        SELECT * FROM final_db WHERE message_id >= v_ids[v_place - 1] AND message_id < v_ids[v_place]
        ORDER BY message_id LIMIT p_limit;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _tweets_after IS
'The first tweets between each of these times, in epoch milliseconds, and the next.';
GRANT EXECUTE ON FUNCTION _tweets_after TO geotweets_reader;
