CREATE OR REPLACE FUNCTION preview_forget(
    p_ids bigint[] DEFAULT NULL, p_user_ids text[] DEFAULT NULL,
    OUT tweets bigint, OUT hours bigint, OUT not_loaded bigint, OUT files text[]
)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_spellings text[] := _user_spellings(p_user_ids);
    v_ids bigint[] := p_ids;
BEGIN
    PERFORM _refuse_false_ids(p_ids);
    IF v_spellings <> '{}' THEN
        v_ids := v_ids || _tweets_of_users(v_spellings, 0, 9223372036854775807);
    END IF;

    WITH copies AS (SELECT c.message_id, f.hour, f.path FROM _copies_of(v_ids) AS c JOIN _files AS f USING (file_id))
    SELECT
        count(DISTINCT message_id),
        count(DISTINCT hour),
        (SELECT count(*) FROM (SELECT unnest(p_ids) EXCEPT SELECT message_id FROM copies) AS unknown),
        ARRAY(SELECT DISTINCT path FROM copies WHERE hour IS NOT NULL ORDER BY 1)
    INTO tweets, hours, not_loaded, files
    FROM copies;
END
$$;

COMMENT ON FUNCTION preview_forget IS 'What the database knows of these tweets and users. It changes nothing.';
GRANT EXECUTE ON FUNCTION preview_forget TO geotweets_operator;
