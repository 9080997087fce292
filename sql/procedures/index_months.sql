-- Each index is committed by itself, so a call that was interrupted loses only the one in hand.
CREATE OR REPLACE PROCEDURE index_months()
LANGUAGE plpgsql
AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    WHILE @schema@._build_next_index() LOOP
        COMMIT AND CHAIN;
    END LOOP;
    COMMIT;
END
$$;

COMMENT ON PROCEDURE index_months IS 'Indexes each month that is over by user id and by position.';
GRANT EXECUTE ON PROCEDURE index_months TO geotweets_operator;
