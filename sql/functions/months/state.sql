-- A month is present, or absent: retired, dropped, emptied, detached or partly restored.

-- Why final_db lacks the tweets of a month, and the files that hold them. The state is NULL if it does not.
CREATE OR REPLACE FUNCTION _month_state(p_month date, OUT state text, OUT file_ids integer[])
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_table pg_class;
    v_has_rows boolean;
BEGIN
    IF EXISTS (SELECT FROM _retired_months WHERE month = p_month) THEN
        state := 'retired';  -- file_ids stays NULL, since listing those of many months would slow every run.
        RETURN;
    END IF;

    SELECT * INTO v_table FROM pg_class
    WHERE relname = _partition_name(p_month) AND relnamespace = quote_ident(current_schema())::regnamespace;

    -- The catalog's count of rows needs no lock, so a monitor does not wait for a VACUUM FULL. TRUNCATE resets it.
    v_has_rows := v_table.relispartition AND v_table.reltuples > 0;
    IF v_table.relispartition AND NOT v_has_rows THEN
        -- We ask the partition itself, since final_db may not show a new one yet. Naming final_db locks that first.
        -- Without LIMIT, Citus would fetch the whole month.
        EXECUTE format(
            'SELECT EXISTS (SELECT 1 FROM ONLY final_db WHERE FALSE) OR EXISTS (SELECT 1 FROM %I LIMIT 1)',
            v_table.relname
        ) INTO v_has_rows;
    ELSIF v_has_rows IS NOT TRUE THEN
        -- The partition may have been renamed.
        v_has_rows := EXISTS (
            SELECT 1 FROM final_db
            WHERE message_id BETWEEN first_id_at(p_month) AND _last_id_before(p_month + interval '1 month')
            LIMIT 1
        );
    END IF;

    -- A partition that a restore has just made is empty too, but counts as partly restored.
    IF NOT v_has_rows AND NOT EXISTS (
        SELECT FROM _refills JOIN _files USING (file_id) WHERE month = p_month AND partition_file = v_table.relfilenode
    ) THEN
        file_ids := ARRAY(SELECT _files_of_month(p_month));
        state := CASE
            WHEN file_ids = '{}' THEN NULL
            WHEN v_table.relispartition THEN 'emptied'
            WHEN v_table.oid IS NOT NULL THEN 'detached'
            ELSE 'dropped'
        END;
        RETURN;
    END IF;

    file_ids := '{}';
    IF NOT EXISTS (SELECT FROM _refills) THEN
        RETURN;  -- Every hour comes here, and the next query is slow to plan.
    END IF;
    -- A file that is merged again gets another id. An import keeps its own.
    file_ids := ARRAY(
        SELECT DISTINCT f.file_id
        FROM _refills AS r
        -- A join would read all of _files, for each hour of a restore.
        CROSS JOIN LATERAL (SELECT file_id, feed, path, loaded_at FROM _files WHERE file_id = r.file_id OFFSET 0) AS f
        LEFT JOIN _imports AS i ON f.feed = 'import' AND i.source = f.path
        WHERE r.month = p_month AND (f.feed <> 'import' OR f.loaded_at = r.loaded_at OR i.resume_after IS NOT NULL)
    );
    state := CASE WHEN file_ids <> '{}' THEN 'partly restored' END;
END
$$;

-- The files and imports that hold an id of this month, whatever their hour.
CREATE OR REPLACE FUNCTION _files_of_month(p_month date)
RETURNS SETOF integer
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT DISTINCT file_id
    FROM first_id_at(p_month) AS lowest, _last_id_before(p_month + interval '1 month') AS highest, _file_ids
    WHERE bucket BETWEEN _id_bucket(lowest) AND _id_bucket(highest)
        -- Only the first and the last bucket may hold ids of another month.
        AND (bucket > _id_bucket(lowest) OR lowest <= ANY (ids))
        AND (bucket < _id_bucket(highest) OR highest >= ANY (ids));
$$;

-- A month's own hours, and all others with a file that holds one of its ids.
CREATE OR REPLACE FUNCTION _hours_of_month(p_month date)
RETURNS tsmultirange
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT multirange(tsrange(p_month, p_month + interval '1 month')) + coalesce(range_agg(_hour_span(hour)), '{}')
    FROM _files
    WHERE hour IS NOT NULL AND file_id IN (SELECT _files_of_month(p_month));
$$;

-- Refuses to write into a missing month, or else notes the files that it waits for.
CREATE OR REPLACE FUNCTION _guard_missing_month(p_month date, p_may_refill boolean)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_state text;
    v_file_ids integer[];
