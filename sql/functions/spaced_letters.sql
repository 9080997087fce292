CREATE OR REPLACE FUNCTION _spaced_letters()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- By code point, because \w stops at the vowel signs of Hindi and Thai.
RETURN '0-9A-Za-z_\u00AA\u00B5\u00BA\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u02C1\u02C6-\u02D1\u02E0-\u02E4'
-- The gaps are each script's punctuation and symbols. Accents, Greek, Cyrillic, Armenian and Hebrew.
|| '\u0300-\u037D\u037F\u0386\u0388-\u055C\u055E\u0560-\u0588\u0591-\u05BD\u05BF\u05C1\u05C2\u05C4-\u05F4'
-- Arabic and its neighbours, and the joiners.
|| '\u0610-\u061A\u0620-\u0669\u066E-\u06D3\u06D5-\u06DC\u06DF-\u06E8\u06EA-\u06FC\u06FF\u0710-\u07F5\u200C\u200D'
-- India and Sri Lanka.
|| '\u0800-\u0963\u0966-\u096F\u0971-\u09F1\u09FE-\u0AEF\u0AF9-\u0BEF\u0C00-\u0DF3'
-- Georgian, Ethiopic, Cherokee, Canadian syllabics, Mongolian, more Latin and Greek, and Tifinagh.
|| '\u10A0-\u10FA\u10FC-\u135F\u1380-\u166C\u166F-\u177F\u180B-\u1FFC\u2C00-\u2DFF'
-- Korean, ligatures, and the wide, narrow and joined forms.
|| '\u3131-\u318E\uA500-\uD7FF\uFB00-\uFD3D\uFD50-\uFDFB\uFE70-\uFEFC'
|| '\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A\uFFA0-\uFFDC';

COMMENT ON FUNCTION _spaced_letters IS 'For a pattern''s brackets: what words are made of, in scripts with spaces.';
GRANT EXECUTE ON FUNCTION _spaced_letters TO geotweets_reader;
