-- What verify compares for one hour: its files with the listing, the logs, the export and final_db.

-- Reads one hour again, and compares it with all that was made from it.
CREATE OR REPLACE FUNCTION _hour_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
AS $$
DECLARE
    v_found jsonb[];
BEGIN
    v_found := ARRAY(SELECT to_jsonb(f) FROM _listing_findings(_hour_span(p_hour)) AS f);
    IF EXISTS (SELECT FROM pg_temp._listing JOIN _files USING (hour, path) WHERE hour = p_hour) THEN
        PERFORM _stage_hour(p_hour);
        v_found := v_found || ARRAY(
            SELECT to_jsonb(f)
            FROM pg_temp._staged_files AS s, _version_findings(s.path, (s.size, s.mtime_ns, s.checksum)) AS f
            WHERE s.error IS NULL AND s.path NOT IN (SELECT unnest(v_found) ->> 'subject')
        );
    END IF;

    -- Only the files that were loaded can tell what else is wrong.
    IF v_found = '{}' AND EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        CALL merge_hour(p_hour);
        -- In this order: the plan behind _row_findings adds rows of other hours to the staging. It also ends an
        -- unfinished erasure, so that the logs count forgotten tweets as the staging does.
        v_found := ARRAY(SELECT to_jsonb(f) FROM _export_findings(p_hour) AS f);
        v_found := v_found || ARRAY(SELECT to_jsonb(f) FROM _row_findings(p_hour) AS f);
        v_found := v_found || ARRAY(SELECT to_jsonb(f) FROM _log_findings(p_hour) AS f);
    END IF;
    RETURN QUERY SELECT f ->> 'problem', f ->> 'subject', f ->> 'detail' FROM unnest(v_found) AS f;
EXCEPTION WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
    PERFORM _list_files(_hour_span(p_hour));
    RETURN QUERY SELECT f.problem, f.subject, f.detail FROM _listing_findings(_hour_span(p_hour)) AS f;
    IF NOT FOUND THEN
        RETURN QUERY SELECT 'unreadable', _hour_label(p_hour), SQLERRM;
    END IF;
END
$$;

-- Compares the listed files of these hours with those that were loaded. Of a touched one, only the bytes can tell.
CREATE OR REPLACE FUNCTION _listing_findings(p_span tsrange)
RETURNS TABLE (hour timestamp, problem text, subject text, detail text)
LANGUAGE plpgsql STABLE
AS $$
#variable_conflict use_column
DECLARE
    v_since timestamp := lower(p_span);
    v_until timestamp := upper(p_span);
BEGIN
    RETURN QUERY
    SELECT hour, 'not loaded', c.path::text, coalesce(h.error, 'it is new or changed')
    FROM _pending() AS c LEFT JOIN _hours AS h USING (hour)
    WHERE hour >= v_since AND hour < v_until AND c.reason = 'changed';

    RETURN QUERY
    SELECT
        hour,
        CASE WHEN _is_hidden(path) THEN 'extra file' WHEN month IS NULL THEN 'not checked' ELSE 'lost file' END,
        path::text,
        CASE
            WHEN _is_hidden(path) THEN 'it is hidden, so it no longer counts'
            WHEN month IS NULL THEN 'it is gone, so its hour cannot be merged again'
            ELSE 'it is gone, and was the only source of retired tweets of ' || to_char(month, 'YYYY-MM')
        END
    FROM (
        SELECT hour, path, (SELECT month FROM _lost_files(_hour_span(f.hour)) AS lost WHERE lost.path = f.path)
        FROM _files AS f
        WHERE hour >= v_since AND hour < v_until
            AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE (l.hour, l.path) = (f.hour, f.path))
        OFFSET 0
    ) AS gone;
END
$$;

-- Compares a file, as it was just read or hashed, with the version that was loaded.
CREATE OR REPLACE FUNCTION _version_findings(p_path text, p_version _file_version)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql STABLE
AS $$
    SELECT
        CASE WHEN is_altered THEN 'altered file' ELSE 'not loaded' END,
        p_path,
        CASE
            WHEN is_altered THEN 'it has the size and mtime that were loaded, but other bytes'
            ELSE 'it is new or changed'
        END
    FROM _files AS f, _is_altered(p_path, p_version) AS is_altered
    WHERE f.path = p_path AND NOT _is_same_version(p_version, (f.size, f.mtime_ns, f.checksum));
