-- The staging: temporary tables in which one connection works on an hour. They may hold a batch of hours.
-- The views show only the one that load_hour has opened, the staged hour.

-- Gives this connection staging that can be trusted. Every entry point calls it first.
CREATE OR REPLACE FUNCTION _prepare_staging()
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET client_min_messages = warning
AS $$
DECLARE
    v_maker text := (SELECT format('%s %s', 'settings'::regclass::oid, version) FROM settings);
    v_table regclass;
BEGIN
    PERFORM _refuse_added_columns();
    -- Checking one table is enough: they are made together, and a caller can drop only all at once, by DISCARD.
    IF _owns_temp('_staging') THEN
        IF (SELECT maker FROM pg_temp._staging) = v_maker THEN
            RETURN;
        END IF;
    END IF;
    -- Any that are here belong to another copy of the pipeline, or to another version.
    FOR v_table IN
        SELECT oid FROM pg_class
        WHERE relnamespace = pg_my_temp_schema() AND relowner = current_user::regrole AND relkind = 'r'
    LOOP
        EXECUTE format('DROP TABLE %s CASCADE', v_table);
    END LOOP;

    IF pg_size_bytes(current_setting('temp_buffers')) < pg_size_bytes('192MB') THEN
        BEGIN
            SET temp_buffers = '192MB';  -- A busy hour is read three times; keep it in memory.
        EXCEPTION WHEN invalid_parameter_value THEN
            NULL;  -- It is fixed once a connection has used a temp table. That only costs time.
        END;
    END IF;
    BEGIN
        PERFORM _create_staging();
    EXCEPTION WHEN duplicate_table THEN
        RAISE '% in this connection, and geotweets needs the name', SQLERRM
            USING ERRCODE = 'duplicate_table', HINT = 'Drop that temporary table, or connect again.';
    END;
    INSERT INTO pg_temp._staging VALUES (v_maker);
END
$$;

CREATE OR REPLACE FUNCTION _create_staging()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    -- One row: who made the staging, the job whose task is running, and the staged hour.
    CREATE TEMP TABLE _staging (maker text NOT NULL, job_id bigint, hour_number integer);
    CREATE TEMP TABLE _program_output (place bigserial, line text COLLATE "C");

    -- What the feeder found. An ignored file has no hour. A row without a path stands for an absent feed.
    CREATE TEMP TABLE _listing (
        path text COLLATE "C",
        feed _feed,
        hour timestamp,
        size bigint,
        mtime_ns bigint,
        named_hour timestamp,  -- The hour that an ignored file's name holds, if any.
        absence text  -- The feed's folder is 'missing', or wholly 'empty'.
    );
    CREATE INDEX ON _listing (hour);

    -- What the feeder delivered. A row is a tweet, a report or padding.
    CREATE TEMP TABLE _fed_rows (
        hour_number integer, file_rank integer, line integer, is_cga boolean, report text, LIKE final_db
    );
    ALTER TABLE _fed_rows ALTER message_id DROP NOT NULL, ALTER tweet_date TYPE timestamp USING NULL;

    CREATE TEMP TABLE _fed_files (
        hour_number integer,
        file_rank integer,  -- By _precedence.
        path text COLLATE "C",
        feed _feed,
        hour timestamp,
        max_rows integer,
        accepted boolean,  -- It may be an accepted file, so the feeder read on past any damage.
        size bigint,
        mtime_ns bigint,
        checksum text,
        missing boolean,
        gave_up boolean,
        is_cut boolean,
        rows bigint,
        kept bigint,
        repeated_ids bigint[],  -- The ids that it wins, and that the hour has more than once.
        forgotten_ids bigint[],
        rejected bigint,
        repaired bigint,
        rounded_ids bigint,
        rounded_user_lines integer[],
        corrected_times bigint,
        notes text[],
        damage text,
        error text,
        fed_at timestamptz,
        seconds real
    );
    ALTER TABLE _fed_files ALTER repeated_ids SET STORAGE EXTERNAL;
    CREATE INDEX ON _fed_files (hour_number);

    CREATE TEMP TABLE _fed_ids (
        hour_number integer, file_rank integer, bucket bigint, lowest bigint, highest bigint, ids bigint[]
    );
    ALTER TABLE _fed_ids ALTER ids SET STORAGE EXTERNAL;
    CREATE INDEX ON _fed_ids (hour_number, bucket);

    CREATE TEMP VIEW _staged_files AS
    SELECT * FROM pg_temp._fed_files WHERE hour_number = (SELECT hour_number FROM pg_temp._staging);

    CREATE TEMP VIEW _staged_ids AS
    SELECT * FROM pg_temp._fed_ids WHERE hour_number = (SELECT hour_number FROM pg_temp._staging);

    CREATE TEMP VIEW _staged_tweets AS
    SELECT * FROM pg_temp._fed_rows
    WHERE hour_number = (SELECT hour_number FROM pg_temp._staging)
        AND message_id >= (SELECT lowest FROM pg_temp._staged_ids ORDER BY bucket, lowest LIMIT 1)
        AND message_id <= (SELECT highest FROM pg_temp._staged_ids ORDER BY bucket DESC, highest DESC LIMIT 1);

    CREATE TEMP VIEW _staged_bad_records AS
    SELECT file_rank, line, outcome, cause, detail, decode(raw, 'hex') AS raw
    FROM pg_temp._fed_rows, jsonb_to_record(report::jsonb) AS (outcome text, cause text, detail text, raw text)
    WHERE hour_number = (SELECT hour_number FROM pg_temp._staging) AND message_id IS NULL AND line IS NOT NULL;

    -- Each feed as it was read, under its producer's names, for people to look at. The barrier keeps a
    -- caller's own function from the other hours of a batch, whose forgotten tweets are still there.
    CREATE TEMP VIEW salzburg_table WITH (security_barrier) AS
    SELECT
        message_id, tweet_date AS date, tweet_text AS text, tags, tweet_lang, source, place, retweets,
        tweet_favorites, photo_url, quoted_status_id, user_id, user_name, user_location, followers,
        friends, user_favorites, status, user_lang, latitude, longitude, data_source, gps,
        spatialerror, path, line
    FROM pg_temp._staged_tweets JOIN pg_temp._staged_files USING (file_rank)
    WHERE NOT is_cga;

    CREATE TEMP VIEW cga_table WITH (security_barrier) AS
    SELECT
        message_id AS tweet_id, tweet_date AS time, latitude AS lat, longitude AS lon,
        user_id AS sender_id, user_name AS sender_name, source, reply_to_user_id, reply_to_tweet_id,
        place_id, tweet_text, tweet_lang AS lang, path, line
    FROM pg_temp._staged_tweets JOIN pg_temp._staged_files USING (file_rank)
    WHERE is_cga;

    GRANT SELECT ON salzburg_table, cga_table TO geotweets_operator;

    -- Tweets that the staged hour has or had, and that a file of another hour holds too.
    CREATE TEMP TABLE _rivals (
        message_id bigint,
        file_id integer,  -- The best of the other holders.
        is_imported boolean,
        we_win boolean,
        we_won boolean,
        is_from_changed_file boolean  -- Its successor was read from a newer version of file_id than the logged one.
    );

    -- The plan: what promoting the hour does to final_db. A change is 'add', 'change' or 'remove'.
    CREATE TEMP TABLE _changes (change text, message_id bigint, tweet final_db);

    CREATE TEMP VIEW _change_counts AS
    SELECT
        count(*) FILTER (WHERE change = 'add') AS added,
        count(*) FILTER (WHERE change = 'change') AS changed,
        count(*) FILTER (WHERE change = 'remove') AS removed
    FROM pg_temp._changes;

    -- The rows of an old table that an import is about to merge.
    CREATE TEMP TABLE _old_rows (LIKE final_db);
