-- How an erasure finds the bad records that hold a forgotten id, and empties them.

-- What _bad_records.numbers holds for a record.
CREATE OR REPLACE FUNCTION _whole_numbers_in(p_raw bytea)
RETURNS float8[]
LANGUAGE sql IMMUTABLE
AS $$
    SELECT array_agg(DISTINCT number::float8) FROM _numbers_in(p_raw) AS number
    WHERE CASE WHEN length(number) <= 40 THEN number::float8 = trunc(number::float8) END;
$$;

-- Queues the hours whose bad records may hold one of these ids of tweets or users.
CREATE OR REPLACE FUNCTION _queue_rejects(p_ids bigint[])
RETURNS void
LANGUAGE sql
SET enable_seqscan = off  -- Without statistics of numbers, the planner expects many matches.
AS $$
    INSERT INTO _unscrubbed_hours
    SELECT DISTINCT (SELECT hour FROM _files WHERE file_id = n.file_id), '{}'::bigint[]
    FROM unnest(p_ids) AS id,
        LATERAL (SELECT file_id FROM _bad_records WHERE numbers @> ARRAY[id::float8] OFFSET 0) AS n
    WHERE EXISTS (SELECT FROM _bad_records);
$$;

-- Empties an hour's bad records of what is forgotten.
CREATE OR REPLACE FUNCTION _scrub_rejects(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_file record;
    v_lines integer[];
BEGIN
    FOR v_file IN SELECT file_id, path FROM _files WHERE hour = p_hour AND rejected + repaired > 0 LOOP
        SELECT _forgotten_lines(array_agg(line), array_agg(raw)) INTO v_lines
        FROM _bad_records WHERE file_id = v_file.file_id;
        CONTINUE WHEN v_lines = '{}';

        UPDATE _bad_records SET detail = 'forgotten', raw = '', numbers = NULL
        WHERE file_id = v_file.file_id AND line = ANY (v_lines);
        PERFORM _note_touched_tables('_bad_records');
        INSERT INTO _holding_files SELECT request, v_file.path FROM _requests_to_forget WHERE finished_at IS NULL;
    END LOOP;
END
$$;

-- Empties the staged hour's bad records of what is forgotten, before the log or an error can quote them.
CREATE OR REPLACE FUNCTION _scrub_staged_rejects()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    UPDATE pg_temp._fed_rows SET report = report::jsonb || '{"detail": "forgotten", "raw": ""}'
    WHERE message_id IS NULL AND (
        (file_rank, line) IN (
            SELECT file_rank, unnest(_forgotten_lines(array_agg(line), array_agg(raw)))
            FROM pg_temp._staged_bad_records
            GROUP BY file_rank
        )
    ) IS TRUE;
END
$$;

-- Those of a file's bad records that are to be emptied. A torn tweet with line breaks gives one for each line.
CREATE OR REPLACE FUNCTION _forgotten_lines(p_lines integer[], p_raws bytea[])
RETURNS integer[]
LANGUAGE sql STABLE
AS $$
    WITH pieces AS (
        SELECT
            line, raw,
            -- A line begins a tweet if it starts with an id, has a field that is a time, or lies over 20 lines after
            -- the bad record before it. Any other continues that record, perhaps after blank lines.
            raw = '' OR (line - lag(line) OVER (ORDER BY line) <= 20) IS NOT TRUE OR encode(raw, 'escape')
                ~ '^"?\d[\d.eE+]{7,}"?[\t,;|]|(^|[\t,;|])"?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"?[\t,;|]' AS is_first
        FROM unnest(p_lines, p_raws) AS bad (line, raw)
    )
    SELECT ARRAY(
        SELECT unnest(array_agg(line) FILTER (WHERE raw <> ''))
        FROM (SELECT *, count(*) FILTER (WHERE is_first) OVER (ORDER BY line) AS tweet FROM pieces) AS joined
        GROUP BY tweet
        HAVING bool_or(raw = '' OR _names_forgotten(raw))
    );
$$;

-- Whether some bytes hold the whole id of a forgotten tweet or user.
CREATE OR REPLACE FUNCTION _names_forgotten(p_raw bytea)
RETURNS boolean
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_number text;
    v_id text;
BEGIN
    FOR v_number IN SELECT _numbers_in(p_raw) LOOP
        v_id := _plain_id(v_number);
        CONTINUE WHEN v_id !~ '^[0-9]{1,19}$';
        CONTINUE WHEN v_id::numeric > 9223372036854775807;
        IF EXISTS (SELECT FROM _forgotten_users WHERE user_id = v_id OR as_double = v_id AND v_number <> v_id)
        OR EXISTS (
            SELECT FROM _forgotten_tweets
            WHERE bucket = _id_bucket(v_id::bigint) AND CASE
                -- A record is rejected if its own id was rounded, and it is that tweet all the same.
                WHEN v_number <> v_id THEN v_id::float8 = ANY (ids::float8[])
                ELSE v_id::bigint = ANY (ids)
            END
        ) THEN
            RETURN TRUE;
        END IF;
    END LOOP;
    RETURN FALSE;
END
$$;

-- The numbers in some bytes, as they are written. Neither the escapes of odd bytes nor dates and times count.
CREATE OR REPLACE FUNCTION _numbers_in(p_raw bytea)
RETURNS SETOF text
LANGUAGE sql IMMUTABLE
AS $$
    SELECT (regexp_matches(
        regexp_replace(
            encode(p_raw, 'escape') COLLATE "C", '\\\\|\\[0-7]{3}|\m\d{4}-\d\d-\d\d\M|\m\d\d:\d\d:\d\d\M', ' ', 'g'
        ),
        '[0-9]+(?:[.][0-9]+)?(?:[eE][+]?[0-9]{1,2}\M)?', 'g'
    ))[1];
$$;
