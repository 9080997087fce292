-- The export folder and the ledger each have a mark, which names the one archive that may write there.
-- The two are checked and claimed together.

-- Comes before whatever writes an export. It fails unless the folders are ours, free or taken over. Then it replays
-- the requests that only the ledger has, and writes those that only the database has. It gives what the survey saw.
CREATE OR REPLACE FUNCTION _claim_folders_and_sync_ledger(p_is_takeover boolean DEFAULT FALSE)
RETURNS jsonb
LANGUAGE plpgsql
AS $$
DECLARE
    v_folder record := _survey_export_folder();
    v_seen jsonb := v_folder.seen;
    v_has_ledger boolean := v_folder.is_marked;
    v_ledgers jsonb;
BEGIN
    IF v_folder.problem IS NOT NULL AND NOT p_is_takeover THEN
        RAISE '%', v_folder.problem USING ERRCODE = 'GT004', HINT = v_folder.fix;
    ELSIF v_folder.problem IS NOT NULL THEN
        INSERT INTO _history (action, detail) SELECT 'take over', 'took over the exports, though ' || v_folder.problem;
    END IF;

    v_ledgers := _ledgers_to_replay(v_seen, v_folder.is_marked);
    PERFORM _replay_ledgers(v_ledgers) WHERE v_ledgers <> '[]';
    IF NOT v_folder.is_marked THEN
        -- A recovered backup may be older than an output folder, and then learns of it only from the ledger there.
        INSERT INTO _output_dirs
        SELECT split_part(folder, '/.geotweets-ledger', 1)
        FROM jsonb_to_recordset(v_ledgers) AS (folder text, owner text)
        WHERE folder LIKE '%/.geotweets-ledger' AND owner IS NOT NULL
        ON CONFLICT DO NOTHING;
        INSERT INTO _ledger_dirs SELECT jsonb_array_elements(v_ledgers) ->> 'folder' UNION SELECT _ledger_dir()
        ON CONFLICT DO NOTHING;
        BEGIN
            PERFORM _note_lost_ledger(v_seen, v_ledgers, p_is_takeover);
            v_has_ledger := _mark_folders(v_seen ->> 'we');
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            -- With exports off, the folder need not be writable. With them on, each hour says so.
            IF p_is_takeover THEN
                RAISE;
            END IF;
            v_has_ledger := v_seen #>> '{ledger,owner}' = v_seen ->> 'we';
        END;
    END IF;
    PERFORM _write_to_ledger(request) FROM _unwritten_requests(v_seen) AS request WHERE v_has_ledger;
    RETURN v_seen;
END
$$;

