-- Other copies of the pipeline in this database. A request never erases there, since this one may be the trial.
-- They may be of an earlier version, or uninstalled, so only their tables are read.

CREATE OR REPLACE FUNCTION _other_schemas()
RETURNS SETOF name
LANGUAGE sql STABLE
AS $$
    SELECT nspname FROM pg_namespace AS n
    WHERE nspowner = 'geotweets_owner'::regrole AND nspname <> current_schema()
        AND EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'migrations')
    ORDER BY nspname;
$$;

-- Those that have a tweet or a user of a request which is about to be closed.
CREATE OR REPLACE FUNCTION _schemas_holding(p_request integer)
RETURNS SETOF name
LANGUAGE plpgsql
AS $$
DECLARE
    v_schema name;
    v_part record;
BEGIN
    FOR v_schema IN SELECT _other_schemas() LOOP
        FOR v_part IN
            SELECT FALSE AS is_user, ids FROM _erasures WHERE request = p_request
            UNION ALL
            SELECT is_user, ids FROM _requested_ids WHERE request = p_request AND is_user
        LOOP
            IF (CASE
                WHEN v_part.is_user THEN _schema_has_users(v_schema, v_part.ids)
                ELSE _schema_has_tweets(v_schema, v_part.ids)
            END) OR _schema_has_rejects(v_schema, v_part.ids) THEN
                RETURN NEXT v_schema;
                EXIT;
            END IF;
        END LOOP;
    END LOOP;
END
$$;

-- The provenance also knows the tweets of absent months, which are only in exports or in a detached table.
CREATE OR REPLACE FUNCTION _schema_has_tweets(p_schema name, p_ids bigint[], OUT has_some boolean)
LANGUAGE plpgsql
AS $$
BEGIN
    EXECUTE format(
        'SELECT EXISTS (SELECT FROM (SELECT unnest(ids) FROM %s WHERE bucket = ANY ($2)) AS near (id) '
        'WHERE id = ANY ($1))', _table_in(p_schema, '_file_ids')
    )
    INTO has_some USING p_ids, ARRAY(SELECT DISTINCT _id_bucket(unnest(p_ids)));
END
$$;

CREATE OR REPLACE FUNCTION _schema_has_users(p_schema name, p_user_ids bigint[], OUT has_some boolean)
LANGUAGE plpgsql
SET extra_float_digits = 1
AS $$
DECLARE
    v_listed text[];
    v_leads text[];
    v_place record;
BEGIN
    -- A note or a rounded id may outlast an erasure, so those count only for users who are not forgotten there.
    IF _table_in(p_schema, '_forgotten_users') IS NOT NULL THEN
        EXECUTE format('SELECT array_agg(user_id) FROM %I._forgotten_users WHERE user_id = ANY ($1)', p_schema)
        INTO v_listed USING p_user_ids::text[];
    END IF;
    v_leads := ARRAY(
        SELECT DISTINCT unnest(ARRAY[id::text, _rounded_id(id)::text, id || '.0', id::float8::text])
        FROM (SELECT unnest(p_user_ids) EXCEPT SELECT unnest(v_listed::bigint[])) AS unlisted (id)
    );

    FOR v_place IN
        SELECT oid::regclass AS holder, relname FROM pg_class
        WHERE relnamespace = quote_ident(p_schema)::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
            AND (
                relname IN ('final_db', '_disputed_authors', '_retired_authors')
                OR oid = _table_in(p_schema, '_displaced_imports')
                OR relname ~ '^final_db_\d{4}_\d\d$' AND has_table_privilege(oid, 'SELECT')  -- A detached month.
            )
    LOOP
        EXECUTE format(
            'SELECT EXISTS (SELECT 1 FROM %s WHERE user_id = ANY ($1) %s LIMIT 1)', v_place.holder,
            CASE v_place.relname WHEN '_retired_authors' THEN
                format('AND month = ANY (ARRAY(SELECT month FROM %I._retired_months))', p_schema)
            END
        )
        INTO has_some
        USING v_leads || CASE WHEN v_place.relname NOT IN ('_disputed_authors', '_retired_authors') THEN v_listed END;
        EXIT WHEN has_some;
    END LOOP;
END
$$;

-- Whether a bad record there holds one of these ids of tweets or users, whole or as a float.
CREATE OR REPLACE FUNCTION _schema_has_rejects(p_schema name, p_ids bigint[], OUT has_some boolean)
LANGUAGE plpgsql
SET enable_seqscan = off  -- The table of numbers looks small, since its arrays lie elsewhere.
SET jit = off
AS $$
DECLARE
    v_numbers regclass := _table_in(p_schema, '_numbers_in_rejects');
    v_files integer[];  -- An earlier version has no such table, so all its records are read.
