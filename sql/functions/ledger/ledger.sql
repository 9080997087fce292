-- The ledger keeps each request to forget outside the database, so that recovering a backup cannot undo it. A request
-- that only the ledger has is replayed, and one that only the database has is written again. programs/ledger.py
-- handles the files. An argument p_seen is what _survey_export_folder saw.

CREATE OR REPLACE FUNCTION _ledger_dir()
RETURNS text
LANGUAGE sql STABLE
AS $$
    SELECT coalesce(ledger_dir, output_dir || '/.geotweets-ledger') FROM settings;
$$;

CREATE OR REPLACE FUNCTION _new_ledger_file()
RETURNS text
LANGUAGE sql
RETURN to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYYMMDD"T"HH24MISS"Z-"')
|| replace(gen_random_uuid()::text, '-', '');

-- The requests whose file is missing or damaged, and which a recovery would therefore undo.
CREATE OR REPLACE FUNCTION _unwritten_requests(p_seen jsonb)
RETURNS SETOF integer
LANGUAGE sql STABLE
AS $$
    SELECT request FROM _requests_to_forget
    WHERE ledger_file IS NOT NULL
        AND ledger_file NOT IN (SELECT jsonb_array_elements_text(p_seen #> '{ledger,sound_requests}'))
    ORDER BY request;
$$;

-- Where each of these requests has a file. A backup that knows only an earlier ledger would replay the copy there.
CREATE OR REPLACE FUNCTION _ledger_paths(p_requests integer[])
RETURNS TABLE (request integer, in_ledger text, in_earlier_ledgers text[])
LANGUAGE sql
AS $$
    WITH copies AS MATERIALIZED (
        SELECT l.folder, header ->> 'ledger_file' AS name
        FROM (SELECT array_agg(ledger_dir) FROM _ledger_dirs WHERE ledger_dir <> _ledger_dir()) AS earlier (folders),
            jsonb_to_recordset(CASE
                WHEN folders IS NOT NULL THEN _ask_program(VARIADIC ARRAY['read_ledgers'] || folders)
            END) AS l (folder text, requests jsonb),
            jsonb_array_elements(l.requests) AS header
        WHERE l.folder <> _ledger_dir()
    )
    SELECT
        request,
        CASE WHEN seen #> '{ledger,sound_requests}' ? ledger_file THEN _ledger_dir() || '/' || ledger_file END,
        ARRAY(SELECT folder || '/' || name FROM copies WHERE name = ledger_file ORDER BY 1)
    FROM _requests_to_forget, _survey_export_folder() WHERE request = ANY (p_requests);
$$;

-- Writes a request's file, and syncs it. False if that cannot be done, which must not hold up the erasure.
CREATE OR REPLACE FUNCTION _write_to_ledger(p_request integer)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _copy(
        format('(SELECT _ledger_lines(%s)) TO', p_request),
        _program('write_request', _ledger_dir(), ledger_file, _archive_identity()), '(ENCODING UTF8)'
    )
    FROM _requests_to_forget WHERE request = p_request;
    RETURN TRUE;
EXCEPTION WHEN external_routine_exception OR internal_error THEN
    RETURN FALSE;
END
$$;

-- What the program write_request reads. The header is in hex, where COPY has nothing to escape.
CREATE OR REPLACE FUNCTION _ledger_lines(p_request integer)
RETURNS SETOF text
LANGUAGE sql STABLE
AS $$
    SELECT encode(convert_to(to_json(header)::text, 'UTF8'), 'hex')
    FROM (
        SELECT archive_id, asked_at, who, reference FROM _requests_to_forget, settings WHERE request = p_request
    ) AS header
    UNION ALL
    SELECT CASE WHEN is_user THEN 'users ' ELSE 'tweets ' END || array_to_string(ids, ' ')
    FROM _requested_ids WHERE request = p_request
    UNION ALL
    SELECT '';
$$;

-- The ledgers that may have requests which the database lacks, as the program read_ledgers describes them. Besides
-- the present one, these are the one that we had before, and the one that the export folder's mark names.
CREATE OR REPLACE FUNCTION _ledgers_to_replay(p_seen jsonb, p_is_marked boolean)
RETURNS jsonb
LANGUAGE plpgsql
AS $$
DECLARE
    v_others text[] := ARRAY(
        SELECT folder FROM (SELECT ledger_dir FROM _export_claim UNION SELECT p_seen ->> 'ledger_dir') AS f (folder)
        WHERE folder IS NOT NULL AND NOT p_is_marked
    );
BEGIN
    IF v_others = '{}' AND NOT EXISTS (
        SELECT jsonb_array_elements_text(p_seen #> '{ledger,requests}') COLLATE "C"
        EXCEPT
        SELECT ledger_file FROM _requests_to_forget
    ) THEN
        RETURN '[]'::jsonb;
    END IF;
    RETURN _ask_program(VARIADIC ARRAY['read_ledgers', _ledger_dir()] || v_others);
END
$$;

-- The requests of these ledgers that the database lacks, each with the reason why it may not be replayed, if any.
CREATE OR REPLACE FUNCTION _missing_requests(p_ledgers jsonb)
RETURNS TABLE (ledger_file text, path text, header jsonb, problem text, fix text)
LANGUAGE sql STABLE
AS $$
    SELECT DISTINCT ON (name) name, l.folder || '/' || name, header, refusal.*
    FROM
        jsonb_to_recordset(p_ledgers) AS l (folder text, problem text, requests jsonb),
        jsonb_array_elements(l.requests) AS header,
        jsonb_extract_path_text(header, 'ledger_file') AS name
    LEFT JOIN LATERAL (
        SELECT
            'the ledger is refused, as ' || l.problem,
            'If you trust its files, make them and the folder private to that user: chown -R, and chmod -R go=. '
            'If not, remove them.'
        WHERE l.problem IS NOT NULL
        UNION ALL
        SELECT
            'the ledger has damaged files, or renamed ones',
            'Put back a sound copy of each, under its name. If there is none, remove the file and repeat the request.'
        WHERE header ? 'is_damaged'
        UNION ALL
        SELECT
            'the ledger has requests of another archive',
            'Only an empty archive adopts them. Move the files out of the ledger. If one applies here too, '
            'carry it out: tail -n +2 FILE | geotweets forget --ids - --yes, and likewise with --users.'
        WHERE header ->> 'archive_id' <> ALL (_archive_ids()::text[]) AND EXISTS (SELECT FROM _files)
    ) AS refusal (problem, fix) ON TRUE
    WHERE NOT EXISTS (SELECT FROM _requests_to_forget AS r WHERE r.ledger_file = name)
        -- A ledger that is refused stops nothing once the archive moves to another.
        AND (refusal.problem IS NULL OR header ? 'is_damaged' OR l.folder = _ledger_dir() OR l.folder NOT IN (
            SELECT ledger_dir FROM _export_claim WHERE ledger_dir IS NOT NULL
        ))
    ORDER BY name, refusal.problem NULLS FIRST;
$$;

-- Puts the missing requests on the lists, or fails if one is refused. The next erasure finishes them.
CREATE OR REPLACE FUNCTION _replay_ledgers(p_ledgers jsonb)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_missing record;
    v_request integer;
BEGIN
    IF NOT EXISTS (SELECT FROM _missing_requests(p_ledgers)) THEN
        RETURN;
    END IF;
    PERFORM _lock_forgotten(p_alone => TRUE);  -- A request that was just being made is no longer missing then.
    FOR v_missing IN
        SELECT problem, fix, array_agg(path) AS paths FROM _missing_requests(p_ledgers) WHERE problem IS NOT NULL
        GROUP BY problem, fix
    LOOP
        RAISE '%; requests that it has and the database lacks: %, such as %',
            v_missing.problem, cardinality(v_missing.paths), array_to_string(v_missing.paths[:5], ', ')
            USING ERRCODE = 'GT004', HINT = v_missing.fix;
    END LOOP;

    FOR v_missing IN SELECT * FROM _missing_requests(p_ledgers) LOOP
        v_request := _add_replay(v_missing.header);
        PERFORM _copy(
            '_requested_ids (request, is_user, ids) FROM', _program('read_request', v_missing.path, v_request::text),
            '(ENCODING UTF8)', 'replay the ledger'
        );
        PERFORM _count_requested_ids(v_request);
        PERFORM _ban_request(v_request);
    END LOOP;
END
$$;

-- Records a request that was made elsewhere or before, as yet without its ids. Gives its number here.
CREATE OR REPLACE FUNCTION _add_replay(p_header jsonb)
RETURNS integer
LANGUAGE sql
AS $$
    INSERT INTO _requests_to_forget (tweet_ids, user_ids, is_replay, ledger_file, who, asked_at, reference)
    SELECT 0, 0, TRUE, *
    FROM jsonb_to_record(p_header) AS (ledger_file text, who name, asked_at timestamptz, reference text)
    RETURNING request;
$$;

CREATE OR REPLACE FUNCTION _count_requested_ids(p_request integer)
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _requests_to_forget SET (tweet_ids, user_ids) = (
        SELECT
            coalesce(sum(cardinality(ids)) FILTER (WHERE NOT is_user), 0),
            coalesce(sum(cardinality(ids)) FILTER (WHERE is_user), 0)
        FROM _requested_ids WHERE request = p_request
    )
    WHERE request = p_request;
$$;

-- Before new marks are written: warns if the old ones are gone, since a recovered backup knows no later request.
CREATE OR REPLACE FUNCTION _note_lost_ledger(p_seen jsonb, p_ledgers jsonb, p_is_takeover boolean)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_claim _export_claim := (SELECT c FROM _export_claim AS c);
    v_lost text;
BEGIN
    IF v_claim.output_dir = (SELECT output_dir FROM settings) AND p_seen ->> 'owner' IS NULL THEN
        v_lost := format('%s has no mark', v_claim.output_dir);
    ELSIF NOT p_is_takeover AND v_claim.owner = p_seen ->> 'we' THEN
        NULL;  -- The same database carries on, so it has every request.
    ELSIF p_seen @> '{"ledger": {"is_unreadable": true}}' THEN
        v_lost := p_seen #>> '{ledger,problem}';
    ELSE
        v_lost := (
            SELECT min(coalesce(problem, folder || ' has no mark'))
            FROM jsonb_to_recordset(p_ledgers) AS (folder text, problem text, owner text)
            WHERE owner IS NULL AND (folder <> _ledger_dir() OR folder = v_claim.ledger_dir)
        );
    END IF;

    IF v_lost IS NOT NULL THEN
        RAISE WARNING 'the ledger was not found (%), so later requests to forget may be lost', v_lost
            USING HINT = '`geotweets status` says what to do.';
        INSERT INTO _export_claim (output_dir, owner, lost_owner)
        SELECT output_dir, p_seen ->> 'we', coalesce(v_claim.owner, p_seen ->> 'owner', 'unknown') FROM settings
        ON CONFLICT ((TRUE)) DO UPDATE SET lost_owner = coalesce(_export_claim.lost_owner, excluded.lost_owner);
    ELSE
        -- Its disk is back.
        UPDATE _export_claim SET lost_owner = NULL
        WHERE lost_owner = p_seen #>> '{ledger,owner}' AND lost_owner <> owner;
    END IF;
END
$$;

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
