CREATE OR REPLACE FUNCTION missing_months(p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL)
RETURNS TABLE (month date, state text, hours tsrange, problem text, fix text)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
    WITH RECURSIVE months (month) AS (
        -- Hops from each month with ids to the next.
        SELECT date_trunc('month', id_time(first_id_at(lower(_day_span(p_first_day, p_last_day)))))::date
        UNION ALL
        SELECT greatest(following, date_trunc('month', id_time(greatest(found.bucket, 0) << 38)))::date
        FROM
            months,
            CAST(month + interval '1 month' AS timestamp) AS following,
            LATERAL (
                SELECT bucket FROM _file_ids WHERE bucket >= _id_bucket(first_id_at(following)) ORDER BY bucket LIMIT 1
            ) AS found
        WHERE following < upper(_day_span(p_first_day, p_last_day)) AND following <= id_time(9223372036854775807)
    ), neighbours AS (
        -- A tweet's time may lie just outside the month of its id.
        SELECT month FROM _retired_months AS r, _day_span(p_first_day, p_last_day) AS span
        WHERE NOT tsrange(month, month + interval '1 month') && span AND EXISTS (
            SELECT FROM _retired_buckets AS b
            WHERE b.month = r.month AND b.hour >= lower(span) AND b.hour < upper(span)
        )
    )
    SELECT
        month,
        m.state,
        hours,
        format('final_db lacks tweets of %s: its partition was %s', to_char(month, 'YYYY-MM'), m.state),
        _way_back(month, m.state, m.file_ids)
    FROM
        (TABLE months UNION TABLE neighbours) AS candidates,
        -- The first partition also has the serial ids of all earlier months.
        tsrange(CASE WHEN first_id_at(month) > 0 THEN month END, month + interval '1 month') AS hours,
        _month_state(month) AS m
    WHERE (hours && _day_span(p_first_day, p_last_day) OR month IN (TABLE neighbours)) AND m.state IS NOT NULL
    ORDER BY month;
$$;

COMMENT ON FUNCTION missing_months IS
'The months of these days whose tweets were loaded but are not in final_db: why, and the way back.';
GRANT EXECUTE ON FUNCTION missing_months TO geotweets_reader;