$$;

-- Compares the staged files with what the logs say of them.
CREATE OR REPLACE FUNCTION _log_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT 'altered log', f.path, 'it differs from the file in its ' || part.name
    FROM _files AS f
    JOIN pg_temp._staged_files AS s USING (path)
    CROSS JOIN LATERAL (
        VALUES
            ('counts', (f.read, f.kept, f.rejected, f.repaired)
                = (s.rows + s.rejected, s.kept, s.rejected, s.repaired)),
            ('rejects', s.rejected + s.repaired = (SELECT count(*) FROM _bad_records WHERE file_id = f.file_id)),
            ('ids', NOT EXISTS (
                SELECT
                FROM (SELECT * FROM _file_ids WHERE file_id = f.file_id) AS logged
                FULL JOIN (SELECT * FROM pg_temp._staged_ids WHERE file_rank = s.file_rank) AS staged USING (bucket)
                WHERE CASE
                    WHEN logged.ids = staged.ids THEN FALSE
                    ELSE ARRAY(SELECT unnest(logged.ids) ORDER BY 1) <> ARRAY(SELECT unnest(staged.ids) ORDER BY 1)
                END
            ))
    ) AS part (name, agrees)
    WHERE NOT part.agrees
    UNION ALL
    SELECT 'altered log', _hour_label(p_hour), 'hour_status lacks the hour'
    WHERE NOT EXISTS (SELECT FROM _hours WHERE hour = p_hour);
$$;

-- Compares the staged hour with its export. Either format will do: the setting may have changed since the load.
CREATE OR REPLACE FUNCTION _export_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
AS $$
DECLARE
    v_format text := (SELECT export_format FROM settings);
    v_path text;
BEGIN
    -- Nearly always, one program shows that all is well.
    IF v_format = 'csv' AND _has_just_its_csv(p_hour)
        OR v_format = 'csv.gz' AND NOT _export_differs(_export_path(p_hour, 'csv'), _export_path(p_hour, 'csv.gz')) THEN
        RETURN;
    END IF;
    FOR v_path IN SELECT path FROM _export_files(ARRAY[p_hour]) WHERE is_export LOOP
        RETURN QUERY SELECT 'altered export', v_path, 'it is not the merge of its hour''s files'
        WHERE _export_differs(v_path);
    END LOOP;
    IF NOT FOUND AND v_format <> 'off' THEN
        RETURN QUERY SELECT 'missing export', _export_path(p_hour, v_format), CASE
            WHEN p_hour IN (SELECT hour FROM _owed_exports) THEN 'exports were off; the next run writes it'
            ELSE 'its hour is loaded'
        END;
    END IF;
END
$$;

-- Whether the staged hour's only export is a CSV that holds it. Starting Python would be most of a small hour's check.
CREATE OR REPLACE FUNCTION _has_just_its_csv(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _write_merged_csv(_shell_words(
        'sh', '-c', 'test -f "$0" && test ! -e "$0.gz" && exec cmp -s - "$0"', _export_path(p_hour, 'csv')
    ));
    RETURN TRUE;
EXCEPTION WHEN external_routine_exception THEN
    RETURN FALSE;
END
$$;

-- Compares the staged hour with final_db.
CREATE OR REPLACE FUNCTION _row_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT _erase_forgotten_and_plan(p_hour);
    SELECT
        CASE change WHEN 'add' THEN 'missing row' WHEN 'change' THEN 'altered row' ELSE 'extra row' END,
        message_id::text,
        CASE change
            WHEN 'add' THEN 'the files have it, and final_db does not'
            WHEN 'remove' THEN 'its file no longer has it'
            ELSE (
                SELECT 'it differs from its file in ' || string_agg(name, ', ')
                FROM ROWS FROM (json_each_text(to_json(f)), json_each_text(to_json(c.tweet)))
                    AS pair (name, stored, same_name, filed)
                WHERE stored IS DISTINCT FROM filed
            )
        END
    FROM pg_temp._changes AS c
    LEFT JOIN _stored_rows(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change = 'change')) AS f
        USING (message_id)
    ORDER BY c.message_id;
$$;
