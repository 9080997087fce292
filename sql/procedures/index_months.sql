CREATE OR REPLACE PROCEDURE index_months(p_words boolean DEFAULT NULL)
LANGUAGE plpgsql
AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._want_word_index(p_words);
    CALL @schema@._build_missing_indexes(p_quietly => FALSE);
END
$$;

COMMENT ON PROCEDURE index_months IS
'Indexes each month that is over by user id, position and time. p_words says whether by words too, from now on.';
GRANT EXECUTE ON PROCEDURE index_months TO geotweets_operator;
