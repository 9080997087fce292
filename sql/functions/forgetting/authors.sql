-- Notes the authors that final_db does not show, so that a search for a user need not read every file:
-- those of losing copies, and those of retired tweets. hand_edits.sql adds those of rows that were edited by hand.

-- Where the search meets a plan, before it is applied: notes the tweets whose copies name different users.
CREATE OR REPLACE FUNCTION _note_disputed_authors()
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
SET plan_cache_mode = force_generic_plan  -- It takes any list of ids for a short one, and so goes by the index.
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

-- A stage of retire_month. It comes before the last, which keeps out readers and so must be quick.
CREATE OR REPLACE FUNCTION _note_retiring_authors(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
SET enable_hashagg = off  -- It would hold all the month's ids in memory.
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_month date := (p_job.memo ->> 'month')::date;
    v_lowest bigint := (_month_ids(v_month)).lowest;
    v_highest bigint := (_month_ids(v_month)).highest;
BEGIN
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- No other call retires the month meanwhile.
    IF NOT EXISTS (SELECT FROM _retired_months WHERE month = v_month) THEN
        DELETE FROM _retired_authors WHERE month = v_month;
        INSERT INTO _retired_authors
        SELECT v_month, (user_id || '') COLLATE "C", array_agg(message_id)  -- Citus fails on a mere cast.
        FROM final_db
        WHERE message_id BETWEEN v_lowest AND v_highest AND _may_be_user_id(user_id)
        GROUP BY 2;
    END IF;
END
$$;

-- Notes the authors that are new to a retired month: of the staged hour, or without one of all that was fed.
CREATE OR REPLACE FUNCTION _note_retired_authors(p_month date)
RETURNS void
LANGUAGE sql
SET work_mem = '64MB'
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
    ORDER BY fed.user_id;  -- So every look-up comes before the table grows.
$$;

-- For hours that were loaded without notes: notes the authors of all that was fed. Gives the hours that have tweets
-- of a month which is neither in final_db nor retired, so that there is nothing to compare with.
CREATE OR REPLACE FUNCTION _note_fed_authors()
RETURNS SETOF timestamp
LANGUAGE plpgsql
SET enable_nestloop = off  -- The staging has no statistics.
AS $$
DECLARE
    v_month record;
    v_ids bigint[];
BEGIN
    PERFORM _lock_table('final_db', 'ROW EXCLUSIVE');  -- No month is retired or reopened meanwhile.
    v_ids := ARRAY(SELECT message_id FROM pg_temp._fed_rows WHERE message_id IS NOT NULL);
    v_ids := ARRAY(SELECT unnest(v_ids) EXCEPT SELECT unnest(_banned_among(v_ids)));
    FOR v_month IN
        SELECT month, (_month_state(month)).state, ids
        FROM (
            SELECT date_trunc('month', id_time(id))::date, array_agg(id) FROM unnest(v_ids) AS id GROUP BY 1
        ) AS fed (month, ids)
    LOOP
        IF v_month.state = 'retired' THEN
            PERFORM _note_retired_authors(v_month.month);
        ELSIF v_month.state IS NOT NULL THEN
            RETURN QUERY
            SELECT hour FROM _files WHERE file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM _copies_of(v_month.ids)));
        ELSE
            PERFORM _add_disputed_authors(ARRAY(
                SELECT ROW(fed.user_id, message_id)::_disputed_authors
                FROM pg_temp._fed_rows AS fed
                JOIN unnest(v_month.ids) AS message_id USING (message_id)
                LEFT JOIN _stored_rows(v_month.ids) AS stored USING (message_id)
                WHERE fed.user_id IS DISTINCT FROM stored.user_id
            ));
        END IF;
    END LOOP;
END
$$;

-- A user_id may be any text. A long one is nobody's id, and would not fit in an index.
CREATE OR REPLACE FUNCTION _may_be_user_id(p_user_id text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN octet_length(p_user_id) <= 25;
