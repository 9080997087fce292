"""sql/cluster/distributed/utf8_for_workers.sql must name all that moves a tweet's text."""

import re

ROUTINES = """
    SELECT
        proname, string_agg(pg_get_functiondef(oid), ';'),
        bool_or('client_encoding=utf8' = ANY (proconfig))
    FROM pg_proc WHERE pronamespace = 'geotweets'::regnamespace
    GROUP BY proname
"""
TEXT_COLUMNS = """
    SELECT string_agg(attname, '|') FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND atttypid = 'varchar'::regtype
"""
TOUCHES_TWEETS = re.compile(r"(FROM|JOIN|INSERT INTO|UPDATE) (\S+\.)?(final_db|tweets)\b")
# It gives back only the digits that it was asked for, which read the same in every encoding.
ONLY_DIGITS = "SELECT array_agg(DISTINCT user_id) INTO v_users FROM final_db WHERE user_id = ANY"


def test_every_routine_that_moves_text_runs_in_utf8(archive):
    routines = archive.rows(ROUTINES)
    bodies = {name: re.sub("--.*", "", body).replace(ONLY_DIGITS, "") for name, body, _ in routines}
    listed = {name for name, _, is_listed in routines if is_listed}
    # A column that is only compared stays on the worker.
    text = re.compile(rf"(SELECT |RETURNING |\.)\*|\b({archive.value(TEXT_COLUMNS)})\b(?! = ANY)")

    def runs_in_utf8(name):
        callers = [each for each in bodies if each != name and f" {name}(" in bodies[each]]
        return name in listed or (name[0] == "_" and callers and all(map(runs_in_utf8, callers)))

    moving_text = {
        name
        for name, body in bodies.items()
        for statement in re.split(";|LOOP", body)
        if TOUCHES_TWEETS.search(statement) and text.search(statement)
    }
    assert {"_stored_rows", "find_tweets"} <= moving_text
    assert [name for name in moving_text if not runs_in_utf8(name)] == []
