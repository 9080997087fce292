CREATE OR REPLACE FUNCTION _spaced_letters()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- By code point, because \w stops at the vowel signs of Hindi and Thai.
RETURN '0-9A-Za-z_\u00C0-\u00D6\u00D8-\u00F6'
-- The alphabets, less Arabic and Indic punctuation, and their joiners.
|| '\u00F8-\u060B\u0620-\u06D3\u06D5-\u0963\u0966-\u0DFF\u10A0-\u177F\u1800-\u1FFF\u200C\u200D'
-- Korean, ligatures, and the wide and narrow forms.
|| '\u3131-\u318E\uA500-\uD7FF\uFB00-\uFDFB\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A\uFFA0-\uFFDC';

COMMENT ON FUNCTION _spaced_letters IS 'For a pattern''s brackets: what words are made of, in scripts with spaces.';
GRANT EXECUTE ON FUNCTION _spaced_letters TO geotweets_reader;