-- Why this archive may not write in its export folder, if it may not. It claims nothing.
CREATE OR REPLACE FUNCTION _survey_export_folder(
    OUT seen jsonb, OUT is_marked boolean, OUT problem text, OUT fix text
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_folder text := (SELECT output_dir FROM settings);
    v_claim _export_claim := (SELECT c FROM _export_claim AS c WHERE output_dir = v_folder);
    v_take_over text := format(
        'take the folder over as a superuser: CALL %I.take_over_exports(), or add --overwrite-exports to install.',
        current_schema()
    );
    v_we text;
BEGIN
    PERFORM _prepare_staging();
    seen := _ask_program('survey_folders', v_folder, _ledger_dir(), _archive_identity());
    v_we := seen ->> 'we';
    is_marked := (
        (seen ->> 'owner', seen #>> '{ledger,owner}', v_claim.owner, v_claim.ledger_dir)
        = (v_we, v_we, v_we, _ledger_dir())
    ) IS TRUE;

    IF seen ->> 'owner' <> v_we AND NOT _was_dropped(seen ->> 'owner', v_we) THEN
        problem := format('%s belongs to another archive: %s', v_folder, seen ->> 'owner_name');
    ELSIF seen ->> 'owner' IS DISTINCT FROM v_we AND v_claim.owner <> v_we THEN
        problem := format('%s belongs to the archive that this one was copied from', v_folder);
    ELSIF seen ->> 'owner' IS NULL AND v_claim.owner = v_we THEN
        problem := format('%s has lost its mark, the file .geotweets-owner, so its disk may be unmounted', v_folder);
        fix := 'Mount its disk. If the folder was emptied on purpose, ' || v_take_over;
    ELSIF seen #>> '{ledger,owner}' <> v_we AND NOT _was_dropped(seen #>> '{ledger,owner}', v_we) THEN
        problem := format('%s belongs to another archive: %s', _ledger_dir(), seen #>> '{ledger,owner_name}');
        fix := 'Give this one a ledger of its own with install --ledger-dir DIR. If it replaces the other, '
            || v_take_over;
    ELSE
        RETURN;
    END IF;
    fix := coalesce(fix, format(
        'If this archive replaces the other, as after a failover, a recovery or pg_upgrade, %s If both stay in use, '
        'give this one a folder of its own: geotweets --schema %s install --output-dir DIR.',
        v_take_over, current_schema()
    ));
END
$$;

-- Makes this archive the owner of both folders. No rollback undoes a mark. False if there can be no ledger.
CREATE OR REPLACE FUNCTION _mark_folders(p_we text)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    -- Install reads the id back from the mark, to tell a copy's folder from one of the original's.
    v_name text := format(
        'schema %s of database %s, with id %s', current_schema(), current_database(), (_archive_ids())[1]
    );
BEGIN
    INSERT INTO _export_claim SELECT output_dir, p_we FROM settings
    ON CONFLICT ((TRUE)) DO UPDATE SET output_dir = excluded.output_dir, owner = excluded.owner;
    INSERT INTO _output_dirs SELECT output_dir FROM settings ON CONFLICT DO NOTHING;
    -- The mark names a ledger that lies elsewhere, so that a rebuild into this folder finds it.
    PERFORM _run_program(
        _program('mark', output_dir, p_we, v_name, coalesce(ledger_dir, '')), 'write in ' || output_dir
    )
    FROM settings;

    BEGIN
        PERFORM _run_program(_program('mark_ledger', _ledger_dir(), p_we, v_name), 'make the ledger');
    EXCEPTION WHEN SQLSTATE 'GT004' THEN
        RETURN FALSE;  -- Receipts and an alert tell of it.
    END;
    PERFORM _run_program(_program('leave_ledger', ledger_dir, p_we, _ledger_dir()), 'write in ' || ledger_dir)
    FROM _export_claim WHERE ledger_dir <> _ledger_dir();
    UPDATE _export_claim SET ledger_dir = _ledger_dir();
    RETURN TRUE;
END
$$;

-- For a receipt: the folders that this archive has exported to before, and that may still hold exports.
CREATE OR REPLACE FUNCTION _earlier_output_dirs()
RETURNS jsonb
LANGUAGE sql
AS $$
    SELECT CASE
        WHEN earlier = '{}' THEN '{"earlier_output_dirs": [], "unchecked_output_dirs": []}'
        ELSE _ask_program(VARIADIC ARRAY['look_at_earlier', s.output_dir] || earlier)
    END
    FROM settings AS s, LATERAL (
        SELECT ARRAY(SELECT output_dir FROM _output_dirs WHERE output_dir <> s.output_dir ORDER BY 1)
    ) AS others (earlier);
$$;

-- Our id, and then those of the archives that we were copied from. Their ledgers and Parquet copies count as ours,
-- since a copy may be a real successor.
CREATE OR REPLACE FUNCTION _archive_ids()
RETURNS uuid[]
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT archive_id || former_archive_ids FROM settings;
$$;
GRANT EXECUTE ON FUNCTION _archive_ids TO geotweets_reader;

-- Whether a folder's owner was an archive on this very server, and is gone.
CREATE OR REPLACE FUNCTION _was_dropped(p_owner text, p_we text)
RETURNS boolean
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- An identity is the server, the database, the schema, and then the server's place.
    SELECT (theirs[1], theirs[4:]) = (ours[1], ours[4:]) AND CASE
        WHEN theirs[2] = ours[2] THEN theirs[3] NOT IN (SELECT oid::text FROM pg_namespace)
        ELSE theirs[2] NOT IN (SELECT oid::text FROM pg_database)
    END
    FROM string_to_array(p_owner, ' ') AS theirs, string_to_array(p_we, ' ') AS ours;
$$;
