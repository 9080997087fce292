CREATE OR REPLACE FUNCTION _retired_tweets(p_call bigint, INOUT p_hours timestamp[], OUT tweets final_db[])
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(SELECT DISTINCT bucket FROM _retired_buckets WHERE hour = ANY (p_hours));
    v_holders timestamp[];
    v_holder record;
    v_read final_db[];
    v_waiting timestamp[] := ARRAY(SELECT _hours_on_their_way_back(p_hours));
BEGIN
    v_holders := ARRAY(SELECT DISTINCT hour FROM _file_ids JOIN _files USING (file_id) WHERE bucket = ANY (v_buckets));
    IF v_holders <> '{}' THEN
        BEGIN
            PERFORM _list_files(tsrange(min(hour), max(hour) + interval '1 hour')) FROM unnest(v_holders) AS hour;
            PERFORM _stage_hours(v_holders);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            TRUNCATE pg_temp._listing;  -- Each hour will find its files gone.
        END;
    END IF;

    FOR v_holder IN
        SELECT hour, array_agg(DISTINCT bucket) AS buckets
        FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (v_buckets) AND hour IS NOT NULL
        GROUP BY hour
        ORDER BY hour
    LOOP
        v_read := _read_retired_winners(p_call, v_holder.hour, v_holder.buckets);
        IF v_read IS NULL THEN
            RAISE WARNING 'the metrics keep older counts, until the files of % give their retired tweets again',
                _hour_label(v_holder.hour);
            v_waiting := v_waiting || ARRAY(SELECT hour FROM _retired_buckets WHERE bucket = ANY (v_holder.buckets));
        END IF;
        tweets := tweets || v_read;
    END LOOP;
    PERFORM _clear_staging();

    INSERT INTO _stale_hours SELECT unnest(p_hours) INTERSECT SELECT unnest(v_waiting);
    p_hours := ARRAY(SELECT unnest(p_hours) EXCEPT SELECT unnest(v_waiting) ORDER BY 1);
END
$$;

COMMENT ON FUNCTION _retired_tweets IS
'Where retirement meets the metrics: the hours that can be counted now, and from the files, their retired tweets.';
