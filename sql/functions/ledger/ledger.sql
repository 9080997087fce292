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

-- The ledgers that this archive had before, as the program read_ledgers describes them.
CREATE OR REPLACE FUNCTION _earlier_ledgers()
RETURNS TABLE (folder text, owner text, is_unreadable boolean, requests jsonb)
LANGUAGE sql
AS $$
    SELECT l.*
    FROM (SELECT array_agg(ledger_dir) FROM _ledger_dirs WHERE ledger_dir <> _ledger_dir()) AS earlier (folders),
        jsonb_to_recordset(CASE
            WHEN folders IS NOT NULL THEN _ask_program(VARIADIC ARRAY['read_ledgers'] || folders)
        END) AS l (folder text, owner text, is_unreadable boolean, requests jsonb)
    WHERE l.folder <> _ledger_dir();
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
        -- Moving to a new ledger is the way out of a refused one, so that one's refused requests no longer count.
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
    PERFORM _lock_forgotten(p_alone => TRUE);  -- Waits for a request that has its file and has not committed.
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

-- Before new marks are written: warns and starts an alert if the ledger that this archive had cannot be found. The
-- database may be a recovered backup, and then only that ledger had the later requests.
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
        -- The lost ledger is back, as when its disk was mounted again, so the alert ends.
        UPDATE _export_claim SET lost_owner = NULL
        WHERE lost_owner = p_seen #>> '{ledger,owner}' AND lost_owner <> owner;
    END IF;
END
$$;
