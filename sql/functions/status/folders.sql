-- What status and alerts learn from the folders, which a standby or a read-only transaction cannot look at.

-- Ignored files and pending hours. The older of these are beyond the schedule's lookback.
CREATE OR REPLACE FUNCTION _folder_status()
RETURNS jsonb
LANGUAGE plpgsql
SET enable_nestloop = off  -- Every join is of whole tables, whatever their statistics say.
AS $$
DECLARE
    v_lookback_start date := (now() AT TIME ZONE 'UTC')::date
        - coalesce((SELECT lookback_days FROM schedule), _default_lookback());
    v_status jsonb;
    v_fix text;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        -- COPY needs a table to list the folder into.
        RETURN jsonb_build_object(
            'not_checked',
            CASE WHEN pg_is_in_recovery() THEN 'this is a standby' ELSE 'the transaction is read-only' END
        );
    END IF;
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    v_status := (
        WITH pending AS (
            SELECT hour FROM pg_temp._pending
            EXCEPT
            SELECT hour FROM _hours WHERE error IS NOT NULL
        ),
        older_days AS (
            SELECT hour::date AS day, count(*) AS hours FROM pending WHERE hour < v_lookback_start GROUP BY 1
        ),
        ignored AS (
            SELECT path, feed, named_hour FROM pg_temp._listing WHERE hour IS NULL AND path IS NOT NULL
        ),
        lacking AS (
            SELECT feed, named_hour FROM ignored WHERE named_hour IS NOT NULL
            EXCEPT
            SELECT feed, hour FROM pg_temp._listing WHERE hour IN (SELECT named_hour FROM ignored)
            EXCEPT
            SELECT feed, hour FROM _files WHERE hour IN (SELECT named_hour FROM ignored)
        ),
        needed AS (
            SELECT path FROM ignored JOIN lacking USING (feed, named_hour)
        )
        SELECT jsonb_build_object(
            'pending_hours', (SELECT count(*) FROM pending),
            'older_pending_hours', (SELECT coalesce(sum(hours), 0) FROM older_days),
            'older_pending', to_jsonb(ARRAY(SELECT d FROM older_days AS d ORDER BY day)),
            'ignored_files', (SELECT count(*) FROM ignored),
            'ignored', ARRAY(SELECT path FROM ignored ORDER BY path LIMIT 100),
            'ignored_but_needed_files', (SELECT count(*) FROM needed),
            'ignored_but_needed', ARRAY(SELECT path FROM needed ORDER BY path LIMIT 100)
        )
    );
    PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
    RETURN NULL;
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN v_status;
    WHEN SQLSTATE 'GT004' THEN
        -- With a disk unmounted, the rest of the status is needed all the more.
        GET STACKED DIAGNOSTICS v_fix = PG_EXCEPTION_HINT;
        RETURN jsonb_build_object('error', SQLERRM, 'fix', v_fix);
END
$$;
