-- The rules, each written once. Any statement uses one as {name argument}; here $ stands for the argument.
-- {untrusted COLUMN} is made from [trust] in the config. The view is built from these, and the agent's SQLite
-- parses the view, so they keep to 3.37 syntax. `+$.id` drops the column's affinity, so that our indexes serve
-- a table with integer ids too.

-- name: instant
-- A date column as a Julian day, or NULL if it can't be read for certain. A bare julianday() won't do: it takes '7'
-- for a day in 4713 BC and 31 February for 3 March. The first branch is only a short cut for the usual spelling.
-- Dates up to the epoch are the zero values of programming languages. Numbers count as epoch seconds or milliseconds
-- from 1979 on, which leaves out spellings such as 20300101.
CASE WHEN $ GLOB '2???-??-?? ??:??:??' AND substr($, 9, 2) < '29' THEN julianday($) WHEN $ IS NOT NULL THEN (
  SELECT CASE
    WHEN t GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*' THEN CASE
      WHEN t < '1970-01-02' OR date(substr(t, 1, 10), '+0 days') IS NOT substr(t, 1, 10) THEN NULL
      WHEN t GLOB '*:*[+-][0-9][0-9][0-9][0-9]' THEN julianday(substr(t, 1, length(t) - 2) || ':' || substr(t, -2))
      WHEN t GLOB '*:*[+-][0-9][0-9]' THEN julianday(t || ':00')
      ELSE julianday(t) END
    WHEN t GLOB '*[^0-9.]*' OR t GLOB '*.*.*' THEN NULL
    WHEN t + 0 BETWEEN 3e8 AND 1e10 THEN julianday(t + 0, 'unixepoch')
    WHEN t + 0 BETWEEN 3e11 AND 1e13 THEN julianday(t / 1000.0, 'unixepoch')
  END
  FROM (SELECT replace(replace(upper(trim($, char(32, 9, 10, 13))), '/', '-'), ' UTC', '') AS t)
) END

-- name: expiry
-- When a fact with this expires_at stops being true. A bare date is true through the end of its UTC day.
{instant $} + ($ NOT GLOB '*:*' AND $ GLOB '*[-/]*')

-- name: unreadable
-- An expires_at that is neither a date nor a way to say "none".
$ IS NOT NULL AND lower(trim($, char(32, 9, 10, 13))) NOT IN ('', '0', '0.0', 'never', 'none', 'null')
  AND {instant $} IS NULL

-- name: expired
$.expires_at IS NOT NULL AND ({expiry $.expires_at} <= julianday('now')) IS 1

-- name: unapproved
{untrusted $.source} AND NOT EXISTS (SELECT 1 FROM memtend_fact WHERE memtend_fact.id = +$.id AND approved_by IS NOT NULL)

-- name: held
{unapproved $}
  OR (EXISTS (SELECT 1 FROM memtend_hold) AND EXISTS (SELECT 1 FROM memtend_hold WHERE memtend_hold.id = +$.id))

-- name: pending
-- Untrusted, and never approved: such a fact displaces nothing.
{untrusted $.source} AND NOT EXISTS (SELECT 1 FROM memtend_fact WHERE memtend_fact.id = +$.id AND accepted)

-- name: replaced
-- It has a successor, unless every successor up to the chain's end is pending. A dangling link counts as replaced.
$.superseded_by IS NOT NULL AND NOT (
  EXISTS (SELECT 1 FROM memory AS successor WHERE successor.id = $.superseded_by AND {untrusted successor.source})
  AND EXISTS (
    WITH RECURSIVE onward(next_id) AS (
      SELECT $.superseded_by
      UNION
      SELECT successor.superseded_by FROM onward JOIN memory AS successor ON successor.id = onward.next_id
      WHERE {pending successor})
    SELECT 1 FROM onward WHERE next_id IS NULL))

-- name: live
-- Held comes before replaced, so that a long run of pending successors is walked once, not once for each of them.
NOT {expired $} AND NOT {held $} AND NOT {replaced $}

-- name: state
-- A pending fact looks only 50 steps ahead for a successor that settles it, or a long run of them would be walked once
-- for each. One that is further behind is not called replaced; it is hidden either way.
CASE WHEN {pending $} AND NOT EXISTS (
    WITH RECURSIVE ahead(next_id, settled) AS (
      SELECT $.superseded_by, 0
      UNION ALL SELECT successor.superseded_by, NOT {pending successor}
      FROM ahead JOIN memory AS successor ON successor.id = ahead.next_id WHERE NOT ahead.settled LIMIT 51)
    SELECT 1 FROM ahead WHERE settled) THEN iif({expired $}, 'expired', 'held')
  WHEN {replaced $} THEN 'replaced' WHEN {expired $} THEN 'expired' WHEN {held $} THEN 'held' ELSE 'live' END

-- name: changed
-- The log's bits for the columns in which NEW differs from this row.
(NEW.subject IS NOT $.subject) + 2 * (NEW.fact IS NOT $.fact COLLATE BINARY) + 4 * (NEW.source IS NOT $.source COLLATE BINARY)
  + 8 * (NEW.created_at IS NOT $.created_at) + 16 * (NEW.confirmed_at IS NOT $.confirmed_at)
  + 32 * (NEW.expires_at IS NOT $.expires_at) + 64 * (NEW.superseded_by IS NOT $.superseded_by)

-- name: cycle
-- Following this row's superseded_by leads back to it within 10,000 steps; `doctor` finds longer cycles.
-- A mirror takes a cycle that its store already has.
NOT EXISTS (SELECT 1 FROM memtend_meta WHERE key = 'merging') AND EXISTS (
  WITH RECURSIVE onward(next_id) AS (
    SELECT $.superseded_by
    UNION ALL
    SELECT memory.superseded_by FROM onward JOIN memory ON memory.id = onward.next_id
    WHERE onward.next_id IS NOT $.id LIMIT 10000)
  SELECT 1 FROM onward WHERE next_id = $.id)