BEGIN
    IF v_numbers IS NOT NULL THEN
        EXECUTE format(
            'SELECT ARRAY(SELECT file_id FROM %1$s WHERE numbers IS NULL UNION SELECT file_id FROM unnest($1) AS id, '
            'LATERAL (SELECT file_id FROM %1$s WHERE numbers @> ARRAY[id::float8] OFFSET 0) AS n)', v_numbers
        )
        INTO v_files USING p_ids;
    END IF;
    EXECUTE format(
        'SELECT EXISTS (SELECT FROM %s, _numbers_in(raw) AS number WHERE ($1 IS NULL OR file_id = ANY ($1)) '
        'AND (_plain_id(number) = ANY ($2) OR _plain_id(number) <> number AND _plain_id(number) = ANY ($3)))',
        _table_in(p_schema, '_bad_records')
    )
    INTO has_some USING v_files, p_ids::text[], ARRAY(SELECT _rounded_id(unnest(p_ids))::text);
END
$$;

-- A schema's private table, or NULL if its version has none. In 0.1.0 the names had no underscore in front.
CREATE OR REPLACE FUNCTION _table_in(p_schema name, p_table text)
RETURNS regclass
LANGUAGE sql STABLE
RETURN coalesce(
    to_regclass(format('%I.%I', p_schema, p_table)), to_regclass(format('%I.%I', p_schema, ltrim(p_table, '_')))
);

-- For a first install: takes on what another schema has forgotten. Gives the number of requests.
CREATE OR REPLACE FUNCTION _inherit_requests(p_schema name)
RETURNS integer
LANGUAGE plpgsql
AS $$
DECLARE
    v_theirs jsonb;
    v_request integer;
    v_requests integer[] := ARRAY[]::integer[];
BEGIN
    PERFORM _lock_forgotten(p_alone => TRUE);
    IF _table_in(p_schema, '_requested_ids') IS NOT NULL THEN
        FOR v_theirs IN EXECUTE format(
            'SELECT to_jsonb(r) FROM %I._requests_to_forget AS r WHERE ledger_file <> '''' ORDER BY request', p_schema
        ) LOOP
            v_request := _add_replay(v_theirs);
            EXECUTE format(
                'INSERT INTO _requested_ids (request, is_user, ids) '
                'SELECT $1, is_user, ids FROM %I._requested_ids WHERE request = $2', p_schema
            ) USING v_request, (v_theirs -> 'request')::integer;
            PERFORM _count_requested_ids(v_request);
            v_requests := v_requests || v_request;
        END LOOP;
    ELSIF _table_in(p_schema, '_forgotten_tweets') IS NOT NULL THEN
        v_requests := array_remove(ARRAY[_gather_lists(p_schema)], NULL);
    END IF;
    PERFORM _ban_request(request) FROM unnest(v_requests) AS request;
    RETURN cardinality(v_requests);
END
$$;

-- Makes one request of a schema's whole lists, if it has any. 0.2.0 did not record which request named an id.
CREATE OR REPLACE FUNCTION _gather_lists(p_schema name)
RETURNS integer
LANGUAGE plpgsql
AS $$
DECLARE
    v_ids bigint[];
    v_user_ids bigint[];
    v_request integer;
BEGIN
    EXECUTE format(
        'SELECT ARRAY(SELECT unnest(ids) FROM %1$I._forgotten_tweets), '
        'ARRAY(SELECT user_id::bigint FROM %1$I._forgotten_users)', p_schema
    ) INTO v_ids, v_user_ids;
    IF cardinality(v_ids) + cardinality(v_user_ids) = 0 THEN
        RETURN NULL;
    END IF;

    -- Our own lists are in force already, so that request is finished from the start.
    INSERT INTO _requests_to_forget (
        tweet_ids, user_ids, ledger_file, asked_at, reference, is_replay, has_searched_final_db, has_queued_search,
        finished_at
    )
    SELECT
        0, 0, _new_ledger_file(), now(), format('all that schema %s forgot before it had a ledger', p_schema),
        NOT is_ours, is_ours, is_ours, CASE WHEN is_ours THEN now() END
    FROM (SELECT p_schema = current_schema()) AS lists (is_ours)
    RETURNING request INTO v_request;
    INSERT INTO _requested_ids (request, is_user, ids) SELECT v_request, FALSE, _in_parts(v_ids, p_are_users => FALSE);
    INSERT INTO _requested_ids (request, is_user, ids) SELECT v_request, TRUE, _in_parts(v_user_ids, TRUE);
    PERFORM _count_requested_ids(v_request);
    RETURN v_request;
END
$$;
