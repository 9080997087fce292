-- Other copies of the pipeline in this database. A request never erases there, since this one may be the trial.
-- They may be of an earlier version, or uninstalled, so only their tables are read.

-- Those whose finished requests lack an id of this one, whether or not they have loaded it.
CREATE OR REPLACE FUNCTION _schemas_lacking(p_request integer)
RETURNS SETOF name
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_schema name;
    v_is_lacking boolean;
BEGIN
    FOR v_schema IN
        SELECT nspname FROM pg_namespace AS n
        WHERE nspowner = 'geotweets_owner'::regrole AND nspname <> current_schema()
            AND EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'migrations')
        ORDER BY nspname
    LOOP
        EXECUTE format(
            'SELECT EXISTS (SELECT is_user, unnest(ids) FROM _requested_ids WHERE request = $1 %s)',
            CASE WHEN _has_table(v_schema, '_requested_ids') THEN format(
                'EXCEPT SELECT is_user, unnest(ids) FROM %1$I._requested_ids '
                'JOIN %1$I._requests_to_forget USING (request) WHERE finished_at IS NOT NULL', v_schema
            ) END
        ) INTO v_is_lacking USING p_request;
        RETURN QUERY SELECT v_schema WHERE v_is_lacking;
    END LOOP;
END
$$;

-- Whether a schema has our data folder, perhaps under another name.
CREATE OR REPLACE FUNCTION _shares_data_folder(p_schema name)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_ours text := (SELECT data_dir FROM settings);
    v_theirs text;
BEGIN
    EXECUTE format('SELECT data_dir FROM %I.settings', p_schema) INTO v_theirs;
    PERFORM _prepare_staging();
    RETURN v_ours = v_theirs
        OR _run_program(_shell_words('test', v_ours, '-ef', v_theirs) || ' || echo no', 'compare folders') = '';
END
$$;

-- Whether a schema has loaded one of our files. Release 0.1.0 had no _files, and no checksums.
CREATE OR REPLACE FUNCTION _shares_a_file(p_schema name, OUT is_shared boolean)
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    is_shared := FALSE;
    IF _has_table(p_schema, '_files') THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM %I._files AS t JOIN _files USING (path, checksum))', p_schema)
        INTO is_shared;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _has_table(p_schema name, p_table name)
RETURNS boolean
LANGUAGE sql STABLE
RETURN to_regclass(format('%I.%I', p_schema, p_table)) IS NOT NULL;

-- For a first install: takes on the requests of these schemas, each once, and describes them.
CREATE OR REPLACE FUNCTION _inherit_requests(p_schemas name[])
RETURNS SETOF text
LANGUAGE plpgsql
AS $$
DECLARE
    v_schema name;
    v_headers jsonb[];
    v_theirs jsonb;
    v_request integer;
BEGIN
    PERFORM _lock_forgotten(p_alone => TRUE);
    FOREACH v_schema IN ARRAY p_schemas LOOP
        CONTINUE WHEN NOT _has_table(v_schema, '_requests_to_forget');
        EXECUTE format(
            'SELECT $1 || array_agg(to_jsonb(r) || jsonb_build_object(''origin'', $2)) '
            'FROM %I._requests_to_forget AS r', v_schema
        ) INTO v_headers USING v_headers, v_schema;
        IF NOT _has_table(v_schema, '_requested_ids') AND v_schema IN (SELECT unnest(v_headers) ->> 'origin') THEN
            RAISE 'schema % has this data folder, and has forgotten tweets before it had a ledger', v_schema
                USING ERRCODE = 'GT004', HINT = format('Upgrade it first: geotweets --schema %s install', v_schema);
        END IF;
    END LOOP;

    FOR v_theirs IN
        SELECT (array_agg(header ORDER BY header -> 'is_replay'))[1]  -- From the schema in which it was made.
        FROM unnest(v_headers) AS header
        WHERE header ->> 'ledger_file' IS NOT NULL
        GROUP BY header ->> 'ledger_file'
        ORDER BY min((header ->> 'asked_at')::timestamptz)
    LOOP
        v_request := _add_replay(v_theirs);
        EXECUTE format(
            'INSERT INTO _requested_ids (request, is_user, ids) '
            'SELECT $1, is_user, ids FROM %I._requested_ids WHERE request = $2', v_theirs ->> 'origin'
        ) USING v_request, (v_theirs -> 'request')::integer;
        PERFORM _count_requested_ids(v_request);
        PERFORM _ban_request(v_request);
        RETURN QUERY
        SELECT format('%s, by %s, from schema %s', _request_label(r), who, v_theirs ->> 'origin')
        FROM _requests_to_forget AS r WHERE request = v_request;
    END LOOP;
END
$$;
