-- The plan of an hour: what must change for final_db to agree with the staged hour. It writes only to the staging,
-- where it fills _changes. A run applies it, while preview, verify and retire_month only look at it.

-- Holds the staged hour if it would lose tweets that nobody asked to remove.
CREATE OR REPLACE FUNCTION _refuse_losses(p_hour timestamp, p_reprocess boolean)
RETURNS void
LANGUAGE plpgsql
SET client_encoding = 'UTF8'  -- The logs keep the name whole, whoever calls.
AS $$
DECLARE
    v_loss record;
BEGIN
    IF NOT EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        RETURN;
    END IF;
    FOR v_loss IN
        SELECT
            _for_client(l.path) AS path,
            count(*) AS tweets,
            min(l.message_id) AS example,
            NOT EXISTS (SELECT FROM pg_temp._staged_files AS s WHERE s.path = l.path AND NOT s.missing) AS is_gone
        FROM _lost_ids(p_hour) AS l
        WHERE l.message_id NOT IN (SELECT unnest(_forgotten_of_hour(p_hour)))
        GROUP BY l.path
        ORDER BY is_gone DESC, l.path
    LOOP
        IF _is_hidden(v_loss.path) THEN
            CONTINUE WHEN p_reprocess;
            RAISE '% is hidden and no longer counts, but it alone has % tweets', v_loss.path, v_loss.tweets
                USING ERRCODE = 'GT003',
                HINT = format('CALL %I.reprocess_hour(%L) to withdraw it.', current_schema(), _hour_label(p_hour));
        ELSIF v_loss.is_gone THEN
            RAISE '% is gone, and no other file of its feed and hour has % of its tweets', v_loss.path, v_loss.tweets
                USING ERRCODE = 'GT003',
                HINT = 'Put the file back. To withdraw it, put back only its header, and reprocess.';
        ELSIF NOT p_reprocess THEN
            RAISE '% now lacks % of the tweets that it had, such as %', v_loss.path, v_loss.tweets, v_loss.example
                USING ERRCODE = 'GT003', COLUMN = ', such as ' || v_loss.example,  -- See _log_failure.
                HINT = format(
                    'Put the whole file back, or CALL %I.reprocess_hour(%L) to remove them.',
                    current_schema(), _hour_label(p_hour)
                );
        END IF;
    END LOOP;
END
$$;

-- Needs _lock_buckets. True if the hour is new to final_db, going by the provenance. The plan is then to add every
-- tweet that has no rival, and _changes has rows only for the others.
CREATE OR REPLACE FUNCTION _plan_hour(p_hour timestamp, p_compare_all boolean)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_is_new boolean := NOT p_compare_all;
    v_retired record;
BEGIN
    PERFORM _lock_table('final_db', 'ROW EXCLUSIVE');  -- Until the commit, no month is retired or reopened.
    PERFORM _find_rivals(p_hour);
    FOR v_retired IN SELECT * FROM _retired_months_of(p_hour) AS month, _month_ids(month) LOOP
        DELETE FROM pg_temp._staged_tweets WHERE message_id BETWEEN v_retired.lowest AND v_retired.highest;
        DELETE FROM pg_temp._rivals WHERE message_id BETWEEN v_retired.lowest AND v_retired.highest;
    END LOOP;

    IF v_is_new AND EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        -- An hour of a month that is being restored is as good as new, unless it has tweets to remove.
        v_is_new := EXISTS (SELECT FROM _files JOIN _refills USING (file_id) WHERE hour = p_hour);
        v_is_new := CASE WHEN v_is_new THEN NOT EXISTS (SELECT FROM _lost_ids(p_hour)) ELSE FALSE END;
    END IF;
    IF v_is_new THEN
        PERFORM _compare_rows(array_agg(message_id), p_are_all => FALSE)
        FROM pg_temp._rivals WHERE we_win HAVING count(*) > 0;
    ELSE
        PERFORM _compare_hour(p_hour);
    END IF;
    RETURN v_is_new;
END
$$;

