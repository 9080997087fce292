-- How a call that forgets ends: with the receipt in words, and in an error if tweets that were meant may remain.

-- The requests that a call answers for: its own, and the earlier ones that it is about to finish.
CREATE OR REPLACE FUNCTION _requests_of_call(p_request integer)
RETURNS integer[]
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT ARRAY(
        SELECT request FROM _requests_to_forget
        WHERE request = p_request OR request < p_request AND finished_at IS NULL
        ORDER BY request
    );
$$;
GRANT EXECUTE ON FUNCTION _requests_of_call TO geotweets_operator;

CREATE OR REPLACE FUNCTION _give_receipts(p_requests integer[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_request integer;
BEGIN
    FOREACH v_request IN ARRAY p_requests LOOP
        RAISE NOTICE '%', _for_client(_receipt_text(v_request));
    END LOOP;
    PERFORM _fail_if_tweets_remain(p_requests);
END
$$;
GRANT EXECUTE ON FUNCTION _give_receipts TO geotweets_operator;

CREATE OR REPLACE FUNCTION _receipt_text(p_request integer)
RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT concat_ws(
        chr(10),
        concat('Request ', request, ', reference ' || reference, ', by ', who, CASE WHEN is_replay THEN ', again' END),
        CASE WHEN tweet_ids > 0 THEN concat(
            '  tweet ids          ', tweet_ids, ' given',
            ': ' || found || ' found, ' || already_forgotten || ' already forgotten, ' || not_loaded || ' not found'
        ) END,
        CASE WHEN user_ids > 0 THEN concat(
            '  user ids           ', user_ids, ' given', ': ' || users_found || ' found, '
            || users_already_forgotten || ' already forgotten, ' || users_not_loaded || ' not in final_db'
        ) END,
        concat(
            '  rows erased        ', removed,
            '; tweets erased as their user id may have been rounded: ' || nullif(erased_on_doubt, 0)
        ),
        '  exports rewritten  ' || rewritten_exports,
        '  ledger             ' || coalesce(ledger_file, 'none could be written, so a recovery would undo it'),
        'Beyond reach',
        concat(
            '  delivered files    ', cardinality(files),
            CASE WHEN files <> '{}' THEN format(
                ', listed by `geotweets --schema %s forget --files %s` and forget_receipt(%2$s)',
                current_schema(), request
            ) END
        ),
        '                     some users were forgotten before, so this counts the files of those requests too: '
        || nullif(array_to_string(earlier_requests, ', '), ''),
        '  earlier exports    ' || nullif(array_to_string(earlier_output_dirs, ', '), ''),
        '  not checked        earlier output folders that are gone, unmounted or unreadable: '
        || nullif(array_to_string(unchecked_output_dirs, ', '), ''),
        '  other schemas      ' || nullif(array_to_string(other_schemas, ', '), ''),
        '  imported tables    ' || nullif(array_to_string(imported_tables, ', '), '') || ', unless dropped since',
        CASE WHEN user_ids > 0 AND _is_distributed() THEN
            '  not searched       exports of rows that were deleted by hand: reprocess the hours that `verify` names'
        END,
        '  as always          backups, WAL, dead rows until a vacuum, extracts and other copies'
    )
    FROM jsonb_to_record(forget_receipt(p_request)) AS (
        request integer, reference text, who text, is_replay boolean, tweet_ids bigint, found bigint,
        already_forgotten bigint, not_loaded bigint, user_ids bigint, users_found bigint,
        users_already_forgotten bigint, users_not_loaded bigint, removed bigint, erased_on_doubt bigint,
        rewritten_exports bigint, ledger_file text, files text[], earlier_requests integer[],
        earlier_output_dirs text[], unchecked_output_dirs text[], other_schemas text[], imported_tables text[]
    );
$$;
GRANT EXECUTE ON FUNCTION _receipt_text TO geotweets_operator;

CREATE OR REPLACE FUNCTION _fail_if_tweets_remain(p_requests integer[], p_places text[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_problem text;
    v_hint text;
BEGIN
    SELECT string_agg(problem, chr(10)), string_agg(hint, chr(10)) INTO v_problem, v_hint
    FROM _remaining_tweets(p_requests, p_places);
    IF v_problem IS NOT NULL THEN
        RAISE USING ERRCODE = 'GT001', MESSAGE = _for_client(v_problem), HINT = _for_client(v_hint);
    END IF;
END
$$;
GRANT EXECUTE ON FUNCTION _fail_if_tweets_remain TO geotweets_operator;

-- Why tweets that these closed requests meant may remain. A caller who read the lists of the last request from
-- files gives the places of its rounded ids there.
CREATE OR REPLACE FUNCTION _remaining_tweets(p_requests integer[], p_places text[] DEFAULT NULL)
RETURNS TABLE (problem text, hint text)
LANGUAGE sql STABLE
AS $$
    WITH requests AS (SELECT request, facts FROM _requests_to_forget WHERE request = ANY (p_requests))
    SELECT
        concat(
            'these ids are unknown, and are what rounding makes of others that the archive still has: ',
            array_to_string(places[:50], ', '), CASE WHEN cardinality(places) > 50 THEN ', and more' END
        ),
        'Take those ids from the original, and forget them too. All the others are erased.'
    FROM array_cat(p_places, ARRAY(
        SELECT format('entry %s of request %s', place, request)
        FROM requests,
            jsonb_array_elements_text((facts -> 'rounded_entries') || (facts -> 'rounded_user_entries')) AS place
        WHERE p_places IS NULL OR request < p_requests[cardinality(p_requests)]
    )) AS places
    WHERE places <> '{}'
    UNION ALL
    SELECT
        format('schema %s still holds the tweets of request %s', name, string_agg(request::text, ', ')),
        format('Forget them there too, with `geotweets --schema %s forget`, or drop its data.', name)
    FROM requests, jsonb_array_elements_text(facts -> 'other_schemas') AS name
    GROUP BY name;
$$;
