-- Notes the authors that final_db does not show, so that a search for a user need not read every file:
-- those of losing copies, and those of retired tweets. hand_edits.sql adds those of rows that were edited by hand.

-- Notes the tweets whose copies name different users, which completes the staged hour's notes. It comes before the
-- plan is applied, while final_db still has the old rows.
CREATE OR REPLACE FUNCTION _note_disputed_authors()
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan  -- Not knowing how long the lists are, the planner uses the indexes.
AS $$
DECLARE
    v_hour_number integer := (SELECT hour_number FROM pg_temp._staging);
    v_repeated bigint[] := ARRAY(SELECT unnest(repeated_ids) FROM pg_temp._staged_files);
    v_contested bigint[] := ARRAY(
        SELECT message_id FROM pg_temp._rivals
        UNION ALL  -- An import stages no hour, and has no rivals but the rows that it changes.
        SELECT message_id FROM pg_temp._changes WHERE change = 'change' AND v_hour_number IS NULL
    );
BEGIN
    DELETE FROM _unnoted_hours WHERE hour = (SELECT min(hour) FROM pg_temp._staged_files);
    IF v_repeated <> '{}' THEN
        v_contested := v_contested || ARRAY(
            SELECT message_id FROM pg_temp._fed_rows
            WHERE message_id = ANY (v_repeated) AND (hour_number = v_hour_number) IS TRUE
            GROUP BY message_id
            HAVING min(user_id COLLATE "C") <> max(user_id COLLATE "C") OR count(user_id) BETWEEN 1 AND count(*) - 1
        );
    END IF;
    IF v_contested = '{}' THEN
        RETURN;
    END IF;

    PERFORM _add_disputed_authors(ARRAY(
        SELECT ROW(unnest(array_agg(user_id)), message_id)::_disputed_authors
        FROM (
            SELECT message_id, user_id, FALSE FROM pg_temp._fed_rows
            WHERE message_id = ANY (v_contested) AND hour_number = v_hour_number
            UNION ALL
            SELECT message_id, user_id, TRUE FROM _stored_rows(v_contested)
            UNION ALL
            SELECT message_id, (tweet).user_id, TRUE FROM pg_temp._changes WHERE change <> 'remove'
        ) AS copies (message_id, user_id, is_shown)
        GROUP BY message_id
        HAVING min(coalesce(user_id, '') COLLATE "C") <> max(user_id COLLATE "C")
            OR NOT bool_or(is_shown)  -- In a restore, the winner may come later.
    ));
END
$$;

CREATE OR REPLACE FUNCTION _add_disputed_authors(p_authors _disputed_authors[])
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _disputed_authors
    SELECT DISTINCT * FROM unnest(p_authors) AS named
    WHERE _may_be_user_id(user_id) AND NOT EXISTS (
        SELECT FROM _disputed_authors AS d WHERE d.message_id = named.message_id AND d.user_id = named.user_id OFFSET 0
    );
$$;

-- Adds the staged hour's tweets to the notes on a retired month. If no hour is staged, it adds all that was fed.
CREATE OR REPLACE FUNCTION _note_retired_authors(p_month date)
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _retired_authors
    SELECT p_month, fed.user_id, unknown.ids
    FROM (
        SELECT user_id COLLATE "C", array_agg(message_id)
        FROM pg_temp._fed_rows AS r, pg_temp._staging AS s, _month_ids(p_month)
        WHERE message_id BETWEEN lowest AND highest AND (r.hour_number = s.hour_number OR s.hour_number IS NULL)
            AND _may_be_user_id(user_id)
        GROUP BY 1
    ) AS fed (user_id, ids), LATERAL (
        SELECT array_agg(id)
        FROM (
            SELECT unnest(fed.ids)
            EXCEPT
            SELECT unnest(a.ids) FROM _retired_authors AS a WHERE (a.month, a.user_id) = (p_month, fed.user_id)
        ) AS rest (id)
    ) AS unknown (ids)
    WHERE unknown.ids IS NOT NULL
    ORDER BY fed.user_id;  -- Sorting ends the look-ups before the first insert, so that they read no new rows.
$$;

-- Takes erased tweets out of the notes on a retired month. Without their authors, it reads all of the month's notes.
CREATE OR REPLACE FUNCTION _unnote_retired_tweets(p_month date, p_ids bigint[], p_spellings text[])
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    WITH noted AS (
        DELETE FROM _retired_authors
        WHERE month = p_month AND (p_spellings IS NULL OR user_id = ANY (p_spellings))
            AND CASE
                WHEN cardinality(p_ids) <= 10 THEN ids && p_ids  -- Quicker, but it compares every pair.
                ELSE EXISTS (SELECT FROM unnest(ids) AS id WHERE id = ANY (p_ids))
            END
        RETURNING *
    )
    INSERT INTO _retired_authors
    SELECT p_month, user_id, array_agg(id) FROM noted, unnest(ids) AS id WHERE id <> ALL (p_ids) GROUP BY user_id;
END
$$;

-- Every place where the database ties a tweet in a range of ids to one of these values of user_id.
CREATE OR REPLACE FUNCTION _tweets_naming(p_spellings text[], p_lowest bigint, p_highest bigint)
RETURNS TABLE (message_id bigint, user_id text, origin text, retired_at timestamptz)
LANGUAGE plpgsql STABLE
SET jit = off
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = on
AS $$
DECLARE
    v_place record;
BEGIN
    FOR v_place IN
        VALUES ('final_db'::name, 'stored'), ('_displaced_imports', 'displaced'), ('_disputed_authors', 'disputed')
        UNION ALL
        SELECT _partition_name(month), 'stored' FROM missing_months(id_time(p_lowest)::date, id_time(p_highest)::date)
        WHERE state = 'detached'
    LOOP
        RETURN QUERY EXECUTE format(
            'SELECT message_id, user_id::text, %L::text, NULL::timestamptz FROM %I '
            'WHERE message_id BETWEEN $2 AND $3 AND user_id = ANY ($1)', v_place.column2, v_place.column1
        )
        USING p_spellings, p_lowest, p_highest;
    END LOOP;

    FOR v_place IN
        SELECT * FROM _retired_months, _month_ids(month) WHERE lowest <= p_highest AND highest >= p_lowest
    LOOP
        RETURN QUERY
        SELECT id, a.user_id::text, 'retired', v_place.retired_at
        FROM _retired_authors AS a, unnest(a.ids) AS id
        WHERE a.month = v_place.month AND a.user_id = ANY (p_spellings) AND id BETWEEN p_lowest AND p_highest;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION _has_user_index(p_partition regclass)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT EXISTS (
        SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
        WHERE indrelid = p_partition AND attname = 'user_id' AND indisvalid AND indpred IS NULL
    );
$$;
