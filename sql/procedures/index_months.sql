-- Each index is committed by itself, so a call that was interrupted loses only the one in hand.
CREATE OR REPLACE PROCEDURE index_months(p_words boolean DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_partition regclass;
    v_is_first boolean := TRUE;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._want_word_index(p_words);
    COMMIT AND CHAIN;
    FOR v_partition IN SELECT partition FROM @schema@._missing_indexes() ORDER BY month LOOP
        PERFORM @schema@._build_next_index(v_partition, v_is_first);
        v_is_first := FALSE;
        COMMIT AND CHAIN;
    END LOOP;
    COMMIT;
END
$$;

COMMENT ON PROCEDURE index_months IS
'Indexes each month that is over by user id, position and time. p_words says whether by words too, from now on.';
GRANT EXECUTE ON PROCEDURE index_months TO geotweets_operator;
