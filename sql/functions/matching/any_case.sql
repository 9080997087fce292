CREATE OR REPLACE FUNCTION _any_case(p_pattern text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    -- ~* tries a letter's one upper and one lower case. These letters have more, or some that lead elsewhere.
    v_letters CONSTANT text[] := string_to_array(
        U&'iIıİ σςΣ ßẞ sSſ kK\212A åÅ\212B ωΩ\2126 μ\00B5Μ βΒϐ εΕϵ θΘϑϴ ιΙ\1FBE κΚϰ πΠϖ ρΡϱ φΦϕ ǆǄǅ ǉǇǈ ǌǊǋ ǳǱǲ', ' '
    );
    v_options text := coalesce(substring(p_pattern FROM '^(?:\*\*\*[:=])?(?:\(\?[a-z]+\))?'), '');
    v_result text := v_options;
    v_token text COLLATE _unicode;
    v_split text;
BEGIN
    IF v_options ~ '[=beq]' THEN
        RETURN p_pattern;  -- It asks for another syntax.
    END IF;
    FOR v_token IN
        -- An escape, a pair of brackets, a double s, or one character.
        SELECT (regexp_matches(
            substr(p_pattern, length(v_options) + 1),
            '\\.|\[\^?\]?(?:\[[:.=][^]]+[:.=]\]|\\.|[^]\\])*\]|[sSſ]{2}(?![*+?{])|.',
            'g'
        ))[1]
    LOOP
        IF v_token IN ('\b', '\B') THEN
            -- Postgres alone reads \b as a backspace, and would quietly find nothing.
            v_token := translate(v_token, 'bB', 'yY');
        ELSIF v_options ~ 'c' THEN
            NULL;  -- It asks for letter case to count.
        ELSIF v_token ~ '^([sSſ]{2}|[ßẞ])$' THEN
            v_token := '(?:[sSſ][sSſ]|[ßẞ])';  -- In capitals, Fußball is FUSSBALL.
        ELSIF length(v_token) = 1 THEN
            SELECT coalesce('[' || min(letter) || ']', v_token) INTO v_token
            FROM unnest(v_letters) AS letter WHERE strpos(letter, v_token) > 0;
        ELSIF v_token ~ '^\[(?!\[:[<>])' THEN
            -- The letters of which the brackets take some forms and not others.
            SELECT string_agg(letter, '') INTO v_split FROM unnest(v_letters) AS letter
            WHERE letter ~* v_token AND letter !~* ('^' || v_token || '+$');
            v_token := CASE
                WHEN v_split IS NULL THEN v_token
                WHEN v_token LIKE '[^%' THEN format('(?:(?![%s])%s)', v_split, v_token)
                ELSE format('(?:[%s]|%s)', v_split, v_token)
            END;
        END IF;
        v_result := v_result || v_token;
    END LOOP;
    RETURN v_result;
END
$$;

COMMENT ON FUNCTION _any_case IS 'A pattern with which ~* finds every case of its letters, and \b is a word''s edge.';
GRANT EXECUTE ON FUNCTION _any_case TO geotweets_reader;
