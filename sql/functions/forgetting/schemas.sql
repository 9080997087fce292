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
    v_holds boolean;
BEGIN
    FOR v_schema IN SELECT _other_schemas() LOOP
        FOR v_part IN
            SELECT FALSE AS is_user, ids FROM _erasures WHERE request = p_request
            UNION ALL
            SELECT is_user, ids FROM _requested_ids WHERE request = p_request AND is_user
        LOOP
            IF v_part.is_user THEN
                EXECUTE format('SELECT TRUE FROM %I.final_db WHERE user_id = ANY ($1) LIMIT 1', v_schema)
                INTO v_holds USING v_part.ids::text[];
                -- The notes on a retired month keep a user who was forgotten there.
                IF v_holds IS NULL AND to_regclass(format('%I._retired_authors', v_schema)) IS NOT NULL THEN
                    EXECUTE format(
                        'SELECT TRUE FROM %1$I._retired_authors AS a '
                        'WHERE month = ANY (ARRAY(SELECT month FROM %1$I._retired_months)) AND user_id = ANY ($1) '
                        'AND NOT EXISTS (SELECT FROM %1$I._forgotten_users AS f WHERE f.user_id = a.user_id) LIMIT 1',
                        v_schema
                    )
                    INTO v_holds USING v_part.ids::text[];
                END IF;
            ELSE
                -- The provenance also knows the tweets that are only in exports. In 0.1.0 it had another name.
                EXECUTE format(
                    'SELECT TRUE FROM (SELECT unnest(ids) FROM %s WHERE bucket = ANY ($2)) AS near (id) '
                    'WHERE id = ANY ($1) LIMIT 1',
                    coalesce(
                        to_regclass(format('%I._file_ids', v_schema)), to_regclass(format('%I.file_ids', v_schema))
                    )
                )
                INTO v_holds USING v_part.ids, ARRAY(SELECT DISTINCT _id_bucket(unnest(v_part.ids)));
            END IF;
            IF v_holds THEN
                RETURN NEXT v_schema;
                EXIT;
            END IF;
        END LOOP;
    END LOOP;
END
$$;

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
    IF to_regclass(format('%I._requested_ids', p_schema)) IS NOT NULL THEN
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
    ELSIF to_regclass(format('%I._forgotten_tweets', p_schema)) IS NOT NULL THEN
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
