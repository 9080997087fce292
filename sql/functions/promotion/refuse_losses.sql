CREATE OR REPLACE FUNCTION _refuse_losses(p_hour timestamp, p_reprocess boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_loss record;
BEGIN
    FOR v_loss IN
        SELECT
            l.path,
            count(*) AS tweets,
            min(l.message_id) AS example,
            NOT EXISTS (SELECT FROM pg_temp._staged_files AS s WHERE s.path = l.path AND NOT s.missing) AS is_gone
        FROM _lost_ids(p_hour) AS l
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
                USING ERRCODE = 'GT003',
                HINT = format(
                    'Restore the file, or CALL %I.reprocess_hour(%L) to remove them.', current_schema(), _hour_label(p_hour)
                );
        END IF;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _refuse_losses IS 'Holds the staged hour if it would lose tweets that nobody asked to remove.';
