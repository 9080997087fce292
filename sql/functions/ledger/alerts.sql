-- What verify and status report of the ledger and the export folder.

-- A part of verify: the requests whose tweets a recovery has brought back, until they are gone again. A check of
-- the whole archive also reads every file of the ledger, since one that rots keeps its mtime.
CREATE OR REPLACE FUNCTION _ledger_findings(p_job _jobs)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql
AS $$
    SELECT
        'undone erasure', m.path,
        coalesce(m.problem, 'the database lacks this request to forget, as after a recovery')
    FROM _survey_export_folder() AS f, _missing_requests(_ledgers_to_replay(f.seen, f.is_marked)) AS m
    UNION ALL
    SELECT
        'undone erasure', _ledger_dir() || '/' || ledger_file,
        'this request to forget is being replayed, as after a recovery'
    FROM _requests_to_forget WHERE is_replay AND finished_at IS NULL
    UNION ALL
    SELECT
        'altered file', _ledger_dir() || '/' || ledger_file,
        'this request to forget is damaged: remove the file, and the next run writes it again'
    FROM jsonb_to_recordset(CASE
        WHEN p_job.span = _day_span(NULL, NULL) AND EXISTS (SELECT FROM _requests_to_forget)
            THEN _ask_program('read_ledgers', _ledger_dir()) #> '{0,requests}'
    END) AS (ledger_file text, is_damaged boolean)
    WHERE is_damaged AND ledger_file IN (SELECT r.ledger_file FROM _requests_to_forget AS r);
$$;

-- The alerts of the ledger and the export folder. Where it may not look, as on a standby, it asks only the database.
CREATE OR REPLACE FUNCTION _ledger_alerts(p_may_look boolean)
RETURNS TABLE (code text, message text, fix text)
LANGUAGE plpgsql
AS $$
DECLARE
    v_folder record;
    v_alerts jsonb[];
BEGIN
    RETURN QUERY
    SELECT
        'lost_requests',
        'a takeover found no ledger, so requests to forget that are newer than this database may be lost',
        'Bring back the folder with its ledger, and take it over again. Or repeat those requests, and then, as a '
        'superuser: CALL take_over_exports(p_accept_loss => TRUE).'
    FROM _export_claim WHERE lost_owner IS NOT NULL;
    IF NOT p_may_look THEN
        RETURN;
    END IF;

    BEGIN
        v_folder := _survey_export_folder();
        v_alerts := ARRAY(
            SELECT jsonb_build_array('export_folder', v_folder.problem, v_folder.fix) WHERE v_folder.problem IS NOT NULL
            UNION ALL
            SELECT jsonb_build_array(
                'undone_erasure',
                concat_ws(
                    '; ', format('requests to forget that the ledger has and the database lacks: %s', count(*)),
                    min(m.problem)
                ),
                coalesce(min(m.fix), CASE
                    WHEN v_folder.problem IS NULL THEN 'Run `geotweets forget` without a list. Any run does it too.'
                    ELSE 'Once the output folder is mended, run `geotweets forget` without a list.'
                END)
            )
            FROM _missing_requests(_ledgers_to_replay(v_folder.seen, v_folder.is_marked)) AS m
            HAVING count(*) > 0
            UNION ALL
            SELECT jsonb_build_array(
                'no_ledger',
                concat_ws(
                    '; ', format('requests whose file in the ledger is missing or damaged: %s', count(*)),
                    'a recovery would undo them', v_folder.seen #>> '{ledger,problem}'
                ),
                'The next run writes them if it can. If not, name a private folder: geotweets install --ledger-dir DIR.'
            )
            FROM _unwritten_requests(v_folder.seen)
            HAVING count(*) > 0 AND v_folder.problem IS NULL
        );
        PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
    EXCEPTION
        WHEN SQLSTATE 'GT099' THEN
            RETURN QUERY SELECT a ->> 0, a ->> 1, a ->> 2 FROM unnest(v_alerts) AS a;
        WHEN SQLSTATE 'GT004' THEN
            code := 'export_folder';
            GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, fix = PG_EXCEPTION_HINT;
            RETURN NEXT;
    END;
END
$$;