-- Plans as promote_hour would, but compares every row. A caller who only looks rolls back the erasure.
CREATE OR REPLACE FUNCTION _erase_forgotten_and_plan(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _lock_buckets(_buckets_of_hour(p_hour));
    PERFORM _ban_and_erase_dropped_tweets(p_hour);
    PERFORM _plan_hour(p_hour, p_compare_all => TRUE);
END
$$;

-- Decides who wins each of the hour's ids that other hours hold too.
CREATE OR REPLACE FUNCTION _find_rivals(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_buckets bigint[] := _buckets_of_hour(p_hour);
    v_portion bigint[];
BEGIN
    -- The buckets that other hours have too, 64 kB of their ids at a time, to bound the memory.
    FOR v_portion IN
        SELECT array_agg(bucket)
        FROM (
            SELECT bucket, sum(sum(pg_column_size(ids))) OVER (ORDER BY bucket) AS bytes
            FROM _file_ids JOIN _files USING (file_id)
            WHERE bucket = ANY (v_buckets) AND hour IS DISTINCT FROM p_hour
            GROUP BY bucket
        ) AS shared
        GROUP BY div(bytes, 65536)
    LOOP
        WITH holders AS (
            SELECT *, dense_rank() OVER (ORDER BY _precedence(feed, hour, path), side) AS rank
            FROM (
                SELECT CASE WHEN hour = p_hour THEN 'old' ELSE 'rival' END AS side, file_id, feed, hour, path, ids
                FROM _file_ids JOIN _files USING (file_id)
                WHERE bucket = ANY (v_portion)
                UNION ALL
                SELECT 'new', NULL, feed, hour, path, ids
                FROM pg_temp._staged_ids JOIN pg_temp._staged_files USING (file_rank)
                WHERE bucket = ANY (v_portion)
            ) AS holder
        ),
        best AS (
            SELECT id, min(rival) AS rival, min(new) AS new, min(old) AS old, bool_or(is_import) AS is_imported
            FROM (
                SELECT
                    unnest(ids) AS id,
                    CASE side WHEN 'rival' THEN rank END AS rival,
                    CASE side WHEN 'new' THEN rank END AS new,
                    CASE side WHEN 'old' THEN rank END AS old,
                    feed = 'import' AS is_import
                FROM holders
            ) AS copies
            GROUP BY id
        )
        INSERT INTO pg_temp._rivals
        SELECT
            id,
            (ARRAY(SELECT coalesce(min(file_id), 0) FROM holders GROUP BY rank ORDER BY rank))[rival],
            is_imported,
            (new < rival) IS TRUE,
            (old < rival) IS TRUE
        FROM best
        WHERE rival IS NOT NULL AND coalesce(new, old) IS NOT NULL;
    END LOOP;
    IF (SELECT count(*) FROM pg_temp._rivals) > 100 THEN
        ANALYZE pg_temp._rivals (message_id);
    END IF;
END
$$;

-- Plans by comparing every row that the hour has, or had, with final_db.
CREATE OR REPLACE FUNCTION _compare_hour(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    PERFORM _stage_successors(p_hour);
    INSERT INTO pg_temp._changes (change, message_id)
    SELECT 'remove', message_id
    FROM _stored_rows(ARRAY(
        SELECT message_id FROM _lost_ids(p_hour) AS lost
        WHERE NOT EXISTS (SELECT FROM pg_temp._staged_tweets AS s WHERE s.message_id = lost.message_id OFFSET 0)
        EXCEPT
        SELECT message_id FROM pg_temp._rivals WHERE is_imported OR NOT we_win
    ));

    PERFORM _compare_rows(ARRAY(SELECT unnest(ids) FROM pg_temp._staged_ids), p_are_all => TRUE);

    -- A successor that was imported has no file. It was set aside, unless it equals the row it lost to.
    INSERT INTO pg_temp._changes
    SELECT 'change', d.message_id, ROW(d.*)::final_db
    FROM pg_temp._rivals AS r JOIN _displaced_imports AS d USING (message_id)
    WHERE r.we_won AND NOT r.we_win;
END
$$;

-- Notes as changes the winning rows of merged_table with these ids that final_db lacks or has otherwise.
CREATE OR REPLACE FUNCTION _compare_rows(p_ids bigint[], p_are_all boolean)
RETURNS void
LANGUAGE plpgsql
-- These force a merge join over both indexes. The planner would not choose it, as new rows have no statistics.
SET enable_nestloop = off
SET enable_hashjoin = off
SET enable_sort = off
AS $$
DECLARE
    v_stored text := CASE
        -- A cluster's rows arrive in any order, and the merge join needs them sorted.
        WHEN _is_distributed() THEN '(SELECT * FROM _fetch_from_workers($1, $2, $3) ORDER BY message_id)'
        ELSE 'final_db'
    END;
    v_portion record;
BEGIN
    FOR v_portion IN SELECT * FROM _id_portions(p_ids) LOOP
        EXECUTE format($query$
            INSERT INTO pg_temp._changes
            SELECT CASE WHEN f.message_id IS NULL THEN 'add' ELSE 'change' END, m.message_id, ROW(m.*)::final_db
            FROM pg_temp.merged_table AS m
            LEFT JOIN %s AS f ON f.message_id = m.message_id
                AND f.message_id BETWEEN $1 AND $2 AND ($3 IS NULL OR f.message_id = ANY ($3))
            WHERE m.message_id BETWEEN $1 AND $2 AND ($4 IS NULL OR m.message_id = ANY ($4))
                AND (
                    ROW(m.*) IS DISTINCT FROM ROW(f.*)
                    -- 0 equals -0. Comparing bytes tells them apart, but is too slow for every row.
                    OR 0 IN (m.latitude, m.longitude, m.spatialerror) AND ROW(m.*)::final_db *<> ROW(f.*)::final_db
                )
        $query$, v_stored)
        USING v_portion.lowest, v_portion.highest, CASE WHEN NOT v_portion.is_dense THEN v_portion.ids END,
            CASE WHEN NOT (v_portion.is_dense AND p_are_all) THEN v_portion.ids END;
    END LOOP;
    DELETE FROM pg_temp._changes WHERE message_id IN (SELECT message_id FROM pg_temp._rivals WHERE NOT we_win);
END
$$;
