-- The indexes that index_months gives each month that is over. No result depends on them.

-- Those that are yet to be built, for one partition or all. An index by words is named after its rule.
CREATE OR REPLACE FUNCTION _missing_indexes(p_partition regclass DEFAULT NULL, p_words boolean DEFAULT NULL)
RETURNS TABLE (month date, partition regclass, name text, definition text)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET standard_conforming_strings = on
SET quote_all_identifiers = off
AS $$
    WITH wanted (suffix, definition) AS MATERIALIZED (
        SELECT '_by_user', '(user_id)'
        UNION ALL
        -- Many tweets share a cell, and a B-tree stores a repeated key once.
        SELECT '_by_position', format('(%s, %s)', _inlined('_cell_of', 'latitude'), _inlined('_cell_of', 'longitude'))
        UNION ALL
        -- The times of the view `tweets`. A query reads all of this index, so it has few and wide ranges.
        SELECT '_by_time', format($sql$
            USING brin (
                tweet_date, %1$s, (%1$s AT TIME ZONE 'UTC'), date_trunc('hour', %1$s), (%1$s::date),
                (date_trunc('week', %1$s)::date), (date_trunc('month', %1$s)::date), (date_part('year', %1$s)::integer)
            ) WITH (pages_per_range = 256, autosummarize = on)
        $sql$, _inlined('epoch_time', 'tweet_date'))
        UNION ALL
        -- Its name has a digest of the rule that splits a text, so a release that changes the rule replaces it.
        SELECT '_by_words_' || left(encode(sha256(convert_to(words, 'UTF8')), 'hex'), 6),
            format('USING gin (%s)', words)
        FROM settings, _inlined('_words', _inlined('_spaced', 'tweet_text::text')) AS words
        WHERE coalesce(p_words, index_words)
    )
    SELECT
        date_trunc('month', id_time(coalesce(lower(p.ids), 0)))::date, p.partition,
        (SELECT name FROM unnest(names) AS name WHERE to_regclass(quote_ident(name)) IS NULL LIMIT 1), definition
    FROM
        _partitions() AS p JOIN pg_class AS c ON c.oid = p.partition, wanted,
        -- The usual name may be taken: by an outdated index, or by one of a table that was detached and renamed.
        LATERAL (SELECT ARRAY[
            c.relname || suffix, c.relname || '_' || c.oid || suffix, c.relname || '_new' || suffix
        ]::name[]) AS n (names)
    WHERE upper(p.ids) <= first_id_at(now()) AND p.partition = coalesce(p_partition, p.partition)
        AND NOT EXISTS (
            SELECT FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid
            WHERE indrelid = p.partition AND i.relname = ANY (names) AND indisvalid
                AND (NOT _is_word_index(i.relname) OR obj_description(i.oid, 'pg_class') = _word_index_stamp())
        );
$$;

-- The body of a function of one argument, as the planner inlines it. An index that called the function instead
-- would keep it from being uninstalled, and would give wrong results once an upgrade had changed it.
CREATE OR REPLACE FUNCTION _inlined(p_function regproc, p_argument text)
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT '(' || replace(body, proargnames[1], p_argument) || ')'
    FROM pg_proc, substr(pg_get_function_sqlbody(oid), length('RETURN ') + 1) AS body
    WHERE oid = p_function;
$$;

CREATE OR REPLACE FUNCTION _is_word_index(p_name name)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN p_name ~ '_by_words_[0-9a-f]{6}$';

-- The comment of a word index that this server can trust. Words follow the server's version of Unicode, which each
-- major version of Postgres raises. pg_upgrade keeps an index as it is, so it would then miss tweets.
CREATE OR REPLACE FUNCTION _word_index_stamp()
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN 'Built by Postgres ' || (current_setting('server_version_num')::integer / 10000)::text;

-- The months that index_months has yet to index, as 2020-09.
CREATE OR REPLACE FUNCTION _unindexed_months(p_words boolean DEFAULT NULL)
RETURNS text[]
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT ARRAY(SELECT DISTINCT to_char(month, 'YYYY-MM') FROM _missing_indexes(NULL, p_words) ORDER BY 1);
$$;

CREATE OR REPLACE FUNCTION _want_word_index(p_words boolean)
RETURNS void
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    UPDATE settings SET index_words = p_words WHERE index_words <> p_words;
$$;

