CREATE OR REPLACE FUNCTION compare(p_other name, p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL)
RETURNS TABLE (change text, column_name text, rows bigint, example_id bigint)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_theirs regclass := format('%I.final_db', p_other);
    v_span tsrange := _day_span(p_first_day, p_last_day);
    v_ids text := format('message_id BETWEEN %s AND %s', first_id_at(lower(v_span)), _last_id_before(upper(v_span)));
    v_differing_columns text := (
        SELECT string_agg(format('CASE WHEN a.%1$I IS DISTINCT FROM b.%1$I THEN %1$L END', attname), ', ')
        FROM pg_attribute
        WHERE attrelid = 'final_db'::regclass AND attnum > 1 AND NOT attisdropped
    );
BEGIN
    PERFORM _warn_of_missing_months(lower(v_span), upper(v_span));
    IF first_id_at(lower(v_span)) = 0 THEN
        -- The serial ids of the first years are below 2^38, and do not tell their day.
        v_ids := format(
            '%1$s AND message_id >= %2$s OR message_id < %2$s AND (tweet_date BETWEEN %3$s AND %4$s) IS NOT FALSE',
            v_ids, 1::bigint << 38, as_epoch(lower(v_span)), as_epoch(upper(v_span)) - 1
        );
    END IF;

    -- A differing row counts once without a column, and if it changed, once for each such column.
    FOR change, column_name, rows, example_id IN EXECUTE format(
        $query$
            WITH differing AS (
                SELECT
                    message_id,
                    CASE
                        WHEN a.message_id IS NULL THEN 'added'
                        WHEN b.message_id IS NULL THEN 'removed'
                        ELSE 'changed'
                    END AS change,
                    array_remove(ARRAY[%1$s], NULL) AS columns
                FROM (SELECT * FROM final_db WHERE %2$s) AS a
                FULL JOIN (SELECT * FROM %3$s WHERE %2$s) AS b USING (message_id)
                WHERE ROW(a.*) IS DISTINCT FROM ROW(b.*)
            )
            SELECT change, column_name, count(*), min(message_id)
            FROM differing, unnest(NULL::text || CASE change WHEN 'changed' THEN columns END) AS column_name
            GROUP BY 1, 2
            ORDER BY 1, 2 NULLS FIRST
        $query$,
        v_differing_columns, v_ids, v_theirs
    ) LOOP
        RETURN NEXT;
    END LOOP;
END
$$;

COMMENT ON FUNCTION compare IS
'How another copy''s final_db differs from ours, among the ids of these days. No rows means not at all.';
GRANT EXECUTE ON FUNCTION compare TO geotweets_reader;
