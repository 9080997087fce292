-- When a reprocess removes a row, the copy that had lost to it takes its place.

-- Reads again the copies that had lost to rows which this hour now lacks, and adds them to the staged hour.
CREATE OR REPLACE FUNCTION _stage_successors(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_file record;
    v_verdict text;
    v_ids bigint[];
BEGIN
    FOR v_file IN
        SELECT
            _hour_number(p_hour) AS hour_number,
            -row_number() OVER () AS file_rank,  -- The hour's own files are ranked from 1, and must lose to these.
            f.file_id, f.path, f.feed, f.hour, f.size, h.max_rows
        FROM _files AS f JOIN _hours AS h USING (hour)
        WHERE f.file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM pg_temp._rivals WHERE we_won AND NOT we_win))
    LOOP
        PERFORM _pull_files(jsonb_build_array(v_file));
        PERFORM _refuse_altered_files();
        v_verdict := _judge_successor_file(v_file.file_id);
        IF v_verdict = 'unfit' THEN
            RAISE 'tweets that this removes have another copy in %, which is gone, unreadable or changed',
                _for_client(v_file.path)
                USING ERRCODE = 'GT003',
                HINT = format('Put it back, or reprocess a range that has its hour too, %s.', _hour_label(v_file.hour));
        END IF;
        DELETE FROM pg_temp._fed_files WHERE file_rank = v_file.file_rank;

        WITH succeeded AS (
            UPDATE pg_temp._rivals SET we_win = TRUE, is_from_changed_file = v_verdict = 'changed'
            WHERE file_id = v_file.file_id AND we_won AND NOT we_win
            RETURNING message_id
        )
        SELECT array_agg(message_id) INTO v_ids FROM succeeded;
        DELETE FROM pg_temp._fed_rows WHERE file_rank = v_file.file_rank AND (message_id = ANY (v_ids)) IS NOT TRUE;
        DELETE FROM pg_temp._fed_ids WHERE file_rank = v_file.file_rank;
        INSERT INTO pg_temp._fed_ids
        SELECT v_file.hour_number, v_file.file_rank, _id_bucket(id), min(id), max(id), array_agg(id)
        FROM unnest(v_ids) AS id
        GROUP BY 3;
    END LOOP;
END
$$;

-- Another hour's file, as just staged, is 'unchanged', 'changed' but usable, or 'unfit' to stand in for removed rows.
CREATE OR REPLACE FUNCTION _judge_successor_file(p_file_id integer)
RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    v_logged _files := (SELECT f FROM _files AS f WHERE file_id = p_file_id);
    v_job _jobs := _current_job();
    v_staged record;
BEGIN
    SELECT * INTO v_staged FROM pg_temp._staged_files WHERE path = v_logged.path;
    IF v_staged.error IS NOT NULL THEN
        RETURN 'unfit';
    ELSIF _is_same_version(
        (v_staged.size, v_staged.mtime_ns, v_staged.checksum), (v_logged.size, v_logged.mtime_ns, v_logged.checksum)
    ) THEN
        PERFORM _refuse_bad_files() WHERE v_logged.checksum IS NULL;  -- Without one, only damage shows rot.
        RETURN 'unchanged';
    END IF;

    -- A changed file will do if it is sound and this job has yet to reprocess its hour, which
    -- settles these tweets for good. Otherwise two replaced hours could each wait for the other.
    IF NOT EXISTS (
        SELECT FROM _tasks
        WHERE job_id = v_job.job_id AND hour = v_logged.hour AND (state < 'done' OR v_job.kind IN ('preview', 'verify'))
    ) THEN
        RETURN 'unfit';
    ELSIF EXISTS (
        SELECT FROM _fed_by_forgotten_users(p_only_staged => TRUE) JOIN pg_temp._rivals USING (message_id)
    ) THEN
        RETURN 'unfit';  -- A copy now names a forgotten user, and its own hour will erase that tweet.
    END IF;
    PERFORM _refuse_bad_files();
    RETURN 'changed';
EXCEPTION WHEN SQLSTATE 'GT002' THEN
    RETURN 'unfit';
END
$$;