-- Each index is committed by itself, so a call that was interrupted loses only the one in hand.
CREATE OR REPLACE PROCEDURE _build_missing_indexes(p_quietly boolean)
LANGUAGE plpgsql
AS $$
DECLARE
    v_partition pg_catalog.regclass;
    v_is_first boolean := TRUE;
BEGIN
    FOR v_partition IN SELECT partition FROM @schema@._missing_indexes() ORDER BY month LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        IF p_quietly THEN
            SET LOCAL client_min_messages = error;
        END IF;
        PERFORM @schema@._build_next_index(v_partition, v_is_first);
        v_is_first := FALSE;
    END LOOP;
    COMMIT;
END
$$;

-- Builds one index of a month, if it still lacks any.
CREATE OR REPLACE FUNCTION _build_next_index(p_partition regclass, p_is_first boolean)
RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER
SET search_path FROM CURRENT
SET default_tablespace = ''
SET standard_conforming_strings = on
AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_index record;
    v_outdated regclass;
BEGIN
    PERFORM _lock_out_install();
    PERFORM pg_advisory_xact_lock('final_db_off_time'::regclass::oid::integer, 0);  -- Two calls take turns.
    SELECT *, count(*) OVER () = 1 AS is_last INTO v_index FROM _missing_indexes(p_partition) ORDER BY name LIMIT 1;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    -- Looking at the disks starts a program, which takes longer than indexing a small month.
    IF p_is_first OR _bytes_of(p_partition) > pg_size_bytes('4 MB') THEN
        PERFORM _require_room_for_index(p_partition);
    END IF;

    -- Keeps out this month's writers, and no reader. ANALYZE needs a little more than CREATE INDEX.
    PERFORM _lock_table(p_partition, 'SHARE ROW EXCLUSIVE');
    EXECUTE format(
        'CREATE INDEX %I ON %s %s %s',
        v_index.name, p_partition, v_index.definition, 'TABLESPACE ' || quote_ident(_tablespace_of(p_partition))
    );
    IF _is_word_index(v_index.name) THEN
        EXECUTE format('COMMENT ON INDEX %I IS %L', v_index.name, _word_index_stamp());
    END IF;
    -- Autovacuum never looks at a finished month again, and the planner needs the statistics of the expressions.
    IF v_index.is_last THEN
        EXECUTE format('ANALYZE %s', p_partition);
    END IF;
    -- An outdated word index goes last, since dropping it keeps out readers until the commit.
    FOR v_outdated IN
        SELECT oid FROM pg_class JOIN pg_index ON indexrelid = oid
        WHERE indrelid = p_partition AND relname <> v_index.name
            AND _is_word_index(relname) AND _is_word_index(v_index.name)
    LOOP
        EXECUTE format('DROP INDEX %s', v_outdated);
    END LOOP;
    RAISE NOTICE 'built % (%, % s)',
        v_index.name,
        CASE WHEN _is_distributed() THEN 'on the workers'
            ELSE pg_size_pretty(pg_relation_size(quote_ident(v_index.name))) END,
        round(extract(EPOCH FROM clock_timestamp() - v_started), 1);
END
$$;

-- Fails if indexing this partition would take a disk below min_free_gb.
CREATE OR REPLACE FUNCTION _require_room_for_index(p_partition regclass)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    -- An index takes at most this share of its table, and as much again for its sort and for its WAL.
    v_share numeric := (SELECT CASE WHEN index_words THEN 0.3 ELSE 0.1 END FROM settings);
    v_bytes bigint := _bytes_of(p_partition) * v_share;
    v_short text;
BEGIN
    PERFORM _prepare_staging();
    v_short := _short_disks(jsonb_build_object('final_db', v_bytes, 'staging', v_bytes, 'WAL', v_bytes), p_partition);
    IF v_short IS NOT NULL THEN
        RAISE 'stopped before indexing %: %. The rest needs up to %', p_partition, _for_client(v_short), (
            SELECT pg_size_pretty(round(_bytes_of(VARIADIC array_agg(DISTINCT partition)) * v_share))
            FROM _missing_indexes()
        )
        USING ERRCODE = 'GT001',
            HINT = 'Make room, or lower settings.min_free_gb, and call again. Finished work stays.';
    END IF;
END
$$;

GRANT EXECUTE ON FUNCTION _missing_indexes, _is_word_index, _word_index_stamp, _unindexed_months TO geotweets_reader;
GRANT EXECUTE ON ROUTINE _want_word_index, _build_missing_indexes, _build_next_index TO geotweets_operator;
