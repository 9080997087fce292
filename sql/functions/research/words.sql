-- What a tweet's text is made of: its words, and its hashtags.
--
-- The word index holds a copy of the bodies of _spaced and _words, so they may call no function of ours. If either
-- changes, queries pass the old index by, and index_months replaces it. They name their collation only at the
-- argument, since Citus loses a COLLATE that stands within another.
--
-- Letters are listed by code point, since \w differs between servers, and stops at the vowel signs of Hindi.

-- 'Rain&amp;雨! https://t.co/x' becomes 'rain &  雨  !   '. A word is a run of letters and digits, or of Korean
-- syllables. Any other character is a word by itself, which is how a term is found anywhere in Japanese or Thai.
-- noqa: disable=LT02, CP02
CREATE OR REPLACE FUNCTION _spaced(p_text text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(
    replace(replace(replace(replace(replace(replace(replace(replace(
        lower(regexp_replace(
            CASE
                WHEN octet_length(p_text COLLATE _unicode) = length(p_text COLLATE _unicode)
                    OR is_normalized(p_text COLLATE _unicode, 'NFKC') THEN p_text COLLATE _unicode
                -- Full-width and bold letters become plain. First set links and ™ apart, or Coke™ would be CokeTM.
                ELSE normalize(regexp_replace(
                    replace(p_text COLLATE _unicode, '´', ''''),
                    'https?://[!-~]+|[¨¯²³¹№℠™ℹ]', ' \& ', 'gi'
                ), NFKC)
            END,
            'https?://[!-~]+|[\t-\r \u0085\u1680\u2028\u2029]{2,}|[\t-\r\u0085\u1680\u2028\u2029]', ' ', 'gi'
        )),
        '&lt;', '<'), '&gt;', '>'), '&amp;', '&'), '’', ''''), 'ı', 'i'), 'ς', 'σ'), 'ß', 'ss'), chr(65039), ''
    ),  -- Character 65039 only asks for an emoji in colour.
    '[\uAC00-\uD7A3]+|[^ 0-9a-z\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u02C1\u02C6-\u02D1'
    -- The gaps are each script's punctuation and symbols. Accents, Greek, Cyrillic, Armenian and Hebrew.
    || '\u0300-\u037D\u037F\u0386\u0388-\u055C\u055E\u0560-\u0588\u0591-\u05BD\u05BF\u05C1\u05C2\u05C4-\u05F4'
    -- Arabic and its neighbours, and the joiners.
    || '\u0610-\u061A\u0620-\u0669\u066E-\u06D3\u06D5-\u06DC\u06DF-\u06E8\u06EA-\u06FC\u06FF\u0710-\u07F5\u200C\u200D'
    -- India and Sri Lanka.
    || '\u0800-\u0963\u0966-\u096F\u0971-\u09F1\u09FE-\u0AEF\u0AF9-\u0BEF\u0C00-\u0DF3'
    -- Georgian, Ethiopic, Cherokee, Canadian syllabics, Mongolian, more Latin and Greek, Tifinagh, and rarer scripts.
    || '\u10A0-\u10FA\u10FC-\u10FF\u1200-\u135F\u1380-\u166C\u166F-\u177F\u180B-\u1FFC\u2C00-\u2DFF\uA500-\uABFF'
    || '\U00010000-\U00016FDF\U0001E900-\U0001E959]',
    ' \& ', 'g'
);
-- noqa: enable=all

-- The words of a spaced text. A tsvector has limits, so it gets the first 16,000, each cut to a name's 63 bytes.
CREATE OR REPLACE FUNCTION _words(p_spaced text)
RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_to_tsvector(
    (array_remove(string_to_array(p_spaced COLLATE _unicode, ' '), ''))[1:16000]::name[]::text[]
);

-- 'covid–19' becomes 'covid 19'. A dash beside another sign stays, as in -5 or :-), and so does one in a link.
CREATE OR REPLACE FUNCTION _without_dashes(p_text text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(
    p_text COLLATE "C",
    '([hH][tT][tT][pP][sS]?://[!-~]+)|(?<=[^ -/:-@[-`{-~])\s*'
    || '[-\u058A\u05BE\u2010-\u2015\u2212\u2E3A\u2E3B\uFE58\uFE63\uFF0D]+\s*(?=[^ -/:-@[-`{-~])',
    '\1 ', 'g'
);

-- A spaced text with a tab before and after each mention and each flag. A term gets the same fences, and so matches
-- only a whole one: not @rain in @rain_man, nor the flag BG in GB GB. A flag is two letters of a special alphabet.
CREATE OR REPLACE FUNCTION _fenced(p_spaced text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(
    p_spaced COLLATE "C",
    '(?:(?<![0-9a-z]| _ )|(?<= rt)) @ (?:[0-9a-z]| _ )+(?![^ ]| _ )|(?: [\U0001F1E6-\U0001F1FF] ){2}',
    E' \t \\& \t ', 'g'
);

-- Twitter delivers these three as in HTML.
CREATE OR REPLACE FUNCTION _unescaped(p_text text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(replace(p_text, '&lt;', '<'), '&gt;', '>'), '&amp;', '&');

-- The text of the HTML link in `source`. A plain name stays as it is.
-- It calls nothing of ours, since a site may have granted the right to this function alone.
CREATE OR REPLACE FUNCTION _client_name(p_source text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN p_source LIKE '<a %>%</a>'
        THEN replace(replace(replace(replace(replace(
            left(substr(p_source, strpos(p_source, '>') + 1), -length('</a>')),
            '&lt;', '<'
        ), '&gt;', '>'), '&quot;', '"'), '&#39;', ''''), '&amp;', '&')
    ELSE p_source
END;

-- The hashtags of a text, in order and as written, without the #. The rules are those of Twitter's twitter-text.
CREATE OR REPLACE FUNCTION _hashtags_in(p_text text)
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    IF p_text !~ '[#＃]' THEN
        RETURN '{}'::text[];
    END IF;
    RETURN ARRAY(
        SELECT parts[1]
        FROM regexp_matches(
            -- A link holds none. Without its https:// it is known by its domain: x.com/#a is a link, St.Louis/#a is not.
            regexp_replace(p_text COLLATE "C", '(://|\.(?:' || _top_level_domains() || ')/)[!-~]*', '\1', 'gi'),
            -- No letter may come before the #, though an emoji may. The emoji #️⃣ starts no hashtag.
            replace(
                '(?:(?<![&@])|(?<=[\uFE0E\uFE0F]))[#＃](?![\uFE0F\u20E3])([@]+)(?![@#＃])(://)?',
                '@', _hashtag_characters()
            ),
            'g'
        ) AS parts
        -- It is not the start of a link, and has a letter.
        WHERE parts[2] IS NULL AND parts[1] ~ (
            '[^0-9_\u00B7\u05BE\u05F3\u05F4\u0F0B\u0F0C\u200C\u200D\u3003\u301C\u309B\u309C\u30A0\u30FB\uA67E\uFF5E'
            || _other_digits() || ']'
        )
    );
END
$$;

-- For a pattern: the domains of the countries, and the other ones in common use.
CREATE OR REPLACE FUNCTION _top_level_domains()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 'a[c-gil-oq-uwxz]|b[abd-jl-oq-tvwyz]|c[acdf-ik-oru-z]|d[ejkmoz]|e[ceghr-u]|f[i-kmor]|g[abd-il-np-uwy]|h[kmnrtu]'
|| '|i[del-oq-t]|j[emop]|k[eg-imnprwyz]|l[a-cikr-vy]|m[ac-hk-z]|n[ace-gilopruz]|om|p[ae-hk-nr-twy]|qa|r[eosuw]'
|| '|s[a-eg-or-vx-z]|t[cdf-hj-prtvwz]|u[agkmsyz]|v[aceginu]|w[fs]|y[et]|z[amw]|com|net|org|edu|gov|mil|int|info|biz'
|| '|aero|app|asia|blog|cat|club|dev|jobs|link|live|mobi|museum|name|news|online|pro|shop|site|store|tech|travel|xyz';

-- For a pattern's brackets: Unicode's letters, marks and digits, and the few signs that Twitter allows with them.
CREATE OR REPLACE FUNCTION _hashtag_characters()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '0-9A-Za-z_'
|| '\u00AA\u00B5\u00B7\u00BA\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u02C1\u02C6-\u02D1\u02E0-\u02E4\u02EC\u02EE'
|| '\u0300-\u0374\u0376-\u037D\u037F\u0386\u0388-\u03F5\u03F7-\u0481\u0483-\u0559\u0560-\u0588\u0591-\u05BF'
|| '\u05C1\u05C2\u05C4\u05C5\u05C7-\u05F4\u0610-\u061A\u0620-\u0669\u066E-\u06D3\u06D5-\u06DC\u06DF-\u06E8'
|| '\u06EA-\u06FC\u06FF\u0710-\u07F5\u07FA-\u07FD\u0800-\u082D\u0840-\u085B\u0860-\u0887\u0889-\u088E\u0898-\u08E1'
|| '\u08E3-\u0963\u0966-\u096F\u0971-\u09F1\u09FC\u09FE-\u0A75\u0A81-\u0AEF\u0AF9-\u0B6F\u0B71\u0B82-\u0BEF'
|| '\u0C00-\u0C6F\u0C80-\u0C83\u0C85-\u0D4E\u0D54-\u0D57\u0D5F-\u0D6F\u0D7A-\u0DF3\u0E01-\u0E3A\u0E40-\u0E4E'
|| '\u0E50-\u0E59\u0E81-\u0F00\u0F0B\u0F0C\u0F18\u0F19\u0F20-\u0F29\u0F35\u0F37\u0F39\u0F3E-\u0F84\u0F86-\u0FBC'
|| '\u0FC6\u1000-\u1049\u1050-\u109D\u10A0-\u10FA\u10FC-\u135F\u1380-\u138F\u13A0-\u13FD\u1401-\u166C\u166F-\u167F'
|| '\u1681-\u169A\u16A0-\u16EA\u16F1-\u1734\u1740-\u17D3\u17D7\u17DC-\u17E9\u180B-\u180D\u180F-\u193B\u1946-\u19D9'
|| '\u1A00-\u1A1B\u1A20-\u1A99\u1AA7\u1AB0-\u1B59\u1B6B-\u1B73\u1B80-\u1BF3\u1C00-\u1C37\u1C40-\u1C7D\u1C80-\u1CBF'
|| '\u1CD0-\u1CD2\u1CD4-\u1FBC\u1FBE\u1FC2-\u1FCC\u1FD0-\u1FDB\u1FE0-\u1FEC\u1FF2-\u1FFC\u200C\u200D\u2071\u207F'
|| '\u2090-\u209C\u20D0-\u20F0\u2102\u2107\u210A-\u2113\u2115\u2119-\u211D\u2124\u2126\u2128\u212A-\u212D'
|| '\u212F-\u2139\u213C-\u213F\u2145-\u2149\u214E\u2183\u2184\u2C00-\u2CE4\u2CEB-\u2CF3\u2D00-\u2D6F\u2D7F-\u2DFF'
|| '\u2E2F\u3003\u3005\u3006\u301C\u302A-\u302F\u3031-\u3035\u303B\u303C\u3041-\u318E\u31A0-\u31BF\u31F0-\u31FF'
|| '\u3400-\u4DBF\u4E00-\uA48C\uA4D0-\uA4FD\uA500-\uA60C\uA610-\uA672\uA674-\uA6E5\uA6F0\uA6F1\uA717-\uA71F'
|| '\uA722-\uA788\uA78B-\uA827\uA82C\uA840-\uA873\uA880-\uA8C5\uA8D0-\uA8F7\uA8FB\uA8FD-\uA92D\uA930-\uA953'
|| '\uA960-\uA9C0\uA9CF-\uA9D9\uA9E0-\uAA59\uAA60-\uAA76\uAA7A-\uAADD\uAAE0-\uAAEF\uAAF2-\uAB5A\uAB5C-\uAB69'
|| '\uAB70-\uABEA\uABEC-\uD7FB\uF900-\uFB28\uFB2A-\uFBB1\uFBD3-\uFD3D\uFD50-\uFDC7\uFDF0-\uFDFB\uFE00-\uFE0F'
|| '\uFE20-\uFE2F\uFE70-\uFEFC\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A\uFF5E\uFF66-\uFFDC'
-- Whole blocks from here on: rare and old scripts, bold and italic letters, and more Chinese.
|| '\U00010000-\U0001CF46\U0001D400-\U0001D7FF\U0001DF00-\U0001E959\U0001EE00-\U0001EEBB\U00020000-\U0003FFFF'
|| '\U000E0100-\U000E01EF';

-- For a pattern's brackets: the digits other than 0 to 9, of the scripts in common use and in bold.
CREATE OR REPLACE FUNCTION _other_digits()
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '\U0001D7CE-\U0001D7FF\U0001E950-\U0001E959'
|| '\u0660-\u0669\u06F0-\u06F9\u07C0-\u07C9\u0966-\u096F\u09E6-\u09EF\u0A66-\u0A6F\u0AE6-\u0AEF\u0B66-\u0B6F'
|| '\u0BE6-\u0BEF\u0C66-\u0C6F\u0CE6-\u0CEF\u0D66-\u0D6F\u0DE6-\u0DEF\u0E50-\u0E59\u0ED0-\u0ED9\u0F20-\u0F29'
|| '\u1040-\u1049\u1090-\u1099\u17E0-\u17E9\u1810-\u1819\u1946-\u194F\u19D0-\u19D9\u1A80-\u1A99\u1B50-\u1B59'
|| '\u1BB0-\u1BB9\u1C40-\u1C49\u1C50-\u1C59\uA620-\uA629\uA8D0-\uA8D9\uA900-\uA909\uA9D0-\uA9D9\uA9F0-\uA9F9'
|| '\uAA50-\uAA59\uABF0-\uABF9\uFF10-\uFF19';

GRANT EXECUTE ON FUNCTION
_spaced, _words, _without_dashes, _fenced, _unescaped, _client_name, _hashtags_in, _top_level_domains,
_hashtag_characters, _other_digits TO geotweets_reader;
