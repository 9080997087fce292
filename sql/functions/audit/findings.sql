-- What verify compares for one hour: its files with the listing, the logs, the export and final_db.

-- Reads one hour again, and compares it with all that was made from it.
CREATE OR REPLACE FUNCTION _hour_findings(p_hour timestamp, p_listed_at timestamptz)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
AS $$
DECLARE
    v_found jsonb[];
BEGIN
    -- The listing dates from the start of the check, so any sign of a change calls for a new one.
    PERFORM _list_files(_hour_span(p_hour)) FROM _hours WHERE hour = p_hour AND merged_at >= p_listed_at;
    RETURN QUERY SELECT * FROM _listing_findings(p_hour);

    IF NOT FOUND AND EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        CALL merge_hour(p_hour);
        PERFORM _erase_dropped_tweets(p_hour);  -- As a merge would, and so the logs count them as the staging does.
        -- In this order, since the last adds rows of other hours to the staging.
        v_found := ARRAY(SELECT to_jsonb(f) FROM _log_findings(p_hour) AS f);
        v_found := v_found || ARRAY(SELECT to_jsonb(f) FROM _export_findings(p_hour) AS f);
        v_found := v_found || ARRAY(SELECT to_jsonb(f) FROM _row_findings(p_hour) AS f);
        -- A second look at the files starts a program, so it is only for an hour that seems damaged.
        IF v_found <> '{}' AND _relist_if_changed(p_hour) THEN
            RAISE 'its files changed during the check' USING ERRCODE = 'GT002';
        END IF;
        RETURN QUERY SELECT f ->> 'problem', f ->> 'subject', f ->> 'detail' FROM unnest(v_found) AS f;
    END IF;
EXCEPTION WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
    PERFORM _list_files(_hour_span(p_hour));
    RETURN QUERY SELECT * FROM _listing_findings(p_hour);
    IF NOT FOUND THEN
        RETURN QUERY SELECT 'unreadable', _hour_label(p_hour), SQLERRM;
    END IF;
END
$$;

-- Compares the listed files of an hour with those that were loaded.
CREATE OR REPLACE FUNCTION _listing_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT 'not loaded', c.path, coalesce(h.error, 'it is new or changed')
    FROM pg_temp._pending AS c LEFT JOIN _hours AS h USING (hour)
    WHERE c.hour = p_hour AND c.reason <> 'export owed' AND c.path NOT IN (
        SELECT path
        FROM _checksums((SELECT jsonb_agg(path) FROM pg_temp._pending WHERE hour = p_hour AND reason = 'touched')) AS s
        JOIN _files AS f USING (path)
        WHERE _is_same_version((s.size, NULL, s.checksum), (f.size, f.mtime_ns, f.checksum))
    )
    UNION ALL
    SELECT 'extra file', f.path, 'it is hidden, so it no longer counts'
    FROM _files AS f
    WHERE f.hour = p_hour AND _is_hidden(f.path)
    UNION ALL
    SELECT 'not checked', f.path, 'it was moved away, so its hour cannot be merged again'
    FROM _files AS f
    WHERE f.hour = p_hour AND NOT _is_hidden(f.path)
        AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE l.hour = p_hour AND l.path = f.path);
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
            ('counts', (f.read, f.kept, f.rejected, f.repaired) = (s.rows + s.rejected, s.kept, s.rejected, s.repaired)),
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
    IF v_format <> 'off' AND NOT _export_differs(_export_path(p_hour, 'csv'), _export_path(p_hour, 'csv.gz')) THEN
        RETURN;
    END IF;
    FOR v_path IN SELECT path FROM _export_files(ARRAY[p_hour]) WHERE is_export LOOP
        RETURN QUERY SELECT 'altered export', v_path, 'it is not the merge of its hour''s files' WHERE _export_differs(v_path);
    END LOOP;
    IF NOT FOUND AND v_format <> 'off' THEN
        RETURN QUERY SELECT 'missing export', _export_path(p_hour, v_format), CASE
            WHEN p_hour IN (SELECT hour FROM _owed_exports) THEN 'exports were off; the next run writes it'
            ELSE 'its hour is loaded'
        END;
    END IF;
END
$$;

-- Compares the staged hour with final_db.
CREATE OR REPLACE FUNCTION _row_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT _plan_hour(p_hour, 'look');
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
