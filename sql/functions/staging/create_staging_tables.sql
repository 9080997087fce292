CREATE OR REPLACE FUNCTION _create_staging_tables()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    CREATE TEMP TABLE staging (
        maker text NOT NULL,
        feeder_name uuid NOT NULL DEFAULT gen_random_uuid()
    );
    CREATE TEMP TABLE program_output (line text COLLATE "C");

    -- What the feeder found. An ignored file has no hour, and a feed without a folder no path.
    CREATE TEMP TABLE listing (
        path text COLLATE "C", feed _feed, hour timestamp, size bigint, mtime_ns bigint
    );
    CREATE INDEX ON listing (hour);

    -- The hours that the present call has yet to do, and those that it failed to do.
    CREATE TEMP TABLE queue (hour timestamp PRIMARY KEY, running boolean NOT NULL DEFAULT FALSE);
    CREATE TEMP TABLE unfinished (hour timestamp, state text, error text, hint text);

    -- One hour as the feeder delivers it. A row without an id is a report, as JSON in tweet_text.
    CREATE TEMP TABLE staged_rows (file_no integer, line integer, is_cga boolean, LIKE final_db);
    ALTER TABLE staged_rows
        ALTER message_id DROP NOT NULL,
        ALTER message_id SET STATISTICS 1,
        ALTER message_id SET (n_distinct = -1),
        ALTER tweet_date TYPE timestamp USING NULL;

    CREATE TEMP TABLE staged_files (
        file_no integer,
        path text COLLATE "C",
        feed _feed,
        hour timestamp,
        max_rows integer,
        max_bad_percent numeric,
        size bigint,
        mtime_ns bigint,
        missing boolean,
        rows bigint,
        kept bigint,
        rejected bigint,
        repaired bigint,
        rounded_ids bigint,
        notes text[],
        damage text,
        error text
    );

    CREATE TEMP TABLE staged_ids (
        file_no integer, bucket bigint, lowest bigint, highest bigint, ids bigint[]
    );
    ALTER TABLE staged_ids ALTER ids SET STORAGE EXTERNAL;
    CREATE INDEX ON staged_ids (bucket);

    -- Tweets that this hour has or had, and that a file of another hour holds too.
    CREATE TEMP TABLE rivals (
        message_id bigint,
        file_id integer,  -- The best of the other holders.
        is_imported boolean,
        we_win boolean,
        we_won boolean
    );

    -- What promoting the hour does to final_db: 'add', 'change' or 'remove', with the new row.
    CREATE TEMP TABLE changes (change text, message_id bigint, tweet final_db);
END
$$;

COMMENT ON FUNCTION _create_staging_tables IS 'The working tables, private to one connection.';