END
$$;

-- Whether we have made this temporary table or view. Fails if the caller has.
CREATE OR REPLACE FUNCTION _owns_temp(p_name name)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_owner oid := (SELECT relowner FROM pg_class WHERE oid = to_regclass('pg_temp.' || p_name));
BEGIN
    -- A table that the caller made could have a trigger, which would run with our rights.
    IF v_owner <> current_user::regrole THEN
        RAISE 'relation "%" already exists in this connection, and geotweets needs the name', p_name
            USING ERRCODE = 'duplicate_table', HINT = 'Drop that temporary table, or connect again.';
    END IF;
    RETURN v_owner IS NOT NULL;
END
$$;

-- Fails if a column was added to final_db, whose rows are merged whole.
CREATE OR REPLACE FUNCTION _refuse_added_columns()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_added text := (
        SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 'final_db'::regclass AND attnum > 27 AND NOT attisdropped
    );
BEGIN
    IF v_added IS NOT NULL THEN
        RAISE 'final_db must have exactly the columns of the feeds, and also has %', v_added USING
            ERRCODE = 'invalid_table_definition',
            HINT = 'Move what you added to a table of your own, keyed by message_id, and drop the column.';
    END IF;
END
$$;

-- Forgets the staged hour, and with the last of a batch all that was fed.
CREATE OR REPLACE FUNCTION _unstage_hour()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_temp._fed_files WHERE hour_number > (SELECT hour_number FROM pg_temp._staging)) THEN
        -- TRUNCATE writes to the catalog, which would bloat it if every small hour did so.
        DELETE FROM pg_temp._staged_files;
        DELETE FROM pg_temp._rivals;
        DELETE FROM pg_temp._changes;
        UPDATE pg_temp._staging SET hour_number = NULL;
    ELSE
        PERFORM _clear_staging();
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _clear_staging()
RETURNS void
LANGUAGE plpgsql
SET client_min_messages = warning
AS $$
BEGIN
    DROP INDEX IF EXISTS pg_temp._fed_order;  -- Sorting once after the COPY is cheaper than keeping it up.
    TRUNCATE pg_temp._fed_rows, pg_temp._fed_files, pg_temp._fed_ids, pg_temp._rivals, pg_temp._changes;
    UPDATE pg_temp._staging SET hour_number = NULL;
END
$$;
