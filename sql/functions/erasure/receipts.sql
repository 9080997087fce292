-- How a call that forgets ends: with the receipt in words, and in an error if tweets that were meant may remain.

CREATE OR REPLACE FUNCTION _give_receipts(p_requests integer[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_words text;
BEGIN
    FOR v_words IN SELECT words FROM _receipts(p_requests, p_is_fresh => TRUE) WHERE p_requests <> '{}' LOOP
        RAISE NOTICE '%', _for_client(v_words);
    END LOOP;
    PERFORM _fail_if_tweets_remain(p_requests);
END
$$;
GRANT EXECUTE ON FUNCTION _give_receipts TO geotweets_operator;

-- What each request did, and what is beyond its reach now. The folders are looked at once for all of them.
-- p_is_fresh says that their erasure has only just ended, and has itself looked for exports that came back.
CREATE OR REPLACE FUNCTION _receipts(p_requests integer[], p_is_fresh boolean DEFAULT FALSE)
RETURNS TABLE (receipt jsonb, words text)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
    WITH copies AS (
        SELECT
            coalesce(array_agg(name) FILTER (WHERE kind = 'imported table'), '{}') AS imported_tables,
            coalesce(array_agg(name) FILTER (WHERE kind = 'former month'), '{}') AS former_months,
            coalesce(array_agg(name) FILTER (WHERE kind = 'materialized view'), '{}') AS materialized_views,
            coalesce(array_agg(name) FILTER (WHERE kind = 'statistics'), '{}') AS old_statistics
        FROM _copies_in_database()
    )
    SELECT receipt, _receipt_text(receipt)
    FROM (
        SELECT facts - '{rounded_ids, rounded_user_ids}'::text[] || jsonb_build_object(
            'request', request, 'reference', reference, 'who', who, 'asked_at', asked_at, 'finished_at', finished_at,
            'is_replay', is_replay, 'tweet_ids', tweet_ids, 'user_ids', user_ids, 'removed', removed,
            'rewritten_exports', rewritten_exports, 'erased_on_doubt', erased_on_doubt,
            'files', ARRAY(SELECT path FROM _files_of_request(request) AS path ORDER BY path COLLATE "C"),
            'other_schemas', ARRAY(SELECT _schemas_lacking(request)), 'vacuum', _vacuum_statement(request)
        ) || to_jsonb(copies) || to_jsonb(deliveries) || (by_request -> request::text)
        FROM _requests_to_forget, copies, _not_searched() AS deliveries, _left_in_folders(p_requests, p_is_fresh)
        WHERE request = ANY (p_requests)
        ORDER BY request
    ) AS made (receipt);
$$;
GRANT EXECUTE ON FUNCTION _receipts TO geotweets_operator;

-- The part of a receipt that `forget --files` shows. It needs no walk of the output folder.
CREATE OR REPLACE FUNCTION _receipt_of_deliveries(p_request integer)
RETURNS jsonb
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
    SELECT to_jsonb(_not_searched()) || jsonb_build_object(
        'finished_at', finished_at,
        'files', ARRAY(SELECT path FROM _files_of_request(request) AS path ORDER BY path COLLATE "C")
    )
    FROM _requests_to_forget WHERE request = p_request;
$$;
GRANT EXECUTE ON FUNCTION _receipt_of_deliveries TO geotweets_operator;

CREATE OR REPLACE FUNCTION _receipt_text(p_receipt jsonb)
RETURNS text
LANGUAGE sql STABLE
SET timezone = 'UTC'
AS $$
    SELECT concat_ws(
        chr(10),
        concat('Request ', request, ', reference ' || reference, ', by ', who, CASE WHEN is_replay THEN ', again' END),
        '  asked              ' || to_char(asked_at, 'YYYY-MM-DD HH24:MI TZ'),
        '  finished           ' || to_char(finished_at, 'YYYY-MM-DD HH24:MI TZ'),
        CASE WHEN tweet_ids > 0 THEN concat(
            '  tweet ids          ', tweet_ids, ' given',
            ': ' || found || ' found, ' || already_forgotten || ' already forgotten, ' || not_loaded || ' not found'
            || CASE WHEN not_searched = '{}' THEN '' ELSE ' in the hours searched' END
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
        '  ledger             ' || coalesce(ledger_file, 'it has no file there, so a recovery would undo it'),
        _receipt_lines('earlier ledgers', ledger_copies),
        _receipt_lines('ledgers not read', unchecked_ledgers),
        'Beyond reach, as of ' || to_char(now(), 'YYYY-MM-DD HH24:MI TZ'),
        concat(
            '  delivered files    ', cardinality(files),
            CASE WHEN files <> '{}' THEN format(
                ', listed by `geotweets --schema %s forget --files %s`',
                current_schema(), coalesce(nullif(split_part(ledger_file, '/', -1), ''), request::text)
            ) END
        ),
        '                     some users were forgotten before, so this counts the files of those requests too: '
        || nullif(array_to_string(earlier_requests, ', '), ''),
        '  not searched       '
        || (SELECT string_agg(replace(key, '_', ' ') || ': ' || value, ', ') FROM jsonb_each_text(not_searched))
        || '; a load keeps the tweets out, and then their files count',
        '  not checked        the data folder, for pending hours, as ' || unchecked_data_dir,
        '  not checked        ' || returned_exports || '; run `geotweets forget` without a list',
        _receipt_lines('other files', other_files),
        _receipt_lines('earlier exports', earlier_output_dirs),
        '  not checked        output folders that are gone, unmounted or unreadable: '
        || nullif(array_to_string(unchecked_output_dirs, ', '), ''),
        _receipt_lines('other schemas', other_schemas),
        _receipt_lines('imported tables', imported_tables),
        _receipt_lines('former months', former_months),
        _receipt_lines('materialized views', materialized_views),
        _receipt_lines('old statistics of', old_statistics),
        '  dead rows          ' || (p_receipt ->> 'vacuum'),
        CASE WHEN user_ids > 0 AND _is_distributed() THEN
            '  not searched       exports of rows that were deleted by hand: reprocess the hours that `verify` names'
        END,
        '  as always          backups, WAL, dead rows until a vacuum, extracts and other copies'
    )
    FROM jsonb_to_record(p_receipt) AS (
        request integer, reference text, who text, is_replay boolean, asked_at timestamptz, finished_at timestamptz,
        tweet_ids bigint, found bigint, already_forgotten bigint, not_loaded bigint, user_ids bigint,
        users_found bigint, users_already_forgotten bigint, users_not_loaded bigint, removed bigint,
        erased_on_doubt bigint, rewritten_exports bigint, ledger_file text, ledger_copies text[], files text[],
        earlier_requests integer[], not_searched jsonb, unchecked_data_dir text, earlier_output_dirs text[],
        unchecked_output_dirs text[], other_schemas text[], imported_tables text[], former_months text[],
        materialized_views text[], old_statistics text[], other_files text[], unchecked_ledgers text[],
        returned_exports text
    );
$$;

-- A line for each of the first twenty names, or NULL if there is none.
CREATE OR REPLACE FUNCTION _receipt_lines(p_label text, p_names text[])
RETURNS text
LANGUAGE sql STABLE
RETURN '  ' || rpad(p_label, 19) || nullif(array_to_string(p_names[:20], rpad(chr(10), 22)), '')
|| coalesce(', and ' || nullif(greatest(cardinality(p_names) - 20, 0), 0) || ' more, which the JSON has', '');

CREATE OR REPLACE FUNCTION _fail_if_tweets_remain(p_requests integer[], p_places text[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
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

-- Why tweets that these closed requests meant may remain. The command line passes p_places, such as 'line 3 of
-- --ids', for the rounded ids of the last request, since only it knows the lines of its files.
CREATE OR REPLACE FUNCTION _remaining_tweets(p_requests integer[], p_places text[] DEFAULT NULL)
RETURNS TABLE (problem text, hint text)
LANGUAGE sql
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
        format('schema %s has the same deliveries, and has not forgotten the ids of request %s', name, numbers),
        format('Forget them there too, with `geotweets --schema %s forget`, or drop its data.', name)
    FROM (
        SELECT name, string_agg(request::text, ', ' ORDER BY request)
        FROM requests, _schemas_lacking(request) AS name
        GROUP BY name
    ) AS lacking (name, numbers)
    WHERE _shares_data_folder(name) OR _shares_a_file(name);
$$;
