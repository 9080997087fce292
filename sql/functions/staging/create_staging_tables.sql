CREATE OR REPLACE FUNCTION _create_staging_tables()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    CREATE TEMP TABLE _staging (maker text NOT NULL);
    CREATE TEMP TABLE _program_output (place bigserial, line text COLLATE "C");

    -- What the feeder found. An ignored file has no hour, and a feed that is absent no path.
    CREATE TEMP TABLE _listing (
        path text COLLATE "C",
        feed _feed,
        hour timestamp,
        size bigint,
        mtime_ns bigint,
        named_hour timestamp,  -- In an ignored file's name.
        absence text  -- The feed's folder is 'missing', or wholly 'empty'.
    );
    CREATE INDEX ON _listing (hour);

    -- What the feeder delivered, for one hour or several. A row is a tweet, a report or padding.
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
        accepted boolean,  -- It was read so as to give all that is readable in a bad file.
        size bigint,
        mtime_ns bigint,
        checksum text,
        missing boolean,
        gave_up boolean,
        rows bigint,
        kept bigint,
        forgotten_ids bigint[],
        rejected bigint,
        repaired bigint,
        rounded_ids bigint,
        corrected_times bigint,
        notes text[],
        damage text,
        error text,
        fed_at timestamptz,
        seconds real
    );
    CREATE INDEX ON _fed_files (hour_number);

    CREATE TEMP TABLE _fed_ids (
        hour_number integer, file_rank integer, bucket bigint, lowest bigint, highest bigint, ids bigint[]
    );
    ALTER TABLE _fed_ids ALTER ids SET STORAGE EXTERNAL;
    CREATE INDEX ON _fed_ids (hour_number, bucket);

    -- Tweets that the staged hour has or had, and that a file of another hour holds too.
    CREATE TEMP TABLE _rivals (
        message_id bigint,
        file_id integer,  -- The best of the other holders.
        is_imported boolean,
        we_win boolean,
        we_won boolean
    );

    -- What promoting the hour does to final_db: 'add', 'change' or 'remove', with the new row.
    CREATE TEMP TABLE _changes (change text, message_id bigint, tweet final_db);

    -- The rows of an old table that an import is about to merge.
    CREATE TEMP TABLE _old_rows (LIKE final_db);
END
$$;

COMMENT ON FUNCTION _create_staging_tables IS 'The working tables, private to one connection.';