BEGIN
    SELECT state, file_ids INTO v_state, v_file_ids FROM _month_state(p_month);
    IF v_state IS NULL OR v_state = 'partly restored' THEN
        RETURN;
    ELSIF v_state IN ('detached', 'retired') OR NOT p_may_refill THEN
        RAISE 'the partition for the tweets of % was %', to_char(p_month, 'YYYY-MM'), v_state
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = _way_back(p_month, v_state, v_file_ids);
    END IF;
    -- Note the files to wait for. Otherwise the month would count as whole as soon as it has one row.
    INSERT INTO _refills SELECT p_month, file_id, loaded_at FROM _files WHERE file_id IN (SELECT unnest(v_file_ids));
END
$$;

-- A run over a month that final_db lacks is no success, unless that month is retired.
CREATE OR REPLACE FUNCTION _report_missing_months(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_problems text;
    v_fixes text;
    v_retired text;
BEGIN
    SELECT
        string_agg(problem, chr(10) ORDER BY month) FILTER (WHERE state <> 'retired' AND hours && p_job.hours),
        string_agg(fix, chr(10) ORDER BY month) FILTER (WHERE state <> 'retired' AND hours && p_job.hours),
        string_agg(to_char(month, 'YYYY-MM'), ', ' ORDER BY month) FILTER (WHERE state = 'retired')
    INTO v_problems, v_fixes, v_retired
    FROM missing_months(lower(p_job.span)::date, (upper(p_job.span) - interval '1 hour')::date);

    IF v_retired IS NOT NULL THEN
        RAISE NOTICE 'retired months, whose tweets go to the logs and exports but not to final_db: %', v_retired;
    END IF;
    IF v_problems IS NOT NULL AND p_job.kind = 'reprocess' THEN
        RAISE WARNING USING MESSAGE = v_problems, HINT = _for_client(v_fixes);
    ELSIF v_problems IS NOT NULL THEN
        PERFORM _note_problem(p_job.job_id, v_problems, v_fixes);
    END IF;
END
$$;

-- The statements that bring a missing month back.
CREATE OR REPLACE FUNCTION _way_back(p_month date, p_state text, p_file_ids integer[])
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT CASE p_state
        WHEN 'detached' THEN format(
            'Attach it again: ALTER TABLE %1$I.final_db ATTACH PARTITION %1$I.%2$I FOR VALUES FROM (%3$s) TO (%4$s);',
            current_schema(),
            _partition_name(p_month),
            first_id_at(p_month),
            coalesce(nullif(first_id_at(p_month + interval '1 month'), 9223372036854775807)::text, 'MAXVALUE')
        )
        ELSE 'Load it again: ' || concat_ws(
            ' ',
            -- First, because a restore fails unless the month ends whole.
            string_agg(format('CALL %I.import_table(%L);', current_schema(), path), ' ') FILTER (WHERE feed = 'import'),
            CASE WHEN count(hour) > 0 OR p_state = 'retired' THEN
                format('CALL %I.restore_month(%L);', current_schema(), to_char(p_month, 'YYYY-MM-DD'))
            END
        )
    END
    FROM _files
    WHERE file_id IN (SELECT unnest(p_file_ids));
$$;

-- A month's table, if it was detached from final_db and still has its name.
CREATE OR REPLACE FUNCTION _detached_table(p_month timestamp)
RETURNS regclass
LANGUAGE sql STABLE
AS $$
    SELECT oid FROM pg_class
    WHERE relname = _partition_name(p_month) AND relnamespace = quote_ident(current_schema())::regnamespace
        AND NOT relispartition;
$$;

-- The month whose partition has a day's ids. The first also has all earlier days.
CREATE OR REPLACE FUNCTION _month_of_day(p_day date)
RETURNS date
LANGUAGE plpgsql IMMUTABLE
AS $$
BEGIN
    IF (p_day BETWEEN '0001-01-01' AND id_time(9223372036854775807)) IS NOT TRUE THEN
        RAISE '% is no day of a month of tweets', p_day
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Write it as ''2020-09-01''.';
    END IF;
    RETURN date_trunc('month', greatest(p_day, id_time(0)))::date;
END
$$;

-- Records the months that are whole again, whichever call brought their last hour back.
CREATE OR REPLACE FUNCTION _log_restored_months()
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_news text;
BEGIN
    FOR v_news IN
        WITH whole AS (
            DELETE FROM _refills
            WHERE month = ANY (ARRAY(
                SELECT month FROM (SELECT DISTINCT month FROM _refills OFFSET 0) AS refilled
                WHERE (_month_state(month)).state IS NULL
            ))
            RETURNING month
        )
        INSERT INTO _history (action, state, detail)
        SELECT DISTINCT 'restore', 'done', 'restored ' || to_char(month, 'YYYY-MM') FROM whole
        RETURNING detail
    LOOP
        RAISE NOTICE '%', v_news;
    END LOOP;
END
$$;
